#include "features/changes/guard/store.h"

#include <fcntl.h>

#include "host/walk.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/hash.h"
#include "sys/path.h"

namespace jail::changes::guard {

Store::Store(const host::User& user, const std::string& project_root)
    : shared_(undo::SharedStore::of_project(user, project_root)) {}

Content Store::save(const Version& version) const {
  if (!version.exists()) return {};
  if (!version.large) return {version.type, version.mode, shared_.objects().add(version.text)};
  undo::Item item{.size = static_cast<uint64_t>(sys::stat_of(version.large->get()).st_size)};
  ::lseek(version.large->get(), 0, SEEK_SET);
  shared_.objects().add(version.large->get(), item);
  return {version.type, version.mode, item.id};
}

Content Store::identify(const Version& version) {
  if (!version.exists()) return {};
  if (!version.large) return {version.type, version.mode, sys::sha256_hex(version.text)};
  ::lseek(version.large->get(), 0, SEEK_SET);
  return {version.type, version.mode, undo::hash_content(version.large->get())};
}

Version Store::load(const Content& content) const {
  if (!content.exists()) return {};
  const sys::Fd object = open(content);
  if (!object) throw sys::Error("jail has no copy of that content", {}, ENOENT);
  Version version = Version::of(object.get());
  version.type = content.type;
  version.mode = content.mode;
  return version;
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
