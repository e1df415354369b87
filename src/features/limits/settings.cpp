#include "features/limits/settings.h"

namespace jail::limits {
namespace {

template <policy::Sourced<uint64_t> Limits::*slot, uint64_t (*amount)(const policy::Value&)>
constexpr policy::Key limit(std::string_view path) {
  return {path,
          policy::Shape::scalar,
          policy::never,
          policy::kChoice,
          [](const policy::Value& value, policy::Policy& policy) {
            policy.sections.edit<Limits>().*slot = {amount(value), value.origin};
          },
          [](const policy::Value& value, const policy::Policy& policy) {
            const uint64_t wanted = amount(value);
            const uint64_t present = (policy.sections.get<Limits>().*slot).value;
            return present == 0 || (wanted != 0 && wanted <= present);
          }};
}

constexpr policy::Key kKeys[] = {
    limit<&Limits::timeout, policy::milliseconds_in>("limits.timeout"),
    limit<&Limits::idle_timeout, policy::milliseconds_in>("limits.idle_timeout"),
    limit<&Limits::memory, policy::bytes_in>("limits.memory"),
    limit<&Limits::processes, policy::processes_in>("limits.processes"),
    limit<&Limits::cpus, policy::cpus_in>("limits.cpus"),
    limit<&Limits::tmp, policy::bytes_in>("limits.tmp"),
};

}  // namespace

std::span<const policy::Key> keys() { return kKeys; }

}  // namespace jail::limits
