#include "features/pushes/proxy/pack_commits.h"

#include <array>

#include "features/pushes/proxy/receive_pack.h"
#include "sys/error.h"
#include "sys/hash.h"

namespace jail::pushes {
namespace {

enum ObjectType : uint8_t { commit = 1, tree = 2, blob = 3, offset_delta = 6, ref_delta = 7 };

constexpr size_t kPackHeaderSize = 12;
constexpr uint8_t kMore = 0x80;

void require_in_pack(bool condition) {
  if (!condition) throw sys::Error("the pack is malformed, or past a limit");
}

std::string_view take_bytes(std::string_view& bytes, size_t count) {
  require_in_pack(count <= bytes.size());
  const std::string_view taken = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return taken;
}

uint8_t take_byte(std::string_view& bytes) { return static_cast<uint8_t>(take_bytes(bytes, 1)[0]); }

/// Seven bits to a byte, the least significant first.
uint64_t take_size(std::string_view& bytes) {
  uint64_t size = 0;
  for (unsigned shift = 0;; shift += 7) {
    const uint8_t byte = take_byte(bytes);
    require_in_pack(shift < 56);
    size |= uint64_t{byte & 0x7fU} << shift;
    if ((byte & kMore) == 0) return size;
  }
}

/// How far before a delta its base is.
uint64_t take_distance(std::string_view& bytes) {
  for (uint64_t distance = 0;; ++distance) {
    const uint8_t byte = take_byte(bytes);
    require_in_pack(distance < kMaxPackStart);
    distance = distance << 7 | (byte & 0x7fU);
    if ((byte & kMore) == 0) return distance;
  }
}

std::string apply_delta(std::string_view base, std::string_view delta) {
  require_in_pack(take_size(delta) == base.size());
  const uint64_t size = take_size(delta);
  require_in_pack(size <= kMaxCommitSize);
  std::string result;
  while (!delta.empty()) {
    const uint8_t instruction = take_byte(delta);
    if ((instruction & kMore) == 0) {
      result += take_bytes(delta, instruction);
    } else {
      uint64_t fields = 0;  // Four bytes of offset, and then three of size.
      for (unsigned byte = 0; byte < 7; ++byte) {
        if ((instruction >> byte & 1) != 0) fields |= uint64_t{take_byte(delta)} << 8 * byte;
      }
      std::string_view source = base;
      take_bytes(source, fields & UINT32_MAX);
      result += take_bytes(source, fields >> 32 == 0 ? 0x10000 : fields >> 32);
    }
    require_in_pack(result.size() <= size);
  }
  return result;
}

}  // namespace

PackCommits::PackCommits(Ancestry& ancestry) : ancestry_(ancestry) {
  if (inflateInit(&zlib_) != Z_OK) state_ = State::done;
}

void PackCommits::feed(std::string_view bytes) try {
  if (is_done()) return;
  unread_ += bytes;
  std::string_view rest = unread_;
  for (bool more = true; more && !is_done();) {
    const size_t before = rest.size();
    if (state_ == State::pack_header) {
      more = read_pack_header(rest);
    } else {
      more = state_ == State::data ? read_data(rest) : read_object_header(rest);
    }
    offset_ += before - rest.size();
    require_in_pack(offset_ <= kMaxPackStart);
  }
  unread_.erase(0, unread_.size() - rest.size());
} catch (const sys::Error&) {
  state_ = State::done;
}

bool PackCommits::read_pack_header(std::string_view& bytes) {
  if (bytes.size() < kPackHeaderSize) return false;
  require_in_pack(take_bytes(bytes, 8).starts_with(kPackSignature));
  for (int i = 0; i < 4; ++i) objects_left_ = objects_left_ << 8 | take_byte(bytes);
  state_ = objects_left_ == 0 ? State::done : State::object_header;
  return true;
}

bool PackCommits::read_object_header(std::string_view& bytes) {
  // Any header is shorter than this, and the shortest data and the checksum that follow are longer.
  const size_t id_size = ancestry_.id_digits() / 2;
  if (bytes.size() < id_size + 9) return false;
  const uint8_t first = take_byte(bytes);
  const int type = first >> 4 & 7;
  if ((first & kMore) != 0) take_size(bytes);
  object_ = {.offset = offset_};
  if (type == offset_delta) {
    const auto base = by_offset_.find(offset_ - take_distance(bytes));
    if (base != by_offset_.end()) object_.base = &base->second;
  } else if (type == ref_delta) {
    const auto base = by_id_.find(sys::to_hex(take_bytes(bytes, id_size)));
    if (base != by_id_.end()) object_.base = base->second;
  }
  object_.is_commit = type == commit || object_.base != nullptr;
  past_commits_ = !object_.is_commit && (past_commits_ || type == tree || type == blob);
  require_in_pack(::inflateReset(&zlib_) == Z_OK);
  state_ = State::data;
  return true;
}

bool PackCommits::read_data(std::string_view& bytes) {
  std::array<char, 16384> buffer;
  const std::string_view input = bytes.substr(0, buffer.size());
  zlib_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(input.data()));
  zlib_.avail_in = static_cast<uInt>(input.size());
  zlib_.next_out = reinterpret_cast<Bytef*>(buffer.data());
  zlib_.avail_out = buffer.size();
  const int status = ::inflate(&zlib_, Z_NO_FLUSH);
  if (status == Z_BUF_ERROR) return false;
  bytes.remove_prefix(input.size() - zlib_.avail_in);
  const size_t size = buffer.size() - zlib_.avail_out;
  inflated_ += size;
  if (object_.is_commit) object_.data.append(buffer.data(), size);
  require_in_pack((status == Z_OK || status == Z_STREAM_END) && inflated_ <= kMaxInflated &&
                  object_.data.size() <= kMaxCommitSize);
  if (status == Z_STREAM_END) finish_object();
  return true;
}

void PackCommits::finish_object() {
  state_ = --objects_left_ == 0 ? State::done : State::object_header;
  if (!object_.is_commit) return;
  std::string content =
      object_.base != nullptr ? apply_delta(*object_.base, object_.data) : std::move(object_.data);
  kept_ += content.size();
  require_in_pack(kept_ <= kMaxPackStart && by_offset_.size() < kMaxCommits);
  const std::string& kept = by_offset_[object_.offset] = std::move(content);
  by_id_[ancestry_.add(kept)] = &kept;
}

}  // namespace jail::pushes
