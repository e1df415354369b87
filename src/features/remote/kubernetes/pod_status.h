// Turns the status of a Job, its pod and their events into messages, on your machine. It makes no
// system calls. The objects are not trusted: any member may be missing or have another type.
#pragma once

#include <optional>

#include "host/document.h"
#include "sys/error.h"

namespace jail::remote::kubernetes {

/// Why a pod is not running.
struct Obstacle {
  enum class Kind {
    passing,  ///< It may go away, so jail waits.
    lasting,
    no_user_namespace,  ///< It lasts as long as the pod asks for one.
  };

  Kind kind;
  sys::Error error;
};

/// `lack` says which part of the cluster has no user namespaces.
sys::Error needs_user_namespace(const std::string& lack);

/// `events` are those of a Job that has no pod.
std::optional<Obstacle> why_no_pod(const host::Json& events);
/// `events` are the pod's, and may be null.
std::optional<Obstacle> why_not_running(const host::Json& pod, const host::Json& events);

std::string memory_limit_of(const host::Json& pod);
sys::Error out_of_memory(const std::string& pod_name, const std::string& limit);

/// Nothing, unless the pod has ended or is being deleted.
std::optional<sys::Error> why_ended(const host::Json& pod);
/// For a pod that no longer exists. `job` is null if that is gone too.
sys::Error why_gone(const std::string& pod_name, const host::Json& job);

}  // namespace jail::remote::kubernetes
