#include "features/sessions/operations/list_sessions.h"

#include <chrono>

namespace jail::sessions {
namespace {

ListedSession look_at_session(const supervisor::Registry& registry,
                              const supervisor::Record& record) {
  using RecordState = supervisor::Record::State;
  constexpr std::chrono::seconds kTimeout{5};
  if (record.state != RecordState::live)
    return {record, record.state == RecordState::dead ? "dead" : "ended"};
  ListedSession listed{.record = record,
                       .socket = registry.path(record.id + supervisor::kSocketSuffix)};
  try {
    listed.status.emplace(supervisor::Client(registry, record).call("status", {}, kTimeout));
    listed.state = listed.status->value("state", "");
  } catch (const sys::Error& error) {
    listed.state = error.code() == supervisor::Client::kSuspended ? "suspended"
                   : error.code() == supervisor::Client::kEnded   ? "stopping"
                                                                  : "unresponsive";
  }
  return listed;
}

}  // namespace

std::vector<ListedSession> list_sessions(const host::User& user, bool all) {
  const supervisor::Registry registry(user);
  std::vector<ListedSession> sessions;
  for (const auto& record : registry.list()) {
    if (all || record.state != supervisor::Record::State::ended)
      sessions.push_back(look_at_session(registry, record));
  }
  return sessions;
}

std::vector<Server> servers_in(const supervisor::Json& status) {
  std::vector<Server> servers;
  for (const auto& port : status.value("listening", supervisor::Json::array())) {
    Server& server = servers.emplace_back(Server{port.get<uint16_t>()});
    for (const auto& published : status.at("ports")) {
      if (published.at("port") == port) server.host_port = published.at("host_port");
    }
  }
  return servers;
}

std::vector<ListedSession> live_sessions_of(const host::User& user, const std::string& project) {
  std::vector<ListedSession> sessions;

  const supervisor::Registry registry(user);
  for (const auto& record : registry.list()) {
    if (record.project == project && record.state == supervisor::Record::State::live)
      sessions.push_back(look_at_session(registry, record));
  }
  return sessions;
}

}  // namespace jail::sessions
