// Builds a seccomp filter in which the first matching rule decides, which libseccomp cannot
// express. Init and the write monitor use it, with rules that are jail's own.
#pragma once

#include <linux/seccomp.h>

#include <initializer_list>
#include <string>

#include "sandbox/seccomp.h"

namespace jail::sandbox {

constexpr uint32_t fail_with(int error) { return SECCOMP_RET_ERRNO | error; }

/// A test that the `mask` bits of a system call's argument equal `value`. It reads the lower 32
/// bits, or with `upper` the upper 32.
struct When {
  uint32_t argument;
  uint32_t value;
  uint32_t mask = ~0U;
  bool upper = false;
};
constexpr When with_bits(uint32_t argument, uint32_t bits) { return {argument, bits, bits}; }

class SeccompRules {
 public:
  /// Does nothing for a call that this architecture lacks.
  void add(const std::string& call, uint32_t action, std::initializer_list<When> tests = {});
  /// A call that no rule matches gets `otherwise`. So does any call of another ABI, such as i386,
  /// which the command's usual filter refuses.
  Filter finish(uint32_t otherwise = SECCOMP_RET_ALLOW) const;

 private:
  Filter code_;
};

}  // namespace jail::sandbox
