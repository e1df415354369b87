#include "features/remote/kubernetes/job_transport.h"

#include <nlohmann/json.hpp>

#include "features/remote/kubernetes/job_start.h"
#include "features/remote/kubernetes/manifest.h"
#include "features/remote/kubernetes/pod_status.h"
#include "sys/append.h"
#include "sys/format.h"
#include "terminal/messages.h"

namespace jail::remote::kubernetes {
namespace {

constexpr int kPodRecordVersion = 1;

constexpr const char* kFindOomKills = R"(cd /sys/fs/cgroup
cat memory.events memory/memory.oom_control | while read -r name count; do
  [ "$name" != oom_kill ] || [ "$count" = 0 ] || echo killed
done)";

/// A namespace's name is a label of RFC 1123.
void check_namespace(const std::string& address) {
  const auto is_allowed = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '-';
  };
  if (address.empty() || address.size() > 63 || address.starts_with('-') ||
      address.ends_with('-') || !std::ranges::all_of(address, is_allowed)) {
    throw sys::Error(sys::format("\"k8s://{}\" names no namespace", address),
                     "write k8s://NAMESPACE; the cluster is that of kubectl's current context");
  }
}

class Pod final : public Place {
 public:
  Pod(Kubectl kubectl, StartedJob job) : kubectl_(std::move(kubectl)), job_(std::move(job)) {}

  sys::Strings command(const sys::Strings& argv, bool /*may_prompt*/) const override {
    return kubectl_.command(exec_arguments(argv));
  }

  std::string record() const override {
    return host::Json{{"version", kPodRecordVersion},
                      {"kubeconfig", kubectl_.target().kubeconfig},
                      {"context", kubectl_.target().context},
                      {"job", job_.name},
                      {"pod", job_.pod},
                      {"memory_limit", job_.memory_limit}}
        .dump();
  }

  std::optional<sys::Error> why_lost() override {
    try {
      const host::Json pod = kubectl_.get("pods", job_.pod);
      if (!pod.is_null()) return why_ended(pod);
      return why_gone(job_.pod, kubectl_.get("jobs", job_.name));
    } catch (const sys::Error&) {
      return {};  // The pod may be running where kubectl cannot reach it now.
    }
  }

  std::string advice() const override {
    return "a profile describes the pod with kubernetes.image, kubernetes.seccomp_profile and "
           "kubernetes.apparmor_profile";
  }

  void release() override {
    if (!job_.memory_limit.empty() && has_lost_a_process())
      terminal::print_notice(out_of_memory(job_.pod, job_.memory_limit));
    delete_job(kubectl_, job_.name);
  }

 private:
  /// True if the kernel has killed a process for lack of memory. With cgroup v1 or
  /// singleProcessOOMKill, the pod then runs on, and its status does not show it.
  bool has_lost_a_process() const {
    try {
      return kubectl_.run("read the pod's cgroup", exec_arguments({"sh", "-c", kFindOomKills}))
                 .find("killed") != std::string::npos;
    } catch (const sys::Error&) {
      return false;
    }
  }

  sys::Strings exec_arguments(const sys::Strings& argv) const {
    sys::Strings words = {"exec", "--stdin", "--container", kContainer, "pod/" + job_.pod, "--"};
    sys::append(words, argv);
    return words;
  }

  Kubectl kubectl_;
  StartedJob job_;
};

std::unique_ptr<Place> prepare_pod(const plan::PartialPlan& plan, const std::string& address) {
  if (plan.settings<PodSettings>().image.empty()) {
    throw sys::Error(
        "--on k8s:// needs an image for the pod",
        "set kubernetes.image in a profile, to one that has sh, rsync and the command");
  }
  Kubectl kubectl = Kubectl::current(plan.paths, address);
  StartedJob job = start_job(kubectl, plan);
  return std::make_unique<Pod>(std::move(kubectl), std::move(job));
}

std::unique_ptr<Place> reopen_pod(const host::HostPaths& paths, const std::string& address,
                                  const std::string& text) {
  const host::Json record = host::parse_loose_json(text);
  if (member_at(record, "/version") != kPodRecordVersion)
    throw sys::Error("the record of this run's pod is damaged, or a newer jail wrote it");
  Kubectl kubectl(paths, {text_at(record, "/kubeconfig"), text_at(record, "/context"), address});
  return std::make_unique<Pod>(std::move(kubectl),
                               StartedJob{text_at(record, "/job"), text_at(record, "/pod"),
                                          text_at(record, "/memory_limit")});
}

}  // namespace

const Transport kJobs{
    .scheme = "k8s",
    .form = "k8s://NAMESPACE",
    .check = check_namespace,
    .prepare = prepare_pod,
    .reopen = reopen_pod,
    .keys = pod_keys,
};

}  // namespace jail::remote::kubernetes
