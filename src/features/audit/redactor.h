// Removes secrets from the arguments and URLs that go into the audit log. It runs in the
// supervisor, where it holds the secrets' values. The text that it cleans is untrusted.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sys/text.h"

namespace jail::audit {

class Redactor {
 public:
  /// From now on `value` is replaced with $NAME. A short value is ignored, as it would match by
  /// chance.
  void add(const std::string& name, const std::string& value);

  /// Replaces the known secrets, and the query and the user name and password of any URL.
  std::string clean(std::string text) const;
  sys::Strings clean(sys::Strings words) const;

 private:
  struct Secret {
    std::string value;
    std::string replacement;
  };

  std::vector<Secret> secrets_;  ///< Longest first.
};

/// True for a variable that, by its name, holds a key or a password.
bool names_a_secret(std::string_view name);

}  // namespace jail::audit
