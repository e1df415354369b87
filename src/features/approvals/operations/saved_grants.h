// Stores the grants that the user has saved for a project. `jail allow` and the supervisor read and
// write them. No jailed command can reach the file, so it is trusted.
#pragma once

#include <vector>

#include "host/user.h"
#include "policy/keys.h"

namespace jail::approvals {

/// What `jail allow --save` and the answer "always" have granted in a project. They are stored as a
/// profile in the state folder.
std::vector<policy::Item> saved_grants(const host::User& user, const std::string& project);

/// `item` is one entry of a list. Throws if `project` is empty.
void save_grant(const host::User& user, const std::string& project, const policy::Item& item);
/// False if it was not saved.
bool forget_grant(const host::User& user, const std::string& project, const policy::Item& item);

}  // namespace jail::approvals
