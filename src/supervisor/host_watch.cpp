#include "supervisor/host_watch.h"

#include <fcntl.h>

#include "sys/append.h"
#include "sys/format.h"

namespace jail::supervisor {

HostWatch::HostWatch(sys::Loop& loop, const sandbox::Jail& jail)
    : jail_(jail), masked_folders_(jail.masked_folders()), watch_(loop, [this] { check(); }) {}

void HostWatch::subscribe(const sys::Strings& folders, Observer observer) {
  sys::append(host_folders_, folders);
  observers_.push_back(std::move(observer));
}

void HostWatch::resume() {
  check();
  for (const auto& observer : resume_observers_) observer();
}

void HostWatch::granted() const {
  for (const auto& observer : grant_observers_) observer();
}

void HostWatch::check() try {
  for (const auto& folder : masked_folders_) watch_.add(jail_.root(), folder.substr(1), false);
  for (const auto& folder : host_folders_) watch_.add(AT_FDCWD, folder, true);
  jail_.renew_masks();
  for (const auto& observer : observers_) observer();
} catch (const sys::Error& error) {
  if (error.code() == EINVAL) sys::FolderWatch::require_dnotify();
  throw sys::Error(sys::format(
      "the command was ended, as jail could no longer protect your hidden and read-only files: {}",
      error.what()));
}

}  // namespace jail::supervisor
