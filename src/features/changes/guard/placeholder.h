// A placeholder is an empty file on the host, where the command has made a guarded one: the kernel
// mounts only over a name that exists. The supervisor makes and removes them, in folders that a
// command can write, so no symlink is followed.
#pragma once

#include <sys/stat.h>

#include <string>

#include "features/changes/guard/edit.h"
#include "sys/fd.h"

namespace jail::changes::guard {

/// Its time of modification tells it from an empty file of the user's. The bytes spell "jail".
constexpr time_t kPlaceholderTime = 0x6a61696c;

inline bool is_placeholder(const struct stat& info) {
  return (S_ISREG(info.st_mode) || S_ISSOCK(info.st_mode)) && info.st_size == 0 &&
         info.st_mtim.tv_sec == kPlaceholderTime;
}

/// Makes one, or shares another run's for as long as the result is open. Throws with EEXIST if
/// something else is there. git would stop at an empty file named .git, so that one is a socket.
sys::Fd take_placeholder(const std::string& path, const Editor& editor);

/// Does nothing if something else is there by now, or if a run still shares it.
void remove_placeholder(const std::string& path, const Editor& editor);

}  // namespace jail::changes::guard
