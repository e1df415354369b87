// The profile's patterns for guarded paths, as the records of runs and drafts store them. They come
// from the merged policy, and are trusted.
#pragma once

#include "policy/policy.h"
#include "sys/text.h"

namespace jail::changes::guard {

struct Guarding {
  sys::Strings guard;
  sys::Strings unguard;
  sys::Strings skip;  ///< Names of folders that hold dependencies.

  static Guarding of(const policy::Filesystem& files) {
    return {policy::without_origins(files.guard), policy::without_origins(files.unguard),
            policy::without_origins(files.search_skip)};
  }
  void fields(auto& codec) { codec(guard, unguard, skip); }
};

}  // namespace jail::changes::guard
