#include "features/tool_server/jails.h"

#include <sys/socket.h>

#include <algorithm>

#include "cli/target.h"
#include "features/tool_server/arguments.h"
#include "supervisor/start_detached.h"
#include "sys/format.h"
#include "sys/hash.h"
#include "sys/process.h"
#include "terminal/messages.h"

namespace jail::tool_server {
namespace {

constexpr const char* kMainJail = "main";
/// Each fork has the profile's limits for itself, and each copy takes space on the host's disk.
constexpr ptrdiff_t kMaxRunningForks = 8;
constexpr size_t kMaxCopies = 64;
constexpr std::chrono::milliseconds kCopyLook{10};

std::string or_main(const std::string& name) { return name.empty() ? kMainJail : name; }

/// The random part keeps the name apart from the user's own, so that the client can neither take
/// one of those nor find out that it is taken.
std::string name_on_host(const std::string& name) {
  return sys::format("mcp-{}-{}", name, sys::random_hex(4));
}

sys::Error jail_has_ended(const std::string& name) {
  return sys::Error(sys::format("the jail {} has ended", in_quotes(name)),
                    name == kMainJail ? "only the user can start this server again" : "");
}

}  // namespace

Jails::~Jails() {
  tasks_.reset();
  for (auto& [name, owned] : jails_) owned.lifeline.reset();
  for (auto& [name, owned] : jails_) {
    try {
      cli::Target(owned.record.id, "").conclude();
    } catch (const sys::Error& error) {
      terminal::print_notice(error);
    }
  }
}

void Jails::warm_up() {
  if (!std::exchange(is_warming_, true)) tasks_->spawn(run_main());
}

sys::Task<> Jails::run_main() {
  try {
    auto [ours, theirs] = sys::make_socket_pair(SOCK_STREAM);
    StartOrder order{terms_.request, std::move(theirs)};
    std::string status;
    auto start = run_in_worker(loop_, std::move(order), status);
    const Json started = co_await start;
    adopt(kMainJail, started, std::move(ours));
  } catch (const sys::Error& error) {
    start_failure_ = error;
  }
  started_.set();
  if (start_failure_) co_return;
  co_await supervisor::await_lifeline_closed(loop_, find(kMainJail).lifeline.get());
  for (auto& [name, owned] : jails_) owned.lifeline.reset();
}

void Jails::adopt(const std::string& name, const Json& started, sys::Fd lifeline) {
  if (!registry_) registry_.emplace(host::User::current());
  std::optional<supervisor::Found> record = registry_->by_id(started["id"]);
  if (!record) throw jail_has_ended(name);
  if (name != kMainJail && !find(kMainJail).lifeline) throw jail_has_ended(kMainJail);
  jails_[name] = {std::move(*record), std::move(lifeline)};
}

Jails::Owned& Jails::find(const std::string& name) {
  if (const auto found = jails_.find(or_main(name)); found != jails_.end()) return found->second;
  sys::Strings names;
  for (const auto& [known, owned] : jails_) names.push_back(known);
  throw sys::Error("this server has no jail " + in_quotes(name),
                   "it has: " + sys::join(names, ", "));
}

sys::Task<> Jails::await_usable(std::string name) {
  warm_up();
  co_await started_.wait();
  if (start_failure_) throw sys::Error(*start_failure_);
  while (being_copied_ == or_main(name)) co_await sys::sleep(loop_, kCopyLook);
}

sys::Task<sessions::Entrance> Jails::enter(std::string name, sys::Strings argv) {
  co_await await_usable(name);
  const Owned& owned = find(name);
  try {
    if (owned.lifeline) {
      co_return sessions::enter_session(supervisor::Client(*registry_, owned.record), argv,
                                        supervisor::Client::kDefaultTimeout);
    }
  } catch (const sys::Error& error) {
    if (error.code() != supervisor::Client::kEnded) throw;
  }
  throw jail_has_ended(or_main(name));
}

sys::Task<Json> Jails::list_changes(std::string name, ChangesOrder order, std::string& status) {
  co_await await_usable(name);
  if (terms_.project.empty()) throw sys::Error("this server runs outside any project");
  const supervisor::Record& record = find(name).record;
  order.project = terms_.project;
  order.source = record.id;
  auto work = run_in_worker(loop_, std::move(order), status);
  Json report = co_await work;
  report["session"] = record.label();
  co_return report;
}

sys::Task<> Jails::mark_as_being_copied(std::string name, sys::Fd until_closed) {
  being_copied_ = name;
  co_await supervisor::await_lifeline_closed(loop_, until_closed.get());
  being_copied_.reset();
}

sys::Task<sys::Fd> Jails::begin_copy(std::string source, std::string name) {
  const auto is_allowed = [](unsigned char c) { return std::isalnum(c) || c == '-' || c == '_'; };
  if (name.empty() || !std::ranges::all_of(name, is_allowed))
    throw sys::Error("a name has only letters, digits, dashes and underscores");
  co_await await_usable(source);
  while (being_copied_) co_await sys::sleep(loop_, kCopyLook);
  if (!find(kMainJail).lifeline) throw jail_has_ended(kMainJail);
  if (terms_.project.empty()) throw sys::Error("this server runs outside any project");
  // A fork's draft would be writable.
  if (terms_.project_mode == policy::ProjectMode::read)
    throw sys::Error("the project is read-only, so it has no snapshots or forks");
  if (jails_.contains(name) || snapshots_.contains(name))
    throw sys::Error("you have used the name " + in_quotes(name) + " already");
  if (copies_ >= kMaxCopies)
    throw sys::Error(sys::format("a server makes at most {} snapshots and forks", kMaxCopies));
  auto [watched, held] = sys::make_socket_pair(SOCK_STREAM);
  tasks_->spawn(mark_as_being_copied(or_main(source), std::move(watched)));
  co_return std::move(held);
}

sys::Task<Json> Jails::snapshot(std::string source, std::string name, std::string& status) {
  const sys::Fd mark = co_await begin_copy(source, name);
  const std::string stored = name_on_host(name);
  SnapshotOrder order{terms_.project, find(source).record.id, stored};
  ++copies_;
  auto work = run_in_worker(loop_, std::move(order), status, mark.get());
  Json result = co_await work;
  snapshots_[name] = stored;
  result["snapshot"] = name;
  result["stored_as"] = stored;
  co_return result;
}

sys::Task<Json> Jails::fork(std::string source, std::string name, std::string& status) {
  const sys::Fd mark = co_await begin_copy(source, name);
  const auto is_running = [](const auto& entry) { return bool(entry.second.lifeline); };
  if (std::ranges::count_if(jails_, is_running) > kMaxRunningForks)
    throw sys::Error(sys::format("{} forks are running already", kMaxRunningForks), "stop one");
  auto [ours, theirs] = sys::make_socket_pair(SOCK_STREAM);
  ForkOrder order;
  order.project = terms_.project;
  order.source = snapshots_.contains(source) ? snapshots_[source] : find(source).record.id;
  order.additions.name = name_on_host(name);
  order.additions.verbosity = terms_.request.verbosity;
  // The source's other options are stored with it, but not the values of --env.
  std::ranges::copy_if(terms_.request.options, std::back_inserter(order.additions.options),
                       [](const policy::Item& item) { return item.key == "env.set"; });
  order.lifeline = std::move(theirs);
  ++copies_;
  auto work = run_in_worker(loop_, std::move(order), status, mark.get());
  const Json started = co_await work;
  adopt(name, started, std::move(ours));
  Json result = {{"jail", name}, {"session", find(name).record.label()}};
  co_return result;
}

void Jails::stop(const std::string& name) {
  if (or_main(name) == kMainJail) throw sys::Error("the main jail ends only with the server");
  find(name).lifeline.reset();
}

}  // namespace jail::tool_server
