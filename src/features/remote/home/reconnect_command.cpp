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

Trip find_trip(const host::User& user, const sys::Strings& words, const std::string& chosen) {
  const std::string project = words.empty() ? host::require_project(user, chosen).root.real : "";
  std::vector<Trip> trips = Trip::list(user);
  // `jail clean` may have removed their sessions' records.
  sys::Strings waiting;
  for (const Trip& trip : trips)
    waiting.push_back(sys::format("{} of {}", trip.label.session, user.show(trip.project)));
  std::erase_if(trips, [&](const Trip& trip) {
    return words.empty() ? trip.project != project
                         : trip.label.name != words[0] && !trip.label.session.starts_with(words[0]);
  });
  if (!trips.empty()) return std::move(trips.back());
  throw sys::Error(words.empty()
                       ? "no run of this project waits on another machine"
                       : sys::format("no run called {} waits on another machine", words[0]),
                   waiting.empty() ? "" : "these do: " + terminal::abridged_list(waiting));
}

/// The result must come home even if the run could not be started today, for want of a profile or
/// a secret.
std::shared_ptr<const plan::Plan> plan_again(const Trip& trip) {
  plan::Request request = plan::restore_request({trip.launch.options, trip.launch.argv}).request;
  request.name = trip.label.name;
  const auto begin = [&] {
    plan::PartialPlan partial = plan::begin_plan(request);
    partial.session = trip.label.session;
    return partial;
  };
  try {
    return plan::make_plan(begin());
  } catch (const sys::Error& error) {
    terminal::print_notice(terminal::Tone::notice,
                           std::string("no secret can be renewed for this run: ") + error.what());
  }
  request = {.project = trip.project,
             .argv = request.argv,
             .name = request.name,
             .directory = trip.project};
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

/// It makes no connection, since it is for a machine that is gone.
int abandon(const host::User& user, const Trip& trip, bool yes) {
  const std::string& session = trip.label.session;
  const supervisor::Registry registry(user);
  if (const auto found = registry.by_id(session);
      found && found->state == supervisor::Record::State::live &&
      supervisor::Client(registry, *found).call("status", {})["state"] != "disconnected") {
    throw sys::Error(sys::format("session {} is connected to {}", found->label(), trip.url),
                     sys::format("jail stop {0}, and then jail discard {0}", found->label()));
  }
  if (!yes && !terminal::can_ask())
    throw sys::Error("there is no terminal to ask on", "to go ahead, add --yes");
  if (!yes && !terminal::confirm(sys::format("give up the run on {}, and its result?", trip.url)))
    return 1;
  end_earlier_stand_in(user, session);
  trip.remove(user);
  if (const sys::Fd incoming =
          sys::try_open(AT_FDCWD, remote_folder(user) + "/incoming", O_RDONLY | O_DIRECTORY))
    sys::remove_tree(incoming.get(), session);
  try {
    if (!trip.place.empty()) {
      const auto plan = plan_again(trip);
      const Destination destination(trip.url);
      destination.transport->reopen(plan->paths, destination.address, trip.place)->release();
    }
  } catch (const sys::Error& error) {
    terminal::print_notice(error);
  }
  cli::print(sys::format("Gave up session {} on {}.\n", session, trip.url));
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
  const Trip trip = find_trip(user, words, project);
  if (abandons) return abandon(user, trip, yes);
  const std::string label = trip.label.name.empty() ? trip.label.session : trip.label.name;

  // A session with a terminal goes on in the background, once its connection stands.
  std::optional<supervisor::Detachment> detachment;
  sys::Pipe connected = sys::make_pipe();
  if (trip.has_terminal) {
    if (const pid_t child = sys::check(::fork(), "fork"); child != 0) {
      connected.write.reset();
      if (char byte = 0; ::read(connected.read.get(), &byte, 1) != 1)
        return supervisor::Outcome{.status = sys::wait_for(child)}.exit_code();
      terminal::print_notice(
          terminal::Tone::notice, "connected to " + trip.url,
          {sys::format("to see it: jail attach {0}    for its end: jail wait {0}", label)});
      return 0;
    }
    supervisor::Detachment::close_inherited_descriptors();
    detachment.emplace(terminal::Size(), sys::Fd(), [&](const std::string& /*id*/) {
      std::ignore = ::write(connected.write.get(), "", 1);
    });
  }

  const std::shared_ptr<const plan::Plan> plan = plan_again(trip);
  const Destination destination(trip.url);
  std::unique_ptr<Place> place =
      destination.transport->reopen(plan->paths, destination.address, trip.place);
  const auto connection = std::make_shared<Connection>(*place, trip.url, plan->paths, "", true);
  try {
    connection->await_ready();
  } catch (const Disconnected&) {
    const auto why = place->why_lost(sys::join(connection->errors(), "\n"));
    if (why) trip.remove(user);
    throw why.value_or(sys::Error(
        sys::format("cannot reach {}: {}", trip.url, sys::join(connection->errors(), "; ")),
        "if it is gone for good: jail reconnect --abandon " + label));
  }
  end_earlier_stand_in(user, trip.label.session);
  StandIn stand_in(plan, trip, detachment ? &*detachment : nullptr);
  supervisor::exit_like(stand_in.follow(std::move(place), connection, {}, false));
}

}  // namespace jail::remote
