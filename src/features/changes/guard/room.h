// Detects that the guard could not save a file's content because the disk was full. It runs
// wherever the guard does, mostly in the supervisor, and looks only at jail's own store.
#pragma once

#include "features/changes/guard/store.h"
#include "sys/error.h"

namespace jail::changes::guard {

/// True if the disk was full when `content` was captured, so that the store lacks it.
inline bool found_no_room(const Store& store, const Content& content) {
  return content.exists() && !content.is_large() && !store.open(content);
}

inline void require_kept(const Store& store, const Content& content, const std::string& path) {
  if (!found_no_room(store, content)) return;
  errno = ENOSPC;
  sys::throw_errno("keep a copy of", path);
}

}  // namespace jail::changes::guard
