#include "features/remote/kubernetes/pod_settings.h"

#include <charconv>

#include "policy/amounts.h"

namespace jail::remote::kubernetes {
namespace {

std::string name_in(const policy::Value& value) { return value.string(); }

PodSettings::Table table_in(const policy::Value& value) {
  PodSettings::Table table;
  for (const policy::Value& member : value.table()) {
    // TOML reads nvidia.com as a table within a table.
    if (member.type == policy::Value::Type::table)
      member.origin.fail("expected a string or a number", "put a name that has a dot in quotes");
    table[member.key] = member.type == policy::Value::Type::boolean ? member.text : member.scalar();
  }
  return table;
}

uint32_t user_in(const policy::Value& value) {
  const std::string& text = value.scalar();
  int32_t user = 0;
  const auto parsed = std::from_chars(text.data(), text.data() + text.size(), user);
  if (parsed.ptr != text.data() + text.size() || user <= 0)
    value.origin.fail("expected the number of a user other than root, such as 1000");
  return static_cast<uint32_t>(user);
}

uint64_t keep_in(const policy::Value& value) {
  const uint64_t duration = policy::milliseconds_in(value);
  if (duration == 0)
    value.origin.fail("a pod cannot be kept for ever", "name a time, such as \"72h\"");
  return duration;
}

/// The row of a key that is parsed by `parse` and stored in `slot`.
template <auto slot, auto parse>
constexpr policy::Key pod_key(std::string_view path, const policy::ValueType& type,
                              std::string_view description, policy::Bound bound = policy::kChoice) {
  return {.path = path,
          .type = &type,
          .description = description,
          .tightens = policy::never,
          .bound = bound,
          .merge = [](const policy::Value& value, policy::Policy& policy) {
            policy.sections.edit<PodSettings>().*slot = parse(value);
          }};
}

constexpr policy::Key kPodKeys[] = {
    pod_key<&PodSettings::image, name_in>(
        "kubernetes.image", policy::types::kName,
        "The image of the pod. It needs sh, rsync, glibc and the command.", policy::kChecked),
    pod_key<&PodSettings::pull_secret, name_in>("kubernetes.pull_secret", policy::types::kName,
                                                "The Secret with which a node pulls the image."),
    pod_key<&PodSettings::requests, table_in>(
        "kubernetes.requests", policy::types::kAnyTable,
        "The resources that the pod requests, as Kubernetes writes them: { cpu = \"500m\" }."),
    pod_key<&PodSettings::limits, table_in>(
        "kubernetes.limits", policy::types::kAnyTable,
        "The pod's limits, as Kubernetes writes them: { memory = \"4Gi\" }."),
    pod_key<&PodSettings::runtime_class, name_in>("kubernetes.runtime_class", policy::types::kName,
                                                  "The pod's RuntimeClass."),
    pod_key<&PodSettings::node_selector, table_in>(
        "kubernetes.node_selector", policy::types::kAnyTable,
        "Labels that the pod's node must have. By default it runs Linux on this machine's "
        "architecture."),
    pod_key<&PodSettings::user, user_in>(
        "kubernetes.user", policy::types::kNumber,
        "The user and group id in the pod, which cannot be root's. The default is 1000."),
    pod_key<&PodSettings::seccomp_profile, name_in>(
        "kubernetes.seccomp_profile", policy::types::kName,
        "A seccomp profile on the nodes, for the pod. At full isolation it must allow namespaces "
        "and mounts."),
    pod_key<&PodSettings::apparmor_profile, name_in>(
        "kubernetes.apparmor_profile", policy::types::kName,
        "An AppArmor profile on the nodes, for the pod. At full isolation it must allow namespaces "
        "and mounts."),
    pod_key<&PodSettings::start_timeout_ms, policy::milliseconds_in>(
        "kubernetes.start_timeout", policy::types::kDuration,
        "How long to wait for the pod to start. The default is \"15m\"."),
    pod_key<&PodSettings::keep_ms, keep_in>(
        "kubernetes.keep", policy::types::kDuration,
        "How long the pod keeps a result that has not been fetched. The default is \"24h\"."),
};

}  // namespace

std::span<const policy::Key> pod_keys() { return kPodKeys; }

}  // namespace jail::remote::kubernetes
