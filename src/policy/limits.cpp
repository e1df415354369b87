#include "policy/limits.h"

#include "policy/key_table.h"

namespace jail::policy {
namespace {

template <Sourced<uint64_t> Limits::*slot, uint64_t (*amount)(const Value&)>
constexpr Key limit(std::string_view path) {
  return {path, Shape::scalar, never,
          [](const Value& value, Policy& policy) {
            policy.limits.*slot = {amount(value), value.origin};
          },
          [](const Value& value, const Policy& policy) {
            const uint64_t wanted = amount(value);
            const uint64_t present = (policy.limits.*slot).value;
            return present == 0 || (wanted != 0 && wanted <= present);
          }};
}

constexpr Key kKeys[] = {
    limit<&Limits::timeout, milliseconds_in>("limits.timeout"),
    limit<&Limits::idle_timeout, milliseconds_in>("limits.idle_timeout"),
    limit<&Limits::memory, bytes_in>("limits.memory"),
    limit<&Limits::processes, processes_in>("limits.processes"),
    limit<&Limits::cpus, cpus_in>("limits.cpus"),
    limit<&Limits::tmp, bytes_in>("limits.tmp"),
};

}  // namespace

std::span<const Key> limits_keys() { return kKeys; }

}  // namespace jail::policy
