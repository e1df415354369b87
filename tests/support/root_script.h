#pragma once

#include <unistd.h>

#include "support/process.h"
#include "support/world.h"
#include "sys/error.h"

namespace jail::test {

/// Runs a script as the root of the tests' namespaces, and throws if it fails. Returns its output.
inline std::string as_machine_root(const std::string& script, const std::string& directory = "/") {
  const AsRoot powers;
  const Result result =
      run({{"sh", "-ec", script}, {{"PATH", "/usr/sbin:/usr/bin:/sbin:/bin"}}, directory, [] {
             sys::check(::setuid(0), "become root");
           }});
  if (!result) throw sys::Error(result.out + result.err);
  return result.out;
}

}  // namespace jail::test
