// Writes the Job of a run, on your machine. The Job holds only the pod's settings and the run's id:
// the command, the project and the secrets reach the pod later, through `kubectl exec`.
#pragma once

#include "features/remote/kubernetes/pod_settings.h"
#include "host/document.h"

namespace jail::remote::kubernetes {

constexpr const char* kContainer = "jail";

struct JobRequest {
  std::string name;
  std::string session;
  /// The jail in the pod makes namespaces, which a runtime's default confinement forbids.
  bool makes_namespaces = true;
  /// The pod itself gets a user namespace.
  bool user_namespace = true;
};

host::Json job_manifest(const JobRequest& request, const PodSettings& settings);

}  // namespace jail::remote::kubernetes
