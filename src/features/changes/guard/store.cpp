#include "features/changes/guard/store.h"

#include <fcntl.h>

#include "host/walk.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/hash.h"
#include "sys/path.h"

namespace jail::changes::guard {
namespace {

/// The command can fill the disk, and what it has planted must be found all the same. The content
/// then has its name, but no object.
std::string add_if_room(const auto& add, const auto& hash) try {
  return add();
} catch (const sys::Error& error) {
  if (error.code() != ENOSPC && error.code() != EDQUOT) throw;
  return hash();
}

}  // namespace

Store::Store(const host::User& user, const std::string& project_root)
    : shared_(undo::SharedStore::of_project(user, project_root)) {}

Content Store::save(const std::string& text, mode_t mode) const {
  return {Content::Type::file, mode, shared_.objects().add(text)};
}

Content Store::capture(int file) const {
  const auto add = [&] {
    undo::Item item{.size = static_cast<uint64_t>(sys::stat_of(file).st_size)};
    shared_.objects().add(file, item);
    return item.id;
  };
  return {Content::Type::file, sys::stat_of(file).st_mode & 0777,
          add_if_room(add, [&] { return undo::hash_content(file); })};
}

Content Store::capture(const std::string& path) const {
  const sys::Fd handle = sys::try_open(AT_FDCWD, path, O_PATH | O_NOFOLLOW);
  if (!handle) return {};
  const struct stat info = sys::stat_of(handle.get());
  if (S_ISLNK(info.st_mode)) {
    const std::string target = sys::read_link(handle.get(), "");
    return {Content::Type::link, 0777,
            add_if_room([&] { return shared_.objects().add(target); },
                        [&] { return sys::sha256_hex(target); })};
  }
  if (!S_ISREG(info.st_mode)) return {};
  if (const sys::Fd file = undo::Loans().open_file(path)) return capture(file.get());
  const std::string stamp =
      sys::format("{} {} {}", info.st_ino, info.st_size, host::nanoseconds(info.st_ctim));
  return {Content::Type::file, info.st_mode & 0777, "large-" + sys::sha256_hex(stamp)};
}

bool Store::adopt(const std::string& path, const Content& content) const {
  const sys::Fd parent = sys::open_directory(sys::parent_of(path));
  return shared_.take(parent.get(), sys::name_of(path), content.object);
}

std::optional<std::string> Store::read(const Content& content) const {
  if (!content.exists()) return "";
  const sys::Fd object = open(content);
  if (!object || static_cast<size_t>(sys::stat_of(object.get()).st_size) > sys::kMaxTextFileSize)
    return {};
  return sys::read_all(object.get(), content.object);
}

sys::Fd Store::open(const Content& content) const {
  return content.exists() ? shared_.objects().open(content.object) : sys::Fd();
}

void Store::sync(const Content& content) const {
  if (const sys::Fd object = open(content)) sys::check(::fsync(object.get()), "save a held file");
}

}  // namespace jail::changes::guard
