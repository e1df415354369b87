// Where a draft keeps its files, as plain data that can be used without the draft's lock. The
// supervisor and subcommands outside the jail use it. Nothing here looks at a disk.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "sys/error.h"
#include "sys/format.h"
#include "sys/path.h"
#include "sys/text.h"

namespace jail::changes::draft {

struct Layout {
  std::string folder;
  const sys::Strings& roots;

  /// The index of the innermost root that holds `path`.
  std::optional<size_t> root_of(const std::string& path) const {
    std::optional<size_t> best;
    for (size_t index = 0; index < roots.size(); ++index) {
      if (sys::is_within(path, roots[index]) &&
          (!best || roots[index].size() > roots[*best].size()))
        best = index;
    }
    return best;
  }

  /// The place of `path` within `folder`. It stays the same if the project is renamed.
  std::string key_of(const std::string& path) const {
    const auto index = root_of(path);
    if (!index) throw sys::Error(path + " is no part of the draft");
    return sys::rebase(path, roots[*index], sys::format("{}/files", *index));
  }

  std::string place_of(const std::string& path) const { return folder + "/" + key_of(path); }
};

}  // namespace jail::changes::draft
