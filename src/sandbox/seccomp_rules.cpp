#include "sandbox/seccomp_rules.h"

#include <seccomp.h>

#include <bit>

#include "policy/syscalls.h"

namespace jail::sandbox {
namespace {

sock_filter load_word(size_t offset) {
  return {BPF_LD | BPF_W | BPF_ABS, 0, 0, static_cast<uint32_t>(offset)};
}

}  // namespace

void SeccompRules::add(const std::string& call, uint32_t action,
                       std::initializer_list<When> tests) {
  static_assert(std::endian::native == std::endian::little);
  const int number = policy::syscall_number(call).value_or(-1);
  if (number < 0) return;
  size_t left = tests.size() == 0 ? 1 : 3 * tests.size() + 2;
  code_.push_back(
      {BPF_JMP | BPF_JEQ | BPF_K, 0, static_cast<uint8_t>(left--), static_cast<uint32_t>(number)});
  for (const When& test : tests) {
    left -= 3;
    code_.push_back(
        load_word(offsetof(seccomp_data, args) + 8 * test.argument + (test.upper ? 4 : 0)));
    code_.push_back({BPF_ALU | BPF_AND | BPF_K, 0, 0, test.mask});
    code_.push_back({BPF_JMP | BPF_JEQ | BPF_K, 0, static_cast<uint8_t>(left), test.value});
  }
  code_.push_back({BPF_RET | BPF_K, 0, 0, action});
  // Each rule starts with the call's number in the accumulator.
  if (tests.size() != 0) code_.push_back(load_word(offsetof(seccomp_data, nr)));
}

Filter SeccompRules::finish(uint32_t otherwise) const {
  const sock_filter fall_back{BPF_RET | BPF_K, 0, 0, otherwise};
  Filter filter = {load_word(offsetof(seccomp_data, arch)),
                   {BPF_JMP | BPF_JEQ | BPF_K, 1, 0, ::seccomp_arch_native()},
                   fall_back,
                   load_word(offsetof(seccomp_data, nr))};
  filter.insert(filter.end(), code_.begin(), code_.end());
  filter.push_back(fall_back);
  return filter;
}

}  // namespace jail::sandbox
