#include "features/remote/kubernetes/pod_status.h"

#include <nlohmann/json.hpp>

#include "features/remote/kubernetes/kubectl.h"
#include "features/remote/kubernetes/manifest.h"
#include "sys/format.h"

namespace jail::remote::kubernetes {
namespace {

using host::Json;
using Kind = Obstacle::Kind;

constexpr const char* kUseLandlock =
    "or, with weaker isolation and no namespaces: jail --isolation landlock …";

bool mentions(const std::string& text, std::initializer_list<const char*> phrases) {
  const std::string lowered = sys::lower(text);
  return std::ranges::any_of(
      phrases, [&](const char* phrase) { return lowered.find(phrase) != std::string::npos; });
}

/// The last entry of the list at `pointer` whose member `key` is `value`, or null.
const Json& entry_with(const Json& object, const char* pointer, const char* key,
                       std::string_view value) {
  static const Json none;
  const Json* found = &none;
  for (const Json& entry : list_at(object, pointer)) {
    if (text_at(entry, key) == value) found = &entry;
  }
  return *found;
}

const Json& condition_of(const Json& object, std::string_view type) {
  return entry_with(object, "/status/conditions", "/type", type);
}

/// Admission may have added other containers.
const Json& container_status(const Json& pod) {
  return entry_with(pod, "/status/containerStatuses", "/name", kContainer);
}

std::string event_message(const Json& events, std::string_view reason) {
  return text_at(entry_with(events, "/items", "/reason", reason), "/message");
}

Obstacle obstacle(Kind kind, const std::string& what, std::string fix = {}) {
  return {kind, sys::Error(what, std::move(fix))};
}

std::optional<Obstacle> why_no_image(const Json& pod, const Json& events) {
  const Json& waiting = member_at(container_status(pod), "/state/waiting");
  const std::string reason = text_at(waiting, "/reason");
  if (!mentions(reason, {"image"})) return {};
  // Between two tries, an older kubelet says only that it is backing off.
  std::string message = text_at(waiting, "/message");
  for (const Json& event : list_at(events, "/items")) {
    if (const std::string text = text_at(event, "/message"); text.starts_with("Failed to pull"))
      message = text;
  }
  // Many pods at once run into the limits of a kubelet or a registry.
  const bool is_busy =
      mentions(message, {"qps exceeded", "toomanyrequests", "too many requests"}) ||
      (message.starts_with("Back-off") && message.ends_with('"'));
  return obstacle(is_busy ? Kind::passing : Kind::lasting,
                  "the node cannot pull the image: " + message,
                  "check kubernetes.image; a private registry needs kubernetes.pull_secret");
}

sys::Error evicted(const std::string& pod_name, const std::string& message) {
  return sys::Error(sys::format("the pod {} was evicted: {}", pod_name, message),
                    "run it again; if the pod or its node ran short, raise kubernetes.limits or "
                    "kubernetes.requests");
}

sys::Error expired(const std::string& pod_name) {
  return sys::Error(
      sys::format("the pod {} has ended, because its result was not fetched in time", pod_name),
      "raise kubernetes.keep for later runs");
}

}  // namespace

sys::Error needs_user_namespace(const std::string& lack) {
  return sys::Error(
      "jail cannot start in a pod that has no user namespace and no unmasked /proc: " + lack,
      sys::format(
          "these need Kubernetes 1.33, and nodes with Linux 6.3 and containerd 2 or CRI-O; {}",
          kUseLandlock));
}

std::optional<Obstacle> why_no_pod(const Json& events) {
  const std::string message = event_message(events, "FailedCreate");
  if (message.empty()) return {};
  if (mentions(message, {"violates podsecurity"})) {
    return obstacle(Kind::lasting, "the namespace's Pod Security level forbids the pod: " + message,
                    sys::format("use a namespace with the label "
                                "pod-security.kubernetes.io/enforce=privileged; {}",
                                kUseLandlock));
  }
  if (mentions(message, {"exceeded quota"})) {
    return obstacle(Kind::passing, "the namespace's quota is used up: " + message,
                    "lower kubernetes.requests, or raise kubernetes.start_timeout");
  }
  // A new namespace has no service account or quota status yet.
  const bool lasts = mentions(message, {"forbidden", "denied", "invalid"}) &&
                     !mentions(message, {"looking up service account", "status unknown"});
  return obstacle(
      lasts ? Kind::lasting : Kind::passing, "the cluster refuses the pod: " + message,
      mentions(message, {"must specify"}) ? "set kubernetes.requests and kubernetes.limits" : "");
}

std::optional<Obstacle> why_not_running(const Json& pod, const Json& events) {
  const Json& state = member_at(container_status(pod), "/state");
  const std::string sandbox = event_message(events, "FailedCreatePodSandBox");
  for (const auto& message :
       {sandbox, text_at(state, "/waiting/message"), text_at(state, "/terminated/message")}) {
    if (mentions(message, {"user namespace", "userns", "hostusers", "idmap"}))
      return Obstacle{Kind::no_user_namespace, needs_user_namespace(message)};
  }
  if (const auto ended = why_ended(pod)) return Obstacle{Kind::lasting, *ended};
  if (auto image = why_no_image(pod, events)) return image;
  if (text_at(state, "/waiting/reason").starts_with("CreateContainer")) {
    return obstacle(Kind::lasting, "the node cannot make the pod's container: " +
                                       text_at(state, "/waiting/message"));
  }
  if (const Json& scheduled = condition_of(pod, "PodScheduled");
      text_at(scheduled, "/status") == "False") {
    return obstacle(Kind::passing, "the pod is pending: " + text_at(scheduled, "/message"),
                    "check kubernetes.requests and kubernetes.node_selector, or raise "
                    "kubernetes.start_timeout");
  }
  if (!sandbox.empty()) return obstacle(Kind::passing, "the node cannot start the pod: " + sandbox);
  if (const std::string pulling = event_message(events, "Pulling");
      !pulling.empty() && event_message(events, "Pulled").empty())
    return obstacle(Kind::passing, "the node is busy: " + pulling,
                    "raise kubernetes.start_timeout");
  return {};
}

std::string memory_limit_of(const Json& pod) {
  return text_at(entry_with(pod, "/spec/containers", "/name", kContainer),
                 "/resources/limits/memory");
}

sys::Error out_of_memory(const std::string& pod_name, const std::string& limit) {
  return sys::Error(
      sys::format("the pod {} ran out of memory{}", pod_name,
                  limit.empty() ? "" : " at its limit of " + limit),
      sys::format("raise memory in kubernetes.{}", limit.empty() ? "requests" : "limits"));
}

std::optional<sys::Error> why_ended(const Json& pod) {
  const std::string name = text_at(pod, "/metadata/name");
  const Json& end = member_at(container_status(pod), "/state/terminated");
  if (text_at(pod, "/status/reason") == "Evicted")
    return evicted(name, text_at(pod, "/status/message"));
  if (const Json& target = condition_of(pod, "DisruptionTarget");
      text_at(target, "/status") == "True")
    return evicted(name, text_at(target, "/message"));
  if (text_at(end, "/reason") == "OOMKilled") return out_of_memory(name, memory_limit_of(pod));
  if (!member_at(pod, "/metadata/deletionTimestamp").is_null())
    return sys::Error(sys::format("the pod {} was deleted", name));
  if (end.is_null()) {
    if (text_at(pod, "/status/phase") != "Failed") return {};
    return sys::Error(
        sys::format("the pod {} has failed: {}", name, text_at(pod, "/status/message")));
  }
  const Json& status = member_at(end, "/exitCode");
  const std::string message = text_at(end, "/message");
  if (status == 0) return expired(name);
  if (status == 127 || mentions(message, {"executable file"}))
    return sys::Error("the image lacks sh or sleep", "name one that has both in kubernetes.image");
  return sys::Error(sys::format("the pod {} has ended with status {}: {}", name, status.dump(),
                                message.empty() ? text_at(end, "/reason") : message));
}

sys::Error why_gone(const std::string& pod_name, const Json& job) {
  if (job.is_null()) {
    return sys::Error(sys::format(
        "the pod {} and its Job are gone: they were deleted, or kubernetes.keep has passed",
        pod_name));
  }
  for (const Json& condition : list_at(job, "/status/conditions")) {
    if (text_at(condition, "/reason") == "PodFailurePolicy")
      return evicted(pod_name, "its node was drained or lost, or another pod took its place");
    if (text_at(condition, "/type") == "Complete") return expired(pod_name);
  }
  return sys::Error(sys::format("the pod {} was deleted", pod_name));
}

}  // namespace jail::remote::kubernetes
