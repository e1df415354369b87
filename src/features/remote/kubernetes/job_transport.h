// --on k8s://NAMESPACE: makes a Job through the user's kubectl, waits for its pod, and reaches that
// with `kubectl exec`. It runs on your machine. What the cluster answers is not trusted.
#pragma once

#include "features/remote/transport.h"

namespace jail::remote::kubernetes {

extern const Transport kJobs;

}  // namespace jail::remote::kubernetes
