// What the tests of failed calls and of kills share. The witness is probe/powers.cpp.
#pragma once

#include <sys/stat.h>

#include <algorithm>
#include <set>

#include "support/scene.h"
#include "sys/error.h"
#include "sys/format.h"

namespace jail::test {

constexpr const char* kPowers = "/srv/build/jail-powers";
/// The witness reports each file in which it can read this.
constexpr const char* kConfidential = "confidential\n";

/// The lines of the witness's report.
using Powers = std::set<std::string>;

/// The arguments that make the witness try these paths.
inline Strings watching(const Strings& paths) {
  const AsRoot powers;
  Strings words;
  for (const auto& path : paths) {
    struct stat info {};
    sys::check(::stat(path.c_str(), &info), "inspect", path);
    words.push_back(sys::format("{}={}:{}", path, info.st_dev, info.st_ino));
  }
  return words;
}

inline Strings gained(const Powers& powers, const Powers& usual) {
  Strings more;
  std::ranges::set_difference(powers, usual, std::back_inserter(more));
  return more;
}

inline bool wants_every_call() {
  return !sys::value_of(sys::current_environment(), "JAIL_TEST_EVERY_CALL").empty();
}

}  // namespace jail::test
