// Parses and prints the sizes, durations and counts in profiles. The supervisor runs this while it
// loads profiles, which may come from an untrusted project.
#pragma once

#include <cstdint>
#include <string>

#include "policy/value.h"

namespace jail::policy {

/// CPUs are counted in thousandths.
constexpr uint64_t kOneCpu = 1000;

/// Each parses an amount, returns 0 for "none", and throws sys::Error for a bad one.
uint64_t bytes_in(const Value& value);
uint64_t milliseconds_in(const Value& value);
uint64_t processes_in(const Value& value);
uint64_t cpus_in(const Value& value);

/// Each formats an amount in the syntax that profiles accept.
std::string show_duration(uint64_t milliseconds);
std::string show_size(uint64_t bytes);
std::string show_cpus(uint64_t thousandths);

}  // namespace jail::policy
