#include "features/sessions/operations/publish.h"

#include <algorithm>

#include "features/sessions/operations/list_sessions.h"
#include "host/project.h"

namespace jail::sessions {
namespace {

bool has_port(const supervisor::Json& status, const PublishRequest& request) {
  if (!request.remove)
    return std::ranges::count(servers_in(status), request.port.jail_port, &Server::port) > 0;
  const supervisor::Json& ports = status.at("ports");
  return std::any_of(ports.begin(), ports.end(), [&](const supervisor::Json& published) {
    return published.at("host_port") == request.port.host_port;
  });
}

supervisor::Found session_for(const host::User& user, const supervisor::Registry& registry,
                              const PublishRequest& request) {
  if (request.session) return registry.find(*request.session);
  const auto around = host::find_project(user, request.project);
  const std::string project = around ? around->root.real : "";
  std::string id;
  for (const ListedSession& session : live_sessions_of(user, project)) {
    if (session.status && has_port(*session.status, request)) id = session.record.id;
  }
  return id.empty() ? registry.latest(project) : registry.find(id);
}

}  // namespace

void publish_session_port(const host::User& user, const PublishRequest& request) {
  const supervisor::Registry registry(user);
  supervisor::Client client(registry, session_for(user, registry, request));
  const auto [outer, inner] = request.port;
  request.remove ? client.call("unpublish", {{"host_port", outer}})
                 : client.call("publish", {{"port", inner}, {"host_port", outer}});
}

}  // namespace jail::sessions
