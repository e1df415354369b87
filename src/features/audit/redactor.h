#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sys/text.h"

namespace jail::audit {

/// Takes out of a program's arguments what a log must not hold.
class Redactor {
 public:
  /// From now on `value` is written as $NAME. A value that is short would match by chance.
  void add(const std::string& name, const std::string& value);

  /// Also without the query and the password of any URL.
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
