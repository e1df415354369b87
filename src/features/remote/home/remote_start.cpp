#include "features/remote/home/remote_start.h"

#include <sys/wait.h>

#include <climits>

#include "cli/commands.h"
#include "features/briefing/settings.h"
#include "features/changes/draft/draft.h"
#include "features/changes/undo/git_dirs.h"
#include "features/changes/undo_point.h"
#include "features/remote/away/copies.h"
#include "features/remote/home/jailed_rsync.h"
#include "features/remote/home/lending.h"
#include "features/remote/home/outgoing_set_up.h"
#include "features/remote/home/stand_in.h"
#include "features/remote/settings.h"
#include "features/secret_files/feature.h"
#include "plan/run_state.h"
#include "supervisor/report.h"
#include "sys/exit_code.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/hash.h"
#include "sys/path.h"

namespace jail::remote {
namespace {

void check_request(const plan::PartialPlan& plan) {
  if (!plan.project)
    throw sys::Error("--on needs a project to send",
                     "change to a project's folder, or name one with -C");
  const std::string& name = plan.request.name;
  if (name.empty()) return;
  const changes::undo::Archive archive(plan.user, *plan.project);
  if (!changes::draft::Draft(archive, name).is_new()) {
    throw sys::Error(
        sys::format("there is a draft called {}, which is not sent with --on", name),
        sys::format("choose another name, or: jail apply {0}    jail discard {0}", name));
  }
}

/// A run on a terminal becomes a detached session that is attached from the start, so that it can
/// outlive the terminal and the connection.
[[noreturn]] void run_attached(const plan::PartialPlan& plan) {
  for (const auto& file : plan.policy.profile_files) {
    if (sys::resolve(file).kind != sys::Resolved::Kind::file)
      throw sys::Error("with --on, a profile cannot come through a pipe", "save it in a file");
  }
  ::_exit(cli::run_detached(plan.request, true));
}

/// The program that the other machine must have, or "" if the command is a file of the project.
std::string needed_command(const plan::PartialPlan& plan) {
  const std::string& word = plan.request.argv.front();
  const bool is_projects = word.starts_with('/') ? sys::is_within(word, plan.paths.project())
                                                 : word.find('/') != std::string::npos;
  return is_projects ? "" : word;
}

Start::Streams streams_for(supervisor::Detachment* detachment) {
  if (detachment != nullptr)
    return detachment->has_viewer() ? Start::Streams::attached : Start::Streams::detached;
  const struct stat out = sys::stat_of(STDOUT_FILENO);
  const struct stat err = sys::stat_of(STDERR_FILENO);
  const bool is_one = out.st_dev == err.st_dev && out.st_ino == err.st_ino;
  return is_one ? Start::Streams::one_output : Start::Streams::pipes;
}

std::string project_key(const plan::Plan& plan) {
  std::array<char, HOST_NAME_MAX + 1> machine{};
  ::gethostname(machine.data(), machine.size() - 1);
  return sys::sha256_hex(machine.data() + plan.paths.project()).substr(0, 12);
}

/// Tells the user of a large transfer, since rsync shows no progress. `names` is the result of
/// OutgoingFiles::names_of().
void announce_size(const std::string& names, const RemoteRun& run) {
  constexpr uint64_t kLeastMegabytes = 20;
  sys::Strings listed = sys::split(names, '\0');
  std::ranges::sort(listed);
  uint64_t size = 0;
  for (const auto& [path, item] : run.files) {
    if (item.is_file() && std::ranges::binary_search(listed, path.substr(1))) size += item.size;
  }
  if (size >> 20 < kLeastMegabytes) return;
  terminal::print_notice(terminal::Tone::notice,
                         sys::format("sending up to {} MB to {}", size >> 20, run.url),
                         {"to leave a folder out: --hide PATH"});
}

/// Makes the plan of a local run. As for such a run, the user is asked about secret files, and jail
/// records which of them git tracks. Without that record, a result that added one to git's index
/// would make the next run send it.
std::shared_ptr<const plan::Plan> make_local_plan(plan::PartialPlan partial) {
  plan::RunStates states;
  for (const Feature* feature : features())
    states.push_back(feature == &secret_files::kFeature ? feature->open(partial) : nullptr);
  const auto began = std::chrono::steady_clock::now();
  auto plan = plan::make_plan(partial, states, {});
  supervisor::Outcome unused;
  for (const auto& state : states) {
    if (state) state->finish(unused);
  }
  // The user may have saved another secret file while the question was open.
  const bool is_stale = terminal::can_ask() &&
                        std::chrono::steady_clock::now() - began > std::chrono::milliseconds(500);
  return is_stale ? plan::make_plan(std::move(partial)) : plan;
}

/// Returns the channel of the first viewer.
sys::Fd send_and_start(const plan::Plan& plan, Connection& connection, RemoteRun& run,
                       supervisor::Detachment* detachment) {
  const OutgoingFiles files(plan, run);
  const Stage stage{plan.session, project_key(plan), plan.paths.project(), files.digest(),
                    !plan.backend->can().mounts || writes_in_read_only_project(plan)};
  connection.await_ready();
  Visit visit{.is_in_place = stage.is_in_place};
  lend_secrets(plan, visit, run);

  sys::Fd channel = connection.open(stage);
  const auto staged = receive_answer<Staged>(channel.get());
  if (!staged.is_current) {
    send_message(channel.get(), files.tree);
    const std::string names = files.names_of(receive_answer<Stale>(channel.get()));
    if (!plan.is_quiet() && ::isatty(STDERR_FILENO) != 0) announce_size(names, run);
    if (!names.empty()) send_files(plan, connection, files, names, staged);
    send_message(channel.get(), Done{});
  }
  Start start{.streams = streams_for(detachment), .is_attended = ::isatty(STDIN_FILENO) != 0};
  if (detachment != nullptr) start.size = detachment->size();
  pack_set_up(plan, files, run, staged.root, start, visit);
  run.save(plan.user);
  try {
    send_message(channel.get(), start);
    send_message(channel.get(), visit);
    receive_answer<Done>(channel.get());
  } catch (const Disconnected&) {  // NOLINT(bugprone-empty-catch): the run may have started.
  }
  return channel;
}

RemoteRun describe_run(const plan::Plan& plan, const std::string& url, bool has_terminal) {
  const auto& repository = plan.project->repository;
  return {.label = changes::label_of(plan),
          .url = url,
          .project = plan.paths.project(),
          .has_terminal = has_terminal,
          .launch = changes::launch_of(plan),
          .guarding = changes::undo::Guarding::of(plan.total.filesystem),
          .start = repository ? changes::undo::RefReader().head(repository->git_dir) : ""};
}

supervisor::Outcome start_and_follow(plan::PartialPlan partial,
                                     supervisor::Detachment* detachment) {
  const auto [url, origin] = partial.settings<RemoteSettings>().on;
  const Destination destination(url);
  // The session's record must say where it runs, also when a profile has set remote.on.
  if (std::ranges::count(partial.request.options, kOnKey, &policy::Item::key) == 0)
    partial.request.options.push_back(policy::option_item(kOnKey, "--on", url));
  // The other machine adds its own briefing to the user's instructions.
  partial.policy.sections.edit<briefing::Briefing>().enabled.value = false;
  std::unique_ptr<Place> place = destination.transport->prepare(partial, destination.address);
  std::shared_ptr<Connection> connection;
  static StandIn* stand_in = nullptr;
  sys::Fd first_viewer;
  const auto undo_all = [&] {
    if (stand_in != nullptr) stand_in->give_up();
    try {
      place->release();
    } catch (const sys::Error& error) {
      terminal::print_notice(error);
    }
  };
  try {
    const auto connect = [&, &url = url](const plan::PartialPlan& plan) {
      connection =
          std::make_shared<Connection>(*place, url, plan.paths, needed_command(plan), true);
    };
    // The plan is made while the transport logs in, unless both could ask at one terminal.
    if (!terminal::can_ask()) connect(partial);
    const std::shared_ptr<const plan::Plan> plan = make_local_plan(std::move(partial));
    if (!connection) connect(*plan);
    stand_in = new StandIn(plan, describe_run(*plan, url, detachment != nullptr), detachment);
    stand_in->run().place = place->record();
    first_viewer = send_and_start(*plan, *connection, stand_in->run(), detachment);
  } catch (const Disconnected&) {
    const sys::Strings said = connection->errors();
    const auto why = place->why_lost();
    undo_all();
    throw why.value_or(
        sys::Error(sys::format("cannot reach {}: {}", url,
                               said.empty() ? "the connection has ended" : sys::join(said, "; "))));
  } catch (const sys::Error&) {
    undo_all();
    throw;
  }
  return stand_in->follow(std::move(place), std::move(connection), std::move(first_viewer), true);
}

}  // namespace

supervisor::Outcome run_elsewhere(plan::PartialPlan partial, const sandbox::Inheritance& inherited,
                                  supervisor::Detachment* detachment) {
  check_request(partial);
  if (detachment == nullptr &&
      std::ranges::count(inherited.streams, sandbox::Inheritance::Stream::terminal) == 3)
    run_attached(partial);
  if (partial.request.report.empty()) return start_and_follow(std::move(partial), detachment);
  const supervisor::Report report(partial);
  const host::HostPaths paths = partial.paths;
  supervisor::Outcome outcome{.status = W_EXITCODE(kCannotStart, 0)};
  try {
    outcome = start_and_follow(std::move(partial), detachment);
  } catch (const sys::Error& error) {
    terminal::print_notice(error);
  }
  report.write(outcome, paths);
  return outcome;
}

}  // namespace jail::remote
