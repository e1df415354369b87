// Writes a profile as TOML text. The `jail` subcommands that propose a profile run this. Values and
// comments are untrusted, so they are escaped.
#pragma once

#include <string>
#include <vector>

#include "policy/keys.h"

namespace jail::policy {

/// A profile that jail writes for a person to review. No text can break out of its string or its
/// comment.
class ProfileText {
 public:
  /// `heading` is the comment at the top.
  explicit ProfileText(sys::Strings heading) : heading_(std::move(heading)) {}

  /// Adds an entry to a list, unless it is there, or sets a scalar. Throws sys::Error for a value
  /// that a profile could not hold.
  void add(const Item& item, const std::string& comment = "");
  /// A line for the comment at the end, under `title`.
  void note(const std::string& title, const std::string& line);

  size_t size() const { return entries_.size(); }
  std::string str() const;

 private:
  struct Entry {
    Item item;
    std::string comment;
  };

  std::string key_text(const std::string& key) const;

  sys::Strings heading_;
  std::vector<Entry> entries_;
  std::vector<std::pair<std::string, sys::Strings>> notes_;
};

}  // namespace jail::policy
