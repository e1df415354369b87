#include "features/changes/operations/session_hold.h"

#include <poll.h>
#include <sys/socket.h>

#include <nlohmann/json.hpp>

namespace jail::changes {

SessionHold::SessionHold(supervisor::Client& client, Copy copy) {
  client.call("hold", {{"files_only", copy == Copy::files}}, std::nullopt);
  connection_ = client.release().first;
}

SessionHold::~SessionHold() {
  // The supervisor closes its end once the session runs again.
  ::shutdown(connection_.get(), SHUT_WR);
  pollfd closed{.fd = connection_.get(), .events = POLLIN};
  ::poll(&closed, 1, std::chrono::milliseconds(supervisor::Client::kDefaultTimeout).count());
}

}  // namespace jail::changes
