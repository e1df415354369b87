#include "features/sessions/operations/publish.h"

#include <nlohmann/json.hpp>

#include "supervisor/session/client.h"

namespace jail::sessions {

void publish_session_port(const host::User& user, const PublishRequest& request) {
  const supervisor::Registry registry(user);
  supervisor::Client client(registry, registry.find(request.session));
  const auto [outer, inner] = request.port;
  request.remove ? client.call("unpublish", {{"host_port", outer}})
                 : client.call("publish", {{"port", inner}, {"host_port", outer}});
}

}  // namespace jail::sessions
