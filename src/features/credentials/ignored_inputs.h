// Lists the user's files that have no say in where a secret goes, because a jailed command could
// have written them. The supervisor and `jail explain` run it. It reads those untrusted files only
// to learn whether anything is lost.
#pragma once

#include "plan/plan.h"
#include "sys/error.h"

namespace jail::credentials {

struct IgnoredInput {
  std::string what;  ///< Such as "the base URL in ~/.tool/settings.json".
  sys::Error why;
};

/// The certificate authorities, the base URLs and the logins.
std::vector<IgnoredInput> ignored_inputs(const plan::Plan& plan);

}  // namespace jail::credentials
