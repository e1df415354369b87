#include "features/remote/kubernetes/job_start.h"

#include <poll.h>

#include <chrono>
#include <nlohmann/json.hpp>
#include <set>

#include "features/remote/kubernetes/manifest.h"
#include "features/remote/kubernetes/pod_status.h"
#include "plan/backend.h"
#include "policy/amounts.h"
#include "sys/format.h"
#include "sys/signals.h"
#include "terminal/messages.h"

namespace jail::remote::kubernetes {
namespace {

using host::Json;
using std::chrono::milliseconds;

struct Right {
  const char* verb;
  const char* group;
  const char* resource;
  const char* subresource = "";
};

constexpr Right kRights[] = {
    {"create", "batch", "jobs"}, {"get", "batch", "jobs"}, {"delete", "batch", "jobs"},
    {"get", "", "pods"},         {"list", "", "pods"},     {"create", "", "pods", "exec"},
    {"list", "", "events"},
};

/// Checks all the rights first, so that jail makes no Job that it could not use or delete.
void require_rights(const Kubectl& kubectl) {
  const std::string& space = kubectl.target().space;
  Json list = {{"apiVersion", "v1"}, {"kind", "List"}};
  for (const Right& right : kRights) {
    Json review = {{"apiVersion", "authorization.k8s.io/v1"}, {"kind", "SelfSubjectAccessReview"}};
    review["spec"]["resourceAttributes"] = {{"namespace", space},
                                            {"verb", right.verb},
                                            {"group", right.group},
                                            {"resource", right.resource},
                                            {"subresource", right.subresource}};
    list["items"].push_back(std::move(review));
  }
  sys::Strings missing;
  for (const Json& review : kubectl.create("reach the cluster", list)) {
    if (member_at(review, "/status/allowed") == true) continue;
    const Json& right = member_at(review, "/spec/resourceAttributes");
    const std::string part = text_at(right, "/subresource");
    missing.push_back(sys::format("{} {}{}", text_at(right, "/verb"), text_at(right, "/resource"),
                                  part.empty() ? "" : "/" + part));
  }
  if (missing.empty()) return;
  throw sys::Error(
      sys::format("in the namespace {}, you lack the right to: {}", space,
                  sys::join(missing, ", ")),
      "check the namespace and kubectl's context, or ask for a Role with these rights");
}

/// Blocks the signals that would end jail. A pending one takes effect when this is destroyed.
class HeldSignals {
 public:
  HeldSignals() {
    sigset_t held = sys::signal_set({});
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
      struct sigaction action {};
      ::sigaction(signal, nullptr, &action);
      if (action.sa_handler != SIG_IGN) sigaddset(&held, signal);
    }
    pthread_sigmask(SIG_SETMASK, nullptr, &before_);
    reader_.emplace(held);
  }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

  /// Throws if one of the signals arrives.
  void sleep(milliseconds time) const {
    pollfd signals{.fd = reader_->fd(), .events = POLLIN};
    if (::poll(&signals, 1, static_cast<int>(time.count())) > 0)
      throw sys::Error("jail was stopped before the pod ran", {}, EINTR);
  }

