#include "features/approvals/operations/allow.h"

#include <nlohmann/json.hpp>

#include "features/approvals/operations/grants.h"
#include "features/approvals/operations/saved_grants.h"
#include "features/credentials/key_rules.h"
#include "net/ports.h"
#include "plan/inside.h"
#include "plan/plan.h"
#include "policy/entries.h"
#include "supervisor/session/client.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::approvals {
namespace {

/// The parameter of the control socket's `allow`, which for a path is also the key in a profile.
std::string name_of_kind(AllowRequest::Kind kind) {
  constexpr const char* kNames[] = {"host", "read", "write", "key"};
  return kNames[static_cast<size_t>(kind)];
}

policy::Item item_for(const host::User& user, const AllowRequest& request) {
  if (request.kind == AllowRequest::Kind::host) {
    policy::Item item = policy::option_item("network.allow", "jail allow", request.subject);
    item.value.text = policy::host_pattern(item.value).str();
    if (request.server.empty()) return item;
    return policy::option_item("mcp.allow", "jail allow", request.server + "=" + item.value.text);
  }
  if (!request.server.empty())
    throw sys::Error("--server takes a host",
                     "to grant a server anything else, give it a profile with the key mcp.profile");
  if (request.kind == AllowRequest::Kind::key) {
    policy::Item item =
        policy::option_item(credentials::kAcceptKeys, "jail allow", request.subject);
    item.value.text = credentials::parse_fingerprint(item.value);
    return item;
  }
  if (request.kind == AllowRequest::Kind::shown_key)
    return policy::option_item("masks.show", "jail allow", request.subject);
  const std::string path = user.expand(request.subject, host::current_directory());
  return policy::option_item("filesystem." + name_of_kind(request.kind), "jail allow",
                             sys::normalize(path));
}

/// Throws what a run with that grant would.
void try_out(const std::string& project, const policy::Item& item) {
  plan::make_plan(plan::Request{.project = project, .options = {item}, .argv = {"true"}});
}

std::string latest_live(const host::User& user, const std::string& project) {
  std::string id;
  for (const auto& record : supervisor::Registry(user).list()) {
    if (record.project == project && record.state == supervisor::Record::State::live)
      id = record.id;
  }
  return id;
}

}  // namespace

AllowResult allow_access(const AllowRequest& request) {
  using Action = AllowRequest::Action;
  if (request.subject.empty()) throw sys::Error("name a host or a path");
  const host::User user = host::User::current();
  const policy::Item item = item_for(user, request);
  if (plan::is_inside()) {
    throw sys::Error("nothing can be granted from inside a jail",
                     "ask the user to run this in a terminal outside");
  }
  const std::string& subject = item.value.text;
  const auto grant_to = [&](const std::string& word) {
    const supervisor::Registry registry(user);
    const supervisor::Found found = registry.find(word);
    supervisor::Client client(registry, found);
    if (request.server.empty()) {
      client.call("allow", {{name_of_kind(request.kind), subject}});
    } else {
      client.call("allow_server", {{"server", request.server}, {"host", request.subject}});
    }
    return AllowResult{subject, found.id};
  };
  // A running session keeps its masked copies, so such a grant is always saved.
  const bool shows_key = request.kind == AllowRequest::Kind::shown_key;
  if (request.session && request.action == Action::grant && !shows_key)
    return grant_to(*request.session);

  const auto around = host::find_project(user, request.project);
  const std::string project = request.session
                                  ? supervisor::Registry(user).find(*request.session).project
                              : around ? around->root.real
                                       : "";
  if (request.action == Action::revoke) {
    const bool was_host_port = forget_grant(user, project, net::as_host_port(item));
    if (forget_grant(user, project, item) || was_host_port) return {subject};
    throw sys::Error(sys::format("{} is not saved for this project", subject), "see: jail explain");
  }
  const std::string id = latest_live(user, project);
  if (request.action == Action::grant && !shows_key) {
    if (!id.empty()) return grant_to(id);
    throw sys::Error("no session of this project is running",
                     "name one with --session, or allow it for later runs with --save");
  }
  try_out(project, net::as_host_port(item));
  save_grant(user, project, net::as_host_port(item));
  if (shows_key && !id.empty())
    return {.subject = subject, .refusal = sys::Error("the key is shown from the next run on")};
  try {
    return id.empty() ? AllowResult{subject} : grant_to(request.session.value_or(id));
  } catch (const sys::Error& error) {
    return {.subject = subject, .refusal = error};
  }
}

}  // namespace jail::approvals
