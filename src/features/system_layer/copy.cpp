#include "features/system_layer/copy.h"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/xattr.h>

#include <array>

#include "sys/files.h"

namespace jail::system_layer {
namespace {

constexpr const char* kOpaque = "user.overlay.opaque";
constexpr int kMaxCopyDepth = 128;

void copy_bytes(int from, int to, const std::string& name) {
  constexpr size_t kStep = size_t{1} << 30;
  // copy_file_range can share blocks, but works only within one filesystem. sendfile copies the
  // rest.
  while (::copy_file_range(from, nullptr, to, nullptr, kStep, 0) > 0) {
  }
  while (sys::check(::sendfile(to, from, nullptr, kStep), "copy", name) > 0) {
  }
}

}  // namespace

void copy_entry(int from, const std::string& name, const struct stat& info, int to,
                const std::string& new_name, bool with_content) {
  if (S_ISLNK(info.st_mode)) {
    sys::check(::symlinkat(sys::read_link(from, name).c_str(), to, new_name.c_str()), "copy", name);
  } else if (S_ISCHR(info.st_mode) && info.st_rdev == 0) {
    sys::check(::mknodat(to, new_name.c_str(), S_IFCHR, 0), "copy", name);
  } else if (S_ISREG(info.st_mode)) {
    const sys::Fd copy = sys::open_at(to, new_name, O_WRONLY | O_CREAT | O_EXCL, 0600);
    const sys::Fd file =
        with_content ? sys::try_open(from, name, O_RDONLY | O_NONBLOCK) : sys::Fd();
    if (file) copy_bytes(file.get(), copy.get(), name);
    const std::array<timespec, 2> times = {info.st_atim, info.st_mtim};
    ::fchmod(copy.get(), (info.st_mode & 0777) | S_IRUSR);
    ::futimens(copy.get(), times.data());
  }
}

void copy_contents(int from, int to, int depth) {
  if (depth > kMaxCopyDepth) throw sys::Error("the system layer has folders that nest too deeply");
  for (const auto& [name, type] : sys::list_directory(from)) {
    const auto info = sys::stat_at(from, name);
    if (!info) continue;
    if (!S_ISDIR(info->st_mode)) {
      copy_entry(from, name, *info, to, name);
      continue;
    }
    sys::check(::mkdirat(to, name.c_str(), 0700), "copy", name);
    const sys::Fd copy = sys::open_at(to, name, O_RDONLY | O_DIRECTORY);
    if (const sys::Fd folder = sys::try_open(from, name, O_RDONLY | O_DIRECTORY)) {
      if (::fgetxattr(folder.get(), kOpaque, nullptr, 0) > 0) set_opaque(copy.get(), true);
      copy_contents(folder.get(), copy.get(), depth + 1);
    }
    ::fchmod(copy.get(), (info->st_mode & 01777) | S_IRWXU);
  }
}

void set_opaque(int folder, bool is_opaque) {
  if (!is_opaque) return void(::fremovexattr(folder, kOpaque));
  sys::check(::fsetxattr(folder, kOpaque, "y", 1, 0), "mark a folder for overlayfs");
}

}  // namespace jail::system_layer
