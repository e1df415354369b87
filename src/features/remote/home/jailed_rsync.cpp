#include "features/remote/home/jailed_rsync.h"

#include <sys/mman.h>
#include <sys/wait.h>

#include <csignal>

#include "host/exec.h"
#include "supervisor/run.h"
#include "sys/append.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::remote {
namespace {

constexpr int kRsyncChannel = 3;

struct RsyncOrder {
  std::string project;
  bool writes = false;
  sys::Strings shown;
  sys::Strings hidden;
  sys::Strings arguments;
  std::string input;
  bool may_use_landlock = false;  ///< The user has chosen that level for the run itself.
};

sys::Fd file_holding(const std::string& bytes) {
  sys::Fd file = sys::own(::memfd_create("rsync", MFD_CLOEXEC), "make a file in memory");
  sys::write_all(file.get(), bytes, "a file in memory");
  ::lseek(file.get(), 0, SEEK_SET);
  return file;
}

void run_rsync(const plan::PartialPlan& plan, Connection& connection, const std::string& folder,
               RsyncOrder order) {
  order.may_use_landlock = !plan.backend->can().mounts;
  constexpr int kVanished = 24;
  constexpr size_t kMaxSaid = 1000;
  const sys::Fd input = file_holding(ipc::encode(order).bytes);
  sys::Pipe errors = sys::make_pipe();
  const pid_t child = sys::spawn(
      {.argv = {"jail", kRemoteSubcommand, "rsync"},
       .streams = {input.get(), connection.open(Rsync{folder}).get(), errors.write.get()},
       .environment = sys::entries_of(host::clean_environment(plan.paths))});
  errors.write.reset();
  std::string said;
  std::array<char, 4096> buffer;
  for (ssize_t size = 0; (size = ::read(errors.read.get(), buffer.data(), buffer.size())) > 0;)
    said.append(buffer.data(), std::min<size_t>(size, kMaxSaid - said.size()));
  const auto is_success = [&](int status) {
    return status == 0 || (!order.writes && status == W_EXITCODE(kVanished, 0));
  };
  if (is_success(sys::wait_for(child)) &&
      is_success(receive_message<int>(connection.open(RsyncStatus{}).get())))
    return;
  if (!connection.is_open()) throw Disconnected();
  sys::Strings lines = connection.errors();
  sys::append(lines, sys::split(said, '\n'));
  throw sys::Error(sys::format("cannot {} the files: {}", order.writes ? "fetch" : "send",
                               sys::join(lines, "; ")),
                   "both machines need rsync 3.1 or later, and room on their disks");
}

}  // namespace

void send_files(const plan::PartialPlan& plan, Connection& connection, const OutgoingFiles& files,
                const std::string& names, const Staged& staged) {
  RsyncOrder order{.project = plan.paths.project(),
                   .shown = files.tops,
                   .hidden = files.unsent,
                   .arguments = {"-t", "--omit-dir-times", "--files-from=-", "--from0",
                                 "--no-implied-dirs", "--ignore-missing-args"},
                   .input = names};
  // An edit may keep a file's size and time, so rsync must not skip a file by those.
  order.arguments.emplace_back(staged.basis.empty() ? "--ignore-times" : "--checksum");
  if (!staged.basis.empty())
    order.arguments.push_back("--copy-dest=../" + sys::name_of(staged.basis));
  sys::append(order.arguments, {"/", "there:."});
  run_rsync(plan, connection, staged.root, std::move(order));
}

void fetch_files(const plan::PartialPlan& plan, Connection& connection, const std::string& from,
                 const std::string& to) {
  run_rsync(
      plan, connection, from,
      {.project = to, .writes = true, .arguments = {"-rt", "--chmod=Du+rwx,Fu+r", "there:.", "."}});
}

int supervise_rsync(const sandbox::Inheritance& inherited) {
  const auto order = ipc::decode<RsyncOrder>({sys::read_all(STDIN_FILENO, "the order", SIZE_MAX)});
  ::dup2(file_holding(order.input).get(), STDIN_FILENO);
  const host::User user = host::User::current();
  const host::HostPaths paths(user, {}, {});
  const auto rsync = host::HostProgram::find({"rsync"}, paths);
  if (!rsync) throw sys::Error("rsync is not installed on your machine");

  const auto on = [](const char* key) {
    return policy::option_item(key, "jail", "true", policy::Value::Type::boolean);
  };
  // This process's stdout is the channel to the rsync server. It becomes descriptor 3, which rsync
  // passes on to its remote shell.
  plan::Request request{
      .project = order.project,
      .options = {on("home.ephemeral"), on("network.offline"),
                  policy::option_item("filesystem.project", "jail",
                                      order.writes ? "write" : "read")},
      .argv = {"/bin/sh", "-c",
               sys::format(R"(RSYNC_RSH="${{{}:-{}}}/bin/jail {} shell" exec "$@" {}>&1 >&2)",
                           plan::kRunFolderVariable, plan::kRunFolder, kRemoteSubcommand,
                           kRsyncChannel),
               "sh", rsync->path(), "-lpz", "--chmod=a-st"},
      .verbosity = plan::Verbosity::quiet,
      .bare = true};
  sys::append(request.argv, order.arguments);
  request.options.push_back(policy::option_item("filesystem.read", "jail", rsync->path()));
  for (const auto& path : order.shown)
    request.options.push_back(policy::option_item("filesystem.read", "jail", path));
  supervisor::RunOptions options;
  for (const auto& path : order.hidden)
    options.contribution.hidden_files.push_back({path, {"--on"}});
  try {
    supervisor::exit_like(supervisor::run(request, inherited, options));
  } catch (const sys::Error&) {
    if (!order.may_use_landlock) throw;
  }
  request.options.push_back(policy::option_item("isolation", "jail", "landlock"));
  supervisor::exit_like(supervisor::run(request, inherited));
}

int serve_as_rsync_shell(const sys::Strings& words) {
  std::signal(SIGPIPE, SIG_IGN);
  if (words.size() < 3) throw sys::Error("this subcommand is for jail's own use");
  send_message(kRsyncChannel, sys::Strings(words.begin() + 2, words.end()));
  relay(STDIN_FILENO, STDOUT_FILENO, kRsyncChannel);
  return 0;
}

}  // namespace jail::remote
