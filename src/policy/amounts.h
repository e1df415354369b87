#pragma once

#include <cstdint>
#include <string>

#include "policy/value.h"

namespace jail::policy {

/// CPUs are counted in thousandths.
constexpr uint64_t kOneCpu = 1000;

/// Each reads an amount from a profile, with 0 for "none".
uint64_t bytes_in(const Value& value);
uint64_t milliseconds_in(const Value& value);
uint64_t processes_in(const Value& value);
uint64_t cpus_in(const Value& value);

/// Each spells an amount so that a profile would accept it.
std::string show_duration(uint64_t milliseconds);
std::string show_size(uint64_t bytes);
std::string show_cpus(uint64_t thousandths);

}  // namespace jail::policy
