// Lists and answers the questions of all of the user's sessions, through their control sockets. It
// runs outside a jail. The supervisors are trusted, but a jailed command chose much of what they
// quote.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "host/user.h"

namespace jail::approvals {

/// An array of what describe_question() gives. A session that is suspended or does not answer is
/// left out.
nlohmann::ordered_json list_questions(const host::User& user);

/// Throws sys::Error if that question does not wait, or cannot be answered so.
void answer_question(const host::User& user, const std::string& id, bool yes, bool always);

}  // namespace jail::approvals
