#include "features/remote/kubernetes/job_transport.h"

#include <nlohmann/json.hpp>

#include "features/remote/kubernetes/job_start.h"
#include "features/remote/kubernetes/manifest.h"
#include "features/remote/kubernetes/pod_status.h"
#include "sys/append.h"
#include "sys/format.h"

namespace jail::remote::kubernetes {
namespace {

constexpr int kPodRecordVersion = 1;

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
  Pod(Kubectl kubectl, StartedJob names) : kubectl_(std::move(kubectl)), names_(std::move(names)) {}

  sys::Strings command(const sys::Strings& argv, bool /*may_prompt*/) const override {
    sys::Strings words = {"exec", "--stdin", "--container", kContainer, "pod/" + names_.pod, "--"};
    sys::append(words, argv);
    return kubectl_.command(words);
  }

  std::string record() const override {
    return host::Json{{"version", kPodRecordVersion},
                      {"kubeconfig", kubectl_.target().kubeconfig},
                      {"context", kubectl_.target().context},
                      {"job", names_.job},
                      {"pod", names_.pod}}
        .dump();
  }

  std::optional<sys::Error> why_lost(const std::string& /*errors*/) override {
    try {
      const host::Json pod = kubectl_.get("pods", names_.pod);
      if (!pod.is_null()) return why_ended(pod);
      return why_gone(names_.pod, kubectl_.get("jobs", names_.job));
    } catch (const sys::Error&) {
      return {};  // The pod may be running where kubectl cannot reach it now.
    }
  }

  std::string advice() const override { return "the pod's programs are those of kubernetes.image"; }

  void release() override { delete_job(kubectl_, names_.job); }

 private:
  Kubectl kubectl_;
  StartedJob names_;
};

std::unique_ptr<Place> prepare_pod(const plan::PartialPlan& plan, const std::string& address) {
  if (plan.settings<PodSettings>().image.empty()) {
    throw sys::Error(
        "--on k8s:// needs an image for the pod",
        "set kubernetes.image in a profile, to one that has sh, rsync and the command");
  }
  Kubectl kubectl = Kubectl::current(plan.paths, address);
  StartedJob names = start_job(kubectl, plan);
  return std::make_unique<Pod>(std::move(kubectl), std::move(names));
}

std::unique_ptr<Place> reopen_pod(const host::HostPaths& paths, const std::string& address,
                                  const std::string& text) {
  const host::Json record = host::parse_loose_json(text);
  if (member_at(record, "/version") != kPodRecordVersion)
    throw sys::Error("the record of this run's pod is damaged, or a newer jail wrote it");
  Kubectl kubectl(paths, {text_at(record, "/kubeconfig"), text_at(record, "/context"), address});
  return std::make_unique<Pod>(std::move(kubectl),
                               StartedJob{text_at(record, "/job"), text_at(record, "/pod")});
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
