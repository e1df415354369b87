#include "features/changes/undo/item.h"

#include <algorithm>

namespace jail::changes::undo {

void sort_by_path(Changes& changes) {
  std::sort(changes.begin(), changes.end(),
            [](const Change& a, const Change& b) { return a.path < b.path; });
}

const Change* find(const Changes& changes, const std::string& path) {
  const auto at = std::partition_point(changes.begin(), changes.end(),
                                       [&](const Change& change) { return change.path < path; });
  return at != changes.end() && at->path == path ? &*at : nullptr;
}

}  // namespace jail::changes::undo
