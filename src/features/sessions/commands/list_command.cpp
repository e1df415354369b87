// `jail sessions`, which runs in the user's terminal. The records and the supervisors' answers are
// trusted, but refused targets in them were chosen by a jailed command.

#include "cli/output.h"
#include "cli/parser.h"
#include "features/sessions/commands/commands.h"
#include "features/sessions/operations/list_sessions.h"
#include "plan/redactor.h"
#include "supervisor/session/call.h"
#include "sys/command_line.h"
#include "sys/format.h"
#include "terminal/messages.h"

namespace jail::sessions {
namespace {

constexpr size_t kMaxCommandSize = 40;

cli::Json describe(const ListedSession& session) {
  cli::Json entry = session.status ? *session.status : supervisor::describe_record(session.record);
  entry["state"] = session.state;
  if (!session.socket.empty()) entry["socket"] = session.socket;
  return entry;
}

std::string age_of(const supervisor::Record& record) {
  const int64_t seconds =
      std::max<int64_t>(supervisor::Record::now() - record.started, 0) / 1'000'000;
  for (const auto& [unit, length] : {std::pair('d', 86400), {'h', 3600}, {'m', 60}}) {
    if (seconds >= 2 * length) return sys::format("{}{}", seconds / length, unit);
  }
  return sys::format("{}s", seconds);
}

sys::Strings row_of(const host::User& user, const supervisor::Record& record, cli::Json& entry) {
  std::string command = sys::command_line(plan::Redactor::standard().command(record.argv));
  if (command.size() > kMaxCommandSize)
    command = terminal::first_bytes(command, kMaxCommandSize - 3) + "...";
  std::string state = entry["state"];
  if (entry.value("questions", 0) > 0 && state == "running") state = "asking";
  if (record.status) state += sys::format(" ({})", entry["exit_code"].get<int>());
  sys::Strings ports;
  for (const cli::Json& port : entry["ports"]) {
    const int outer = port["host_port"];
    const int inner = port["port"];
    ports.push_back(outer == inner ? std::to_string(inner) : sys::format("{}:{}", outer, inner));
  }
  // In brackets, because the user's machine does not reach them.
  constexpr size_t kMaxListed = 8;
  for (const Server& server : servers_in(entry)) {
    if (server.host_port == 0 && ports.size() < kMaxListed)
      ports.push_back(sys::format("({})", server.port));
  }
  const bool answered = entry.contains("memory");
  constexpr uint64_t kMega = 1 << 20;
  return {
      record.id,
      record.name.empty() ? "-" : record.name,
      state,
      age_of(record),
      answered ? sys::format("{}M", (entry["memory"].get<uint64_t>() + kMega - 1) / kMega) : "-",
      ports.empty() ? "-" : sys::join(ports, ","),
      answered ? std::to_string(entry["refusals"].size()) : "-",
      record.project.empty() ? "-" : user.show(record.project),
      command};
}

}  // namespace

int sessions_command(const cli::Call& call) {
  bool all = false;
  bool json = false;
  cli::Parser parser(
      "sessions [--all] [--json]", "Lists your sessions, in every project.",
      "A port in brackets has a server inside, and is not published: see jail publish.\n");
  parser.flag("-a,--all", "Also those that have ended", all);
  parser.flag("--json", "Print JSON", json);
  parser.parse(call.words, 0);

  const host::User user = host::User::current();
  cli::Json listed = cli::Json::array();
  std::vector<sys::Strings> rows = {
      {"ID", "NAME", "STATE", "AGE", "MEMORY", "PORTS", "REFUSALS", "PROJECT", "COMMAND"}};
  for (const auto& session : list_sessions(user, all)) {
    cli::Json entry = describe(session);
    listed.push_back(entry);
    rows.push_back(row_of(user, session.record, entry));
  }
  json ? cli::print_json(listed) : cli::print(listed.empty() ? "" : cli::table(rows));
  return 0;
}

}  // namespace jail::sessions
