// The part of why.h that answers for a port on which a server listens in a jail. It runs in `jail
// why` outside a jail, and in the supervisor for a question from inside, whose port is untrusted.
#include "features/explain/why.h"
#include "features/sessions/operations/list_sessions.h"
#include "policy/org/ceiling.h"
#include "sys/format.h"

namespace jail::explain {
namespace {

std::string way_to_server(const plan::Plan& plan, const std::string& session,
                          const sessions::Server& server) {
  if (server.host_port != 0)
    return sys::format("it is published: on your machine, it is localhost:{}", server.host_port);
  const std::string ports = sessions::publishing(server.port);
  const std::string line =
      policy::ceiling_against(plan.policy, policy::option_item("network.publish", "", ports));
  if (!line.empty())
    return sys::format("your organisation's policy does not let a user publish it ({})", line);
  return sys::format("to reach it from your machine, run there: jail publish {} {}", session,
                     ports);
}

}  // namespace

std::optional<Answer> why_own_server(const supervisor::RunContext& context, uint16_t port) {
  for (const sessions::Server& server : sessions::servers_of(context)) {
    if (server.port != port) continue;
    Answer answer{.allowed = true, .reason = "a server of this jail listens there"};
    answer.advice.push_back(way_to_server(context.plan, context.plan.session, server));
    return answer;
  }
  return {};
}

std::optional<Answer> why_session_server(const plan::Plan& plan, uint16_t port) {
  std::optional<Answer> answer;
  if (plan.total.network.is_host_port({*policy::Host::parse("localhost"), port})) return answer;
  for (const auto& session : sessions::live_sessions_of(plan.user, plan.paths.project())) {
    if (!session.status) continue;
    const std::string& name = session.record.label();
    for (const sessions::Server& server : sessions::servers_in(*session.status)) {
      if (server.host_port == port) {
        answer.emplace(Answer{.allowed = true});
        answer->reason =
            sys::format("it is published, and leads to port {} in session {}", server.port, name);
        return answer;
      }
      if (server.port != port) continue;
      answer.emplace();
      answer->reason = sys::format(
          "a server listens there in session {}, which has a loopback of its own", name);
      answer->advice.push_back(way_to_server(plan, name, server));
    }
  }
  return answer;
}

}  // namespace jail::explain
