// Parses the org policy's files. The supervisor runs this. The files are trusted, because only root
// can write them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "policy/catalog.h"

namespace jail::policy {

/// A profile that the policy applies.
struct OrgProfile {
  Sourced<std::string> name;
  sys::Strings commands;  ///< The names of the commands that get it. Empty for all.
};

/// The organisation's policy: /etc/jail/policy.toml and policy.d/*.toml, taken together.
struct Org {
  /// Adds one file: lists add up, and the last scalar wins. Throws sys::Error.
  void read(const std::string& text, const std::string& file);

  sys::Strings files;
  std::vector<OrgProfile> profiles;
  std::optional<Origin> ceiling;  ///< The first [ceiling]. Without one, nothing is bounded.
  /// The ceiling's entries. For a list or a map, `true` is an entry that admits every value.
  std::vector<Item> bounds;
  std::optional<List<std::string>> projects;
  /// The ceiling of each file in report mode. These are not merged into the three members above.
  std::vector<Org> reported;
};

/// True for an entry of a ceiling that says where the log goes. It is in force in either mode.
bool is_log_destination(const Item& bound);

}  // namespace jail::policy