 private:
  sigset_t before_{};
  std::optional<sys::SignalReader> reader_;
};

/// The state of a Job: its pod if that runs, or else what keeps it from running.
struct Progress {
  std::optional<StartedJob> running;
  std::optional<Obstacle> obstacle;
};

/// The pod gets the project and the secrets, and its name goes on kubectl's command line. Any pod
/// may carry the Job's label, so this goes by the owner and the name too.
const Json& pod_of(const Json& job, const Json& pods) {
  static const Json none;
  for (const Json& pod : list_at(pods, "/items")) {
    if (text_at(pod, "/metadata/ownerReferences/0/uid") == text_at(job, "/metadata/uid") &&
        text_at(pod, "/metadata/name").starts_with(text_at(job, "/metadata/name") + "-"))
      return pod;
  }
  return none;
}

Progress look_at(const Kubectl& kubectl, const Json& job, bool with_events) {
  const std::string name = text_at(job, "/metadata/name");
  const Json pods = kubectl.get("pods", "--selector=job-name=" + name);
  const Json& pod = pod_of(job, pods);
  if (text_at(pod, "/status/phase") == "Running" && !why_ended(pod))
    return {.running = StartedJob{name, text_at(pod, "/metadata/name"), memory_limit_of(pod)}};
  Json events;
  if (with_events) {
    events = kubectl.get("events", "--field-selector=involvedObject.uid=" +
                                       text_at(pod.is_null() ? job : pod, "/metadata/uid"));
  }
  if (!pod.is_null()) return {.obstacle = why_not_running(pod, events)};
  if (with_events) {
    const Json now = kubectl.get("jobs", name);
    if (now.is_null() || !member_at(now, "/status/failed").is_null())
      return {.obstacle = Obstacle{Obstacle::Kind::lasting, why_gone("of " + name, now)}};
  }
  return {.obstacle = why_no_pod(events)};
}

/// Returns when the pod runs, or will not.
Progress wait_for_pod(const Kubectl& kubectl, const Json& job, const plan::PartialPlan& plan,
                      const HeldSignals& signals) {
  const milliseconds timeout(plan.settings<PodSettings>().start_timeout_ms);
  const auto began = std::chrono::steady_clock::now();
  std::set<std::string> told;
  for (;;) {
    const auto waited =
        std::chrono::duration_cast<milliseconds>(std::chrono::steady_clock::now() - began);
    const bool is_late = timeout.count() != 0 && waited >= timeout;
    // A hundred waiting runs must not keep this machine or the API server busy.
    signals.sleep(std::clamp(waited / 4, milliseconds(400), milliseconds(5000)));
    Progress progress;
    try {
      progress = look_at(kubectl, job, is_late || waited > milliseconds(2000));
    } catch (const sys::Error& error) {
      progress.obstacle = {Obstacle::Kind::passing, error};
    }
    const auto& obstacle = progress.obstacle;
    if (progress.running || (obstacle && obstacle->kind != Obstacle::Kind::passing))
      return progress;
    const std::string reason = obstacle ? obstacle->error.what() : "the cluster gives no reason";
    if (is_late) {
      throw sys::Error(sys::format("the pod did not start within {}; {}",
                                   policy::show_duration(timeout.count()), reason),
                       obstacle ? obstacle->error.fix() : "raise kubernetes.start_timeout");
    }
    // Each kind of reason is told once, since its details change with every try.
    if (obstacle && !plan.is_quiet() && told.insert(reason.substr(0, reason.find(':'))).second)
      terminal::print_notice(terminal::Tone::notice, "waiting, as " + reason);
  }
}

/// An API server drops the fields of a feature that is turned off.
void require_fields(const Json& job) {
  const Json& pod = member_at(job, "/spec/template/spec");
  if (member_at(pod, "/hostUsers") != false)
    throw needs_user_namespace("the API server drops hostUsers, as UserNamespacesSupport is off");
  if (text_at(pod, "/containers/0/securityContext/procMount") != "Unmasked")
    throw needs_user_namespace("the API server drops procMount, as ProcMountType is off");
}

/// Returns nothing if the node has no user namespaces, and the Job could run without one.
std::optional<StartedJob> try_job(const Kubectl& kubectl, const JobRequest& request,
                                  const plan::PartialPlan& plan) {
  const HeldSignals signals;
  try {
    const Json job =
        kubectl.create("create the Job", job_manifest(request, plan.settings<PodSettings>()))
            .front();
    if (text_at(job, "/metadata/name") != request.name)
      throw sys::Error("cannot create the Job: the cluster answers with another");
    if (request.makes_namespaces) require_fields(job);
    const Progress progress = wait_for_pod(kubectl, job, plan, signals);
    signals.sleep({});
    if (!progress.obstacle) return progress.running;
    if (progress.obstacle->kind != Obstacle::Kind::no_user_namespace || request.makes_namespaces ||
        !request.user_namespace)
      throw sys::Error(progress.obstacle->error);
  } catch (const sys::Error&) {
    try {
      delete_job(kubectl, request.name);
    } catch (const sys::Error& error) {
      terminal::print_notice(error);
    }
    throw;
  }
  delete_job(kubectl, request.name);
  return {};
}

}  // namespace

StartedJob start_job(const Kubectl& kubectl, const plan::PartialPlan& plan) {
  require_rights(kubectl);
  JobRequest request{.name = "jail-" + plan.session,
                     .session = plan.session,
                     .makes_namespaces = plan.backend->can().own_ids};
  if (const auto started = try_job(kubectl, request, plan)) return *started;
  // Nothing has run yet, so this repeats no work.
  if (!plan.is_quiet())
    terminal::print_notice(terminal::Tone::notice,
                           "the node has no user namespaces, so the pod gets none");
  request.name += "-2";
  request.user_namespace = false;
  return try_job(kubectl, request, plan).value();
}

void delete_job(const Kubectl& kubectl, const std::string& name) {
  // A user's kuberc can make kubectl ask before it deletes.
  kubectl.run(
      "delete the Job " + name,
      {"delete", "jobs", name, "--ignore-not-found", "--cascade=background", "--wait=false"},
      "y\n");
}

}  // namespace jail::remote::kubernetes
