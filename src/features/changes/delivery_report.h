// Tells the user how a draft was merged, or why it was not. `jail apply` and the supervisor call
// it. A jailed command chose the paths and the names of branches, so they are not trusted.
#pragma once

#include <string>

#include "features/changes/draft/deliver.h"
#include "host/project.h"
#include "host/user.h"

namespace jail::changes {

void report_delivery(const host::User& user, const host::Project& project, const std::string& draft,
                     const draft::Delivery& delivery);

}  // namespace jail::changes
