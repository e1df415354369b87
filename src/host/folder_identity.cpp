#include "host/folder_identity.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <new>

#include "sys/files.h"
#include "sys/format.h"
#include "sys/hash.h"

namespace jail::host {
namespace {

/// These filesystems can give a folder another inode number at the next mount. An overlay also
/// gives it another birth time at the first write.
bool renumbers_folders(int folder) {
  constexpr std::array<uint32_t, 8> kTypes = {
      FUSE_SUPER_MAGIC, OVERLAYFS_SUPER_MAGIC, V9FS_MAGIC, MSDOS_SUPER_MAGIC,
      0x2011bab0,  // exFAT
      0xff534d42,  // CIFS
      0xfe534d42,  // SMB2
      0x786f4256,  // VirtualBox's shared folders
  };
  struct statfs info {};
  sys::check(::fstatfs(folder, &info), "inspect a project's filesystem");
  return std::ranges::find(kTypes, static_cast<uint32_t>(info.f_type)) != kTypes.end();
}

/// A file handle holds the inode's generation. "" if the filesystem has no handles.
std::string digest_of_handle(int folder) {
  alignas(file_handle) std::array<char, sizeof(file_handle) + MAX_HANDLE_SZ> buffer{};
  auto* handle = new (buffer.data()) file_handle;
  handle->handle_bytes = MAX_HANDLE_SZ;
  int mount = 0;
  if (::name_to_handle_at(folder, "", handle, &mount, AT_EMPTY_PATH) != 0) return "";
  return sys::sha256_hex({buffer.data() + offsetof(file_handle, f_handle), handle->handle_bytes})
      .substr(0, 24);
}

}  // namespace

std::optional<std::string> identity_of_folder(const std::string& real_path) {
  const sys::Fd folder = sys::try_open(AT_FDCWD, real_path, O_PATH | O_DIRECTORY);
  if (!folder) return {};
  if (renumbers_folders(folder.get())) return "";
  struct statx info {};
  sys::check(::statx(folder.get(), "", AT_EMPTY_PATH, STATX_INO | STATX_BTIME, &info), "inspect",
             real_path);
  const bool has_birth_time = (info.stx_mask & STATX_BTIME) != 0 && info.stx_btime.tv_sec != 0;
  const std::string birth =
      has_birth_time ? sys::format("{}.{}", info.stx_btime.tv_sec, info.stx_btime.tv_nsec)
                     : digest_of_handle(folder.get());
  return birth.empty() ? "" : sys::format("{}@{}", info.stx_ino, birth);
}

}  // namespace jail::host
