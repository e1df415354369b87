// Makes a run's Job and waits until its pod runs, on your machine. What the cluster answers is not
// trusted.
#pragma once

#include "features/remote/kubernetes/kubectl.h"
#include "plan/plan.h"

namespace jail::remote::kubernetes {

struct StartedJob {
  std::string name;
  std::string pod;
  std::string memory_limit;  ///< As the cluster has set it; empty for none.
};

/// Throws sys::Error with the reason if no pod runs in time. Neither that nor a signal that ends
/// jail leaves a Job behind.
StartedJob start_job(const Kubectl& kubectl, const plan::PartialPlan& plan);

/// Deletes its pod too, without waiting for that.
void delete_job(const Kubectl& kubectl, const std::string& name);

}  // namespace jail::remote::kubernetes
