// The profile keys that limit time, memory, processes and CPUs. The supervisor runs this while it
// loads profiles, which may come from an untrusted project.
#pragma once

#include <cstdint>
#include <string>

#include "policy/amounts.h"
#include "policy/key_table.h"
#include "policy/origin.h"
#include "policy/value.h"
#include "sys/text.h"

namespace jail::limits {

constexpr uint64_t kDefaultTmp = uint64_t{4} << 30;

/// A place where jail may make a cgroup.
struct Delegation {
  std::string folder;
  sys::Strings controllers;  ///< Those that a new cgroup there has; none if there is no such place.

  bool has(const char* controller) const { return sys::contains(controllers, controller); }
};

/// The [limits] table. 0 means no limit.
struct Limits {
  policy::Sourced<uint64_t> timeout;           ///< Milliseconds.
  policy::Sourced<uint64_t> idle_timeout;      ///< Milliseconds.
  policy::Sourced<uint64_t> memory;            ///< Bytes.
  policy::Sourced<uint64_t> processes;         ///< Each thread counts.
  policy::Sourced<uint64_t> cpus;              ///< In thousandths.
  policy::Sourced<uint64_t> tmp{kDefaultTmp};  ///< Bytes, for each folder that is kept in memory.

  /// The cgroup that the user's machine delegates. It is set only in the plan's findings.
  Delegation delegation;
};

/// Lowers each of `own` limits on memory, processes and CPUs to that of `bounds`.
void lower_resources(Limits& own, const Limits& bounds);

std::span<const policy::Key> keys();

}  // namespace jail::limits
