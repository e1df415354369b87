#include "sys/folder_events.h"

#include <fcntl.h>
#include <sys/fanotify.h>
#include <sys/statfs.h>

#include <array>
#include <cstring>

#include "sys/path.h"

namespace jail::sys {
namespace {

constexpr uint64_t kFolderEvents =
    FAN_CREATE | FAN_MOVED_TO | FAN_CLOSE_WRITE | FAN_DELETE_SELF | FAN_ONDIR | FAN_EVENT_ON_CHILD;

template <class T>
T copy_from(std::string_view bytes) {
  T value{};
  std::memcpy(&value, bytes.data(), std::min(bytes.size(), sizeof value));
  return value;
}

/// The bytes by which an event names `folder`, or "".
std::string fanotify_id(int folder) {
  constexpr int kOnlyToCompare = 0x200;  // AT_HANDLE_FID, Linux 6.5
  alignas(file_handle) std::array<char, sizeof(file_handle) + MAX_HANDLE_SZ> bytes{};
  auto* handle = reinterpret_cast<file_handle*>(bytes.data());
  struct statfs filesystem {};
  if (::fstatfs(folder, &filesystem) != 0) return "";
  for (const int flags : {kOnlyToCompare, 0}) {
    int mount = 0;
    handle->handle_bytes = MAX_HANDLE_SZ;
    if (::name_to_handle_at(folder, "", handle, &mount, AT_EMPTY_PATH | flags) != 0) continue;
    return std::string(reinterpret_cast<const char*>(&filesystem.f_fsid), sizeof(fsid_t))
        .append(bytes.data(), sizeof(file_handle) + handle->handle_bytes);
  }
  return "";
}

}  // namespace

bool FolderEvents::add(int folder, const std::string& path) {
  if (!group_)
    group_ = Fd(::fanotify_init(FAN_REPORT_DFID_NAME | FAN_NONBLOCK | FAN_CLOEXEC, O_RDONLY));
  std::string id = group_ ? fanotify_id(folder) : "";
  if (id.empty() || ::fanotify_mark(fd(), FAN_MARK_ADD, kFolderEvents, folder, nullptr) != 0)
    return false;
  paths_[std::move(id)] = path;
  return true;
}

FolderEvents::Batch FolderEvents::read() {
  Batch batch;
  std::array<char, size_t{32} * 1024> buffer;
  const ssize_t size = group_ ? ::read(fd(), buffer.data(), buffer.size()) : 0;
  const pid_t self = size > 0 ? ::getpid() : 0;
  for (std::string_view rest(buffer.data(), std::max<ssize_t>(size, 0)); !rest.empty();) {
    const auto head = copy_from<fanotify_event_metadata>(rest);
    std::string_view record = rest.substr(0, head.event_len).substr(head.metadata_len);
    rest.remove_prefix(head.event_len);
    batch.has_overflowed |= (head.mask & FAN_Q_OVERFLOW) != 0;
    if (record.size() < sizeof(fanotify_event_info_fid) + sizeof(file_handle)) continue;

    record.remove_prefix(sizeof(fanotify_event_info_header));
    const size_t id_size =
        sizeof(fsid_t) + sizeof(file_handle) + copy_from<uint32_t>(record.substr(sizeof(fsid_t)));
    const auto folder = paths_.find(std::string(record.substr(0, id_size)));
    if (folder == paths_.end()) continue;
    const std::string_view name = record.substr(id_size, record.find('\0', id_size) - id_size);
    if (name != "." && !name.empty()) {
      batch.events.push_back({join_path(folder->second, name), (head.mask & FAN_ONDIR) != 0,
                              (head.mask & FAN_CREATE) != 0, (head.mask & FAN_MOVED_TO) != 0,
                              (head.mask & FAN_CLOSE_WRITE) != 0, head.pid == self});
    } else if ((head.mask & FAN_DELETE_SELF) != 0) {
      paths_.erase(folder);
    }
  }
  return batch;
}

}  // namespace jail::sys
