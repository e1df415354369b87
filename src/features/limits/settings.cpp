#include "features/limits/settings.h"

namespace jail::limits {
namespace {

namespace types = policy::types;

/// The row of a limit that is parsed by `amount` and stored in `slot`.
template <policy::Sourced<uint64_t> Limits::*slot, uint64_t (*amount)(const policy::Value&)>
constexpr policy::Key limit(std::string_view path, const policy::ValueType& type,
                            std::string_view description) {
  return {
      .path = path,
      .type = &type,
      .description = description,
      .tightens = policy::never,
      .bound = policy::kChoice,
      .merge =
          [](const policy::Value& value, policy::Policy& policy) {
            policy.sections.edit<Limits>().*slot = {amount(value), value.origin};
          },
      .lowers =
          [](const policy::Value& value, const policy::Policy& policy) {
            const uint64_t wanted = amount(value);
            const uint64_t present = (policy.sections.get<Limits>().*slot).value;
            return present == 0 || (wanted != 0 && wanted <= present);
          },
  };
}

constexpr policy::Key kKeys[] = {
    limit<&Limits::timeout, policy::milliseconds_in>("limits.timeout", types::kDuration,
                                                     "End the command after this long."),
    limit<&Limits::idle_timeout, policy::milliseconds_in>(
        "limits.idle_timeout", types::kDuration,
        "End the command when it has been silent for this long."),
    limit<&Limits::memory, policy::bytes_in>(
        "limits.memory", types::kSize,
        "The most memory that all processes and the in-memory folders may use together."),
    limit<&Limits::processes, policy::processes_in>(
        "limits.processes", types::kNumber,
        "The most processes and threads that may exist at one time."),
    limit<&Limits::cpus, policy::cpus_in>("limits.cpus", types::kNumber,
                                          "The most CPUs that may be in use at one time. Without a "
                                          "delegated cgroup, a fraction is rounded down."),
    limit<&Limits::tmp, policy::bytes_in>(
        "limits.tmp", types::kSize,
        "The size of each in-memory folder: /tmp, /var/tmp, /dev/shm, /run and an ephemeral home. "
        "The default is \"4G\", and it is cut to `limits.memory` and to half of the machine's "
        "memory."),
};

}  // namespace

void lower_resources(Limits& own, const Limits& bounds) {
  for (const auto slot : {&Limits::memory, &Limits::processes, &Limits::cpus, &Limits::tmp}) {
    const auto& bound = bounds.*slot;
    if (bound.value == 0 || bound.origin.source.empty()) continue;
    if ((own.*slot).value == 0 || bound.value < (own.*slot).value) own.*slot = bound;
  }
}

std::span<const policy::Key> keys() { return kKeys; }

}  // namespace jail::limits
