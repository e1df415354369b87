// How a running session is doing. Its supervisor runs this. The targets of refusals were chosen by
// the jailed command and are not trusted.
#pragma once

#include <sys/types.h>
#include <optional>
#include <vector>

#include "features/services/services.h"
#include "features/sessions/operations/servers.h"
#include "net/refusals.h"
#include "supervisor/session/session.h"

namespace jail::sessions {

struct SessionStatus {
  struct Terminal {
    unsigned rows = 0;
    unsigned columns = 0;
    size_t viewers = 0;
  };

  supervisor::Record record;
  supervisor::Session::State state{};
  pid_t supervisor_pid = 0;
  uint64_t memory = 0;   ///< In bytes.
  size_t questions = 0;  ///< Those that wait for the user's answer.
  std::optional<Terminal> terminal;
  std::vector<policy::PublishedPort> ports;
  std::vector<Server> servers;
  std::vector<net::Refusal> refusals;
  std::vector<services::Services::Report> service_reports;
};

SessionStatus status_of(supervisor::Session& session);

}  // namespace jail::sessions
