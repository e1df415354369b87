#include "features/changes/undo/objects.h"

#include <fcntl.h>

#include <cstdio>

#include "sys/faults.h"
#include "sys/files.h"
#include "sys/hash.h"

namespace jail::changes::undo {
namespace {

std::string file_of(const std::string& id) {
  return id.size() > 2 ? id.substr(0, 2) + "/" + id.substr(2) : "none";
}

}  // namespace

std::string Objects::place(const std::function<std::string(int)>& fill) const {
  // Spread over the folders, as each folder takes one new name at a time.
  const std::string draft = file_of(sys::random_hex(8));
  sys::Fd file = sys::try_open(folder_.get(), draft, O_RDWR | O_CREAT | O_EXCL, 0600);
  if (!file) {
    ::mkdirat(folder_.get(), draft.substr(0, 2).c_str(), 0700);
    file = sys::open_at(folder_.get(), draft, O_RDWR | O_CREAT | O_EXCL, 0600);
  }
  try {
    std::string id = fill(file.get());
    const auto rename = [&] {
      return ::renameat(folder_.get(), draft.c_str(), folder_.get(), file_of(id).c_str());
    };
    if (rename() == 0) return id;
    if (::mkdirat(folder_.get(), id.substr(0, 2).c_str(), 0700) != 0 && errno != EEXIST)
      sys::throw_errno("save a file");
    sys::check(rename(), "save a file");
    return id;
  } catch (const sys::Error&) {
    ::unlinkat(folder_.get(), draft.c_str(), 0);
    throw;
  }
}

void Objects::add(int file, Item& item) const {
  item.id = hash_content(file);
  if (has(item.id, item.size)) return;
  // It may change meanwhile, so the copy is what counts.
  item.id = place([&](int copy) {
    std::string id = copy_content(file, copy);
    item.size = sys::stat_of(copy).st_size;
    return id;
  });
}

std::string Objects::add(std::string_view bytes) const {
  std::string id = sys::sha256_hex(bytes);
  if (has(id, bytes.size())) return id;
  return place([&](int copy) {
    sys::write_all(copy, bytes, "a listing");
    return id;
  });
}

std::string Objects::adopt(int file) const {
  const struct stat info = sys::stat_of(file);
  std::string id = hash_content(file);
  if (has(id, info.st_size)) return id;
  const auto link = [&] {
    return ::linkat(AT_FDCWD, sys::proc_path(file).c_str(), folder_.get(), file_of(id).c_str(),
                    AT_SYMLINK_FOLLOW) == 0;
  };
  if (info.st_nlink == 1 && ::fchmod(file, 0600) == 0 &&
      (link() || (::mkdirat(folder_.get(), id.substr(0, 2).c_str(), 0700) == 0 && link())))
    return id;
  return place([&](int copy) { return copy_content(file, copy); });
}

bool Objects::has(const std::string& id, uint64_t size) const {
  // A power cut can leave a file of the right name and no content.
  struct stat info {};
  if (::fstatat(folder_.get(), file_of(id).c_str(), &info, 0) == 0)
    return static_cast<uint64_t>(info.st_size) == size;
  sys::throw_if_fault("inspect a saved file");
  return false;
}

std::string Objects::read(const std::string& id) const {
  return sys::read_all(sys::open_at(folder_.get(), file_of(id), O_RDONLY).get(), id, SIZE_MAX);
}

sys::Fd Objects::open(const std::string& id) const {
  return sys::try_open(folder_.get(), file_of(id), O_RDONLY);
}

sys::Fd Objects::open(const Item& item, Loans& loans) const {
  if (has(item.id, item.size)) return open(item.id);
  return item.source.empty() ? sys::Fd() : loans.open_file(item.source);
}

void Objects::sweep(const std::function<bool(const std::string&)>& keep) const {
  for (const auto& group : sys::list_directory(folder_.get())) {
    for (const auto& entry : sys::list_directory(folder_.get(), group.name)) {
      if (!keep(group.name + entry.name))
        ::unlinkat(folder_.get(), (group.name + "/" + entry.name).c_str(), 0);
    }
  }
}

}  // namespace jail::changes::undo
