#include "git/index_reader.h"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <utility>

#include "git/config.h"
#include "sys/files.h"

namespace jail::git {
namespace {

constexpr size_t kIndexPieceSize = 32768;

}  // namespace

size_t id_bytes_in(const std::string& common_dir) {
  const auto settings = settings_in(sys::read_file_at(AT_FDCWD, common_dir + "/config"));
  return settings && value_of(*settings, "extensions.objectformat") == "sha256" ? 32 : 20;
}

IndexReader::IndexReader(sys::Fd file, size_t id_bytes)
    : file_(std::move(file)), id_bytes_(id_bytes) {
  if (take(4) != "DIRC") return;
  version_ = take_number(4);
  left_ = take_number(4);
}

const IndexEntry* IndexReader::next() {
  constexpr uint32_t kSubmoduleMode = 0160000;
  constexpr uint32_t kExtended = 0x4000;
  constexpr uint32_t kSkipWorkTree = 0x4000;
  const size_t fixed_size = 42 + id_bytes_;
  const std::string_view fixed = left_ > 0 ? take(fixed_size) : "";
  if (fixed.size() < fixed_size || entry_.path.size() > kIndexPieceSize) return nullptr;
  --left_;
  entry_.mode = static_cast<uint32_t>(number_in(fixed.substr(24, 4)));
  entry_.ctime = static_cast<int64_t>(number_in(fixed.substr(0, 4)) * 1'000'000'000 +
                                      number_in(fixed.substr(4, 4)));
  entry_.is_submodule = entry_.mode == kSubmoduleMode;
  entry_.id = fixed.substr(40, id_bytes_);
  entry_.flags = static_cast<uint32_t>(number_in(fixed.substr(40 + id_bytes_))) << 16;
  const bool extended = (entry_.flags >> 16 & kExtended) != 0;
  if (extended) entry_.flags |= take_number(2);
  entry_.skips_work_tree = (entry_.flags & kSkipWorkTree) != 0;
  if (version_ >= 4) {
    entry_.path.resize(entry_.path.size() - std::min(take_varint(), entry_.path.size()));
    entry_.path += take_string();
  } else {
    entry_.path = take_string();
    take(7 - (fixed_size + (extended ? 2 : 0) + entry_.path.size()) % 8);
  }
  return &entry_;
}

std::string IndexReader::extension(std::string_view signature) {
  for (std::string name(take(4)); version_ != 0 && name.size() == 4 && name[0] >= 'A';
       name = take(4)) {
    std::string content;
    for (size_t left = take_number(4); left > 0;) {
      const std::string_view piece = take(std::min(left, kIndexPieceSize));
      if (piece.empty()) return "";
      if (name == signature) content += piece;
      left -= piece.size();
    }
    if (name == signature) return content;
  }
  return "";
}

std::string_view IndexReader::take(size_t count) {
  if (buffer_.size() - at_ < count) refill();
  const std::string_view piece = std::string_view(buffer_).substr(at_, count);
  at_ += piece.size();
  return piece;
}

std::string_view IndexReader::take_string() {
  if (buffer_.find('\0', at_) == std::string::npos) refill();
  const std::string_view piece =
      take(std::min(buffer_.find('\0', at_), buffer_.size() - 1) + 1 - at_);
  return piece.substr(0, piece.size() - 1);
}

uint32_t IndexReader::take_number(size_t bytes) {
  return static_cast<uint32_t>(number_in(take(bytes)));
}

size_t IndexReader::take_varint() {
  uint32_t byte = take_number(1);
  size_t number = byte & 0x7f;
  for (int more = 0; (byte & 0x80) != 0 && more < 4; ++more) {
    byte = take_number(1);
    number = (number + 1) << 7 | (byte & 0x7f);
  }
  return number;
}

void IndexReader::refill() {
  std::array<char, kIndexPieceSize> more;
  buffer_.erase(0, std::exchange(at_, 0));
  buffer_.append(more.data(), std::max<ssize_t>(::read(file_.get(), more.data(), more.size()), 0));
}

std::vector<bool> take_bitmap(std::string_view& bytes) {
  constexpr size_t kMaxBits = size_t{1} << 26;
  const auto take = [&](size_t count) {
    const std::string_view piece = bytes.substr(0, count);
    bytes.remove_prefix(piece.size());
    return number_in(piece);
  };
  const size_t size = std::min<size_t>(take(4), kMaxBits);
  std::vector<bool> bits;
  uint64_t literals = 0;
  for (uint64_t words = take(4); words > 0 && !bytes.empty(); --words) {
    const uint64_t word = take(8);
    if (literals > 0) {
      --literals;
      for (int bit = 0; bit < 64 && bits.size() < size; ++bit)
        bits.push_back((word >> bit & 1) != 0);
    } else {
      bits.resize(std::min<size_t>(size, bits.size() + (word >> 1 & 0xffffffff) * 64),
                  (word & 1) != 0);
      literals = word >> 33;
    }
  }
  take(4);
  return bits;
}

}  // namespace jail::git
