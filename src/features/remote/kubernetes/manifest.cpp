#include "features/remote/kubernetes/manifest.h"

#include <nlohmann/json.hpp>

namespace jail::remote::kubernetes {
namespace {

using host::Json;

#ifdef __aarch64__
constexpr const char* kArchitecture = "arm64";
#else
constexpr const char* kArchitecture = "amd64";
#endif

constexpr const char* kPodHome = "/home/jail";
constexpr const char* kPodState = "/home/jail/.local/state";

/// The pod's first process, which reaps orphans and ends the pod if nobody fetches the result. $1
/// is the session, and $2 is how many seconds to keep its result. That time counts once the command
/// has ended, and also while no other process is left. A pod in which no run has started waits for
/// ten minutes.
constexpr const char* kFirstProcess = R"(trap 'exit 143' TERM
command -v sleep >/dev/null || exit 127
run=$XDG_STATE_HOME/jail-remote/runs/$1 keep=$2 waited=0
while :; do
  sleep 2 & wait $!
  set -- /proc/[0-9]*
  waited=$((waited + 2))
  if [ -e "$run.ended" ]; then limit=$keep
  elif [ $# -gt 1 ]; then waited=0 limit=1
  elif [ -e "$run.started" ]; then limit=$keep
  else limit=600; fi
  [ $waited -lt $limit ] || exit 0
done)";

Json profile_field(const std::string& on_node, const char* otherwise) {
  if (on_node.empty()) return {{"type", otherwise}};
  return {{"type", "Localhost"}, {"localhostProfile", on_node}};
}

/// Without namespaces, this meets the "restricted" Pod Security Standard.
Json security_context(const JobRequest& request, const PodSettings& settings) {
  Json context = {
      {"runAsNonRoot", true},
      {"runAsUser", settings.user},
      {"runAsGroup", settings.user},
      {"privileged", false},
      {"allowPrivilegeEscalation", false},
      {"readOnlyRootFilesystem", true},
      {"capabilities", {{"drop", {"ALL"}}}},
      {"seccompProfile", profile_field(settings.seccomp_profile,
                                       request.makes_namespaces ? "Unconfined" : "RuntimeDefault")},
  };
  // A node without AppArmor refuses every profile but Unconfined, even RuntimeDefault.
  if (request.makes_namespaces || !settings.apparmor_profile.empty())
    context["appArmorProfile"] = profile_field(settings.apparmor_profile, "Unconfined");
  // The kernel allows a new /proc only where an existing one has nothing mounted over it.
  if (request.makes_namespaces) context["procMount"] = "Unmasked";
  return context;
}

Json pod_spec(const JobRequest& request, const PodSettings& settings, uint64_t keep_seconds) {
  const auto variable = [](const char* name, const char* value) {
    return Json{{"name", name}, {"value", value}};
  };
  Json container = {
      {"name", kContainer},
      {"image", settings.image},
      {"command", {"sh", "-c", kFirstProcess, "sh", request.session, std::to_string(keep_seconds)}},
      {"workingDir", kPodHome},
      {"env", {variable("HOME", kPodHome), variable("XDG_STATE_HOME", kPodState)}},
      {"resources", {{"requests", settings.requests}, {"limits", settings.limits}}},
      {"securityContext", security_context(request, settings)},
  };
  Json spec = {
      {"restartPolicy", "Never"},
      {"automountServiceAccountToken", false},
      {"enableServiceLinks", false},
      {"nodeSelector", settings.node_selector},
  };
  // An overlay's upper layer cannot lie on the container's own overlay.
  for (const auto& [name, path] : {std::pair{"home", kPodHome}, std::pair{"tmp", "/tmp"}}) {
    spec["volumes"].push_back({{"name", name}, {"emptyDir", Json::object()}});
    container["volumeMounts"].push_back({{"name", name}, {"mountPath", path}});
  }
  spec["containers"].push_back(std::move(container));
  spec["nodeSelector"].emplace("kubernetes.io/os", "linux");
  spec["nodeSelector"].emplace("kubernetes.io/arch", kArchitecture);
  if (request.user_namespace) spec["hostUsers"] = false;
  if (!settings.runtime_class.empty()) spec["runtimeClassName"] = settings.runtime_class;
  if (!settings.pull_secret.empty()) spec["imagePullSecrets"][0]["name"] = settings.pull_secret;
  return spec;
}

}  // namespace

Json job_manifest(const JobRequest& request, const PodSettings& settings) {
  const uint64_t keep_seconds = std::min<uint64_t>((settings.keep_ms + 999) / 1000, INT32_MAX);
  const Json labels = {{"app.kubernetes.io/managed-by", "jail"},
                       {"app.kubernetes.io/instance", request.session}};
  Json job = {{"apiVersion", "batch/v1"}, {"kind", "Job"}};
  job["metadata"] = {{"name", request.name}, {"labels", labels}};
  Json& spec = job["spec"];
  spec["backoffLimit"] = 0;
  // An ended Job stays for a while, because it tells why the run was lost.
  spec["ttlSecondsAfterFinished"] = std::max<uint64_t>(keep_seconds, 600);
  // An evicted pod is deleted. This rule leaves the reason in the Job.
  Json& rule = spec["podFailurePolicy"]["rules"][0];
  rule["action"] = "FailJob";
  rule["onPodConditions"][0] = {{"type", "DisruptionTarget"}, {"status", "True"}};
  // An autoscaler that moved the pod would end the run.
  spec["template"]["metadata"] = {{"labels", labels},
                                  {"annotations",
                                   {{"cluster-autoscaler.kubernetes.io/safe-to-evict", "false"},
                                    {"karpenter.sh/do-not-disrupt", "true"}}}};
  spec["template"]["spec"] = pod_spec(request, settings, keep_seconds);
  return job;
}

}  // namespace jail::remote::kubernetes
