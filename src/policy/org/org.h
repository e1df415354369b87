// Parses the org policy's files. The supervisor runs this. The files are trusted, because only root
// can write them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "policy/catalog.h"

namespace jail::policy {

/// The organisation's policy: /etc/jail/policy.toml and policy.d/*.toml, taken together.
struct Org {
  /// Adds one file: lists add up, and the last scalar wins. Throws sys::Error.
  void read(const std::string& text, const std::string& file);

  sys::Strings files;
  List<std::string> profiles;
  std::optional<Origin> ceiling;  ///< The first [ceiling]. Without one, nothing is bounded.
  /// The ceiling's entries. For a list or a map, `true` is an entry that admits every value.
  std::vector<Item> bounds;
  std::optional<List<std::string>> projects;
};

}  // namespace jail::policy
