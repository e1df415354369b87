#include "features/remote/home/reconnect_command.h"

#include <fcntl.h>

#include <csignal>

#include "cli/run_options.h"
#include "features/remote/home/stand_in.h"
#include "plan/saved_request.h"
#include "supervisor/session/client.h"
#include "sys/exit_code.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/process.h"

namespace jail::remote {
namespace {

RemoteRun find_run(const host::User& user, const sys::Strings& words, const std::string& chosen) {
  const std::string project = words.empty() ? host::require_project(user, chosen).root.real : "";
  std::vector<RemoteRun> runs = RemoteRun::list(user);
  // The error lists all runs, because `jail clean` may have removed them from `jail sessions`.
  sys::Strings waiting;
  for (const RemoteRun& run : runs)
    waiting.push_back(sys::format("{} of {}", run.label.session, user.show(run.project)));
  std::erase_if(runs, [&](const RemoteRun& run) {
    return words.empty() ? run.project != project
                         : run.label.name != words[0] && !run.label.session.starts_with(words[0]);
  });
  if (!runs.empty()) return std::move(runs.back());
  throw sys::Error(words.empty()
                       ? "no run of this project waits on another machine"
                       : sys::format("no run called {} waits on another machine", words[0]),
                   waiting.empty() ? "" : "these do: " + terminal::abridged_list(waiting));
}

/// Falls back to an empty plan, because the result must be fetched even if a profile or a secret of
/// the run is now missing.
std::shared_ptr<const plan::Plan> plan_again(const RemoteRun& run) {
  plan::Request request = plan::restore_request({run.launch.options, run.launch.argv}).request;
  request.name = run.label.name;
  const auto begin = [&] {
    plan::PartialPlan partial = plan::begin_plan(request);
    partial.session = run.label.session;
    return partial;
  };
  try {
    return plan::make_plan(begin());
  } catch (const sys::Error& error) {
    terminal::print_notice(terminal::Tone::notice,
                           std::string("no secret can be renewed for this run: ") + error.what());
  }
  request = {
      .project = run.project, .argv = request.argv, .name = request.name, .directory = run.project};
  return std::make_shared<plan::Plan>(plan::Plan{begin()});
}

void end_earlier_stand_in(const host::User& user, const std::string& session) {
  const supervisor::Registry registry(user);
  auto found = registry.by_id(session);
  if (found && found->state == supervisor::Record::State::live) {
    supervisor::Client(registry, *found).signal(SIGKILL);
    found->await_end();
  }
  if (found) registry.remove(*found);
}

/// Forgets the run. It makes no connection, since it is meant for a machine that is gone.
int abandon(const host::User& user, const RemoteRun& run, bool yes) {
  const std::string& session = run.label.session;
  const supervisor::Registry registry(user);
  if (const auto found = registry.by_id(session);
      found && found->state == supervisor::Record::State::live &&
      supervisor::Client(registry, *found).call("status", {})["state"] != "disconnected") {
    throw sys::Error(sys::format("session {} is connected to {}", found->label(), run.url),
                     sys::format("jail stop {0}, and then jail discard {0}", found->label()));
  }
  if (!yes && !terminal::can_ask())
    throw sys::Error("there is no terminal to ask on", "to go ahead, add --yes");
  if (!yes && !terminal::confirm(sys::format("give up the run on {}, and its result?", run.url)))
    return 1;
  end_earlier_stand_in(user, session);
  run.remove(user);
  if (const sys::Fd incoming =
          sys::try_open(AT_FDCWD, remote_folder(user) + "/incoming", O_RDONLY | O_DIRECTORY))
    sys::remove_tree(incoming.get(), session);
  try {
    if (!run.place.empty()) {
      const auto plan = plan_again(run);
      const Destination destination(run.url);
      destination.transport->reopen(plan->paths, destination.address, run.place)->release();
    }
  } catch (const sys::Error& error) {
    terminal::print_notice(error);
  }
  cli::print(sys::format("Gave up session {} on {}.\n", session, run.url));
  return 0;
}

}  // namespace

int reconnect_command(const cli::Call& call) {
  std::string project;
  cli::Parser parser(
      "reconnect [SESSION] [--abandon [--yes]]",
      "Connects to a run on another machine again, and fetches its result when it ends.");
  bool abandons = false;
  bool yes = false;
  parser.flag("--abandon", "Give the run up instead, if its machine is gone", abandons);
  parser.flag("-y,--yes", "Do not ask", yes);
  cli::add_project_option(parser, project);
  const sys::Strings words = parser.parse(call.words, 1);
  const host::User user = host::User::current();
  const RemoteRun run = find_run(user, words, project);
  if (abandons) return abandon(user, run, yes);
  const std::string label = run.label.name.empty() ? run.label.session : run.label.name;

  // A session with a terminal goes on in the background, once its connection stands.
  std::optional<supervisor::Detachment> detachment;
  sys::Pipe connected = sys::make_pipe();
  if (run.has_terminal) {
    if (const pid_t child = sys::check(::fork(), "fork"); child != 0) {
      connected.write.reset();
      if (char byte = 0; ::read(connected.read.get(), &byte, 1) != 1)
        return supervisor::Outcome{.status = sys::wait_for(child)}.exit_code();
      terminal::print_notice(
          terminal::Tone::notice, "connected to " + run.url,
          {sys::format("to see it: jail attach {0}    for its end: jail wait {0}", label)});
      return 0;
    }
    supervisor::Detachment::close_inherited_descriptors();
    detachment.emplace(terminal::Size(), sys::Fd(), [&](const std::string& /*id*/) {
      std::ignore = ::write(connected.write.get(), "", 1);
    });
  }

  const std::shared_ptr<const plan::Plan> plan = plan_again(run);
  const Destination destination(run.url);
  std::unique_ptr<Place> place =
      destination.transport->reopen(plan->paths, destination.address, run.place);
  const auto connection = std::make_shared<Connection>(*place, run.url, plan->paths, "", true);
  try {
    connection->await_ready();
  } catch (const Disconnected&) {
    const auto why = place->why_lost();
    if (why) run.remove(user);
    throw why.value_or(sys::Error(
        sys::format("cannot reach {}: {}", run.url, sys::join(connection->errors(), "; ")),
        "if it is gone for good: jail reconnect --abandon " + label));
  }
  end_earlier_stand_in(user, run.label.session);
  StandIn stand_in(plan, run, detachment ? &*detachment : nullptr);
  supervisor::exit_like(stand_in.follow(std::move(place), connection, {}, false));
}

}  // namespace jail::remote
