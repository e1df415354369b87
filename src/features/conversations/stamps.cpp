#include "features/conversations/stamps.h"

#include <fcntl.h>

#include <nlohmann/json.hpp>
#include <set>

#include "host/state.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/hash.h"
#include "sys/path.h"

namespace jail::conversations {
namespace {

constexpr int kStampFormat = 1;

}  // namespace

Position Position::in(int file, uint64_t offset) {
  const uint64_t size = std::min<uint64_t>(offset, 1024);
  return {offset, sys::sha256_hex(read_range(file, offset - size, size)).substr(0, 16)};
}

std::string version_of(const struct stat& info) {
  return sys::format("{} {} {}.{}", info.st_ino, info.st_size, info.st_mtim.tv_sec,
                     info.st_mtim.tv_nsec);
}

Stamps::Stamps(const std::string& home_store, Kind kind)
    : name_(kind == Kind::logs ? "conversations.cbor" : "memory.cbor") {
  if (home_store.empty()) return;
  folder_ = sys::open_directory(sys::parent_of(home_store));
  lock_ = host::lock_directory(folder_.get());
  const sys::Fd file = sys::try_open(folder_.get(), name_, O_RDONLY);
  if (!file) return;
  // CBOR holds paths and notes that are not UTF-8 as they are.
  const auto stored =
      nlohmann::json::from_cbor(sys::read_all(file.get(), name_, size_t{1} << 30), true, false);
  try {
    if (stored.at("format") != kStampFormat) {
      throw sys::Error("a later version of jail has stored the state of the conversations",
                       "upgrade jail, or start afresh with --ephemeral");
    }
    for (const auto& [path, row] : stored.at("files").items())
      stamps_[path] = {row.at(0), {row.at(1), row.at(2)}, {row.at(3), row.at(4)}, row.at(5)};
  } catch (const nlohmann::json::exception&) {
    stamps_.clear();  // Without its stamp, a file is neither replaced nor appended to.
  }
}

std::optional<Stamp> Stamps::find(const std::string& path) const {
  const auto found = stamps_.find(path);
  return found == stamps_.end() ? std::nullopt : std::optional(found->second);
}

void Stamps::put(const std::string& path, Stamp stamp) {
  stamps_[path] = std::move(stamp);
  has_changed_ = true;
}

void Stamps::erase(const std::string& path) { has_changed_ |= stamps_.erase(path) > 0; }

void Stamps::save() {
  if (!folder_ || !std::exchange(has_changed_, false)) return;
  nlohmann::json stored{{"format", kStampFormat}, {"files", nlohmann::json::object()}};
  for (const auto& [path, stamp] : stamps_) {
    stored["files"][path] = {stamp.version,       stamp.host.offset,   stamp.host.digest,
                             stamp.inside.offset, stamp.inside.digest, stamp.base};
  }
  std::string bytes;
  nlohmann::json::to_cbor(stored, bytes);
  sys::replace_file(folder_.get(), name_, bytes);
}

std::string added_lines(const std::string& text, const std::string& base,
                        const std::string& other) {
  const auto bare = [](const std::string& line) { return std::string(sys::trim(line)); };
  std::set<std::string> known;
  for (const auto& line : sys::split(base + "\n" + other, '\n')) known.insert(bare(line));
  std::string added;
  for (const auto& line : sys::split(text, '\n')) {
    if (!bare(line).empty() && !known.contains(bare(line))) added += line + "\n";
  }
  const bool has_grown = base.ends_with('\n') && text.starts_with(base);
  return has_grown && !added.empty() && other.find(added.substr(0, added.find('\n'))) == other.npos
             ? text.substr(base.size())
             : added;
}

std::string read_note(int folder, const std::string& name) {
  const sys::Fd file = open_regular(folder, name, O_RDONLY);
  const auto size = static_cast<size_t>(sys::stat_of(file.get()).st_size);
  if (size > kMaxNoteSize) throw sys::Error("it is larger than 1 MiB");
  return read_range(file.get(), 0, size);
}

}  // namespace jail::conversations
