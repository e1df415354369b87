// What is known of which commit descends from which. It runs in the proxy process. A commit is
// filed under the hash of its own bytes, so whoever supplies it cannot lie about its parents.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "sys/text.h"

namespace jail::pushes {

class Ancestry {
 public:
  /// `id_digits` is 40 for SHA-1, and 64 for SHA-256.
  explicit Ancestry(size_t id_digits) : id_digits_(id_digits) {}

  size_t id_digits() const { return id_digits_; }
  size_t size() const { return parents_.size(); }
  /// Takes the content of a commit object, and returns its id.
  std::string add(std::string_view commit);

  struct Search {
    bool found = false;
    sys::Strings unknown;  ///< The commits at which the search ended for want of their content.
  };
  /// Whether `ancestor` is `tip` or in its history. All searches share a budget of steps, and find
  /// nothing once it is spent.
  Search find(const std::string& ancestor, const std::string& tip);

 private:
  size_t id_digits_;
  std::map<std::string, sys::Strings> parents_;
  size_t steps_left_ = 1'000'000;
};

}  // namespace jail::pushes
