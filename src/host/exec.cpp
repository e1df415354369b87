#include "host/exec.h"
#include "host/org_files.h"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>

#include <linux/magic.h>
#include <sys/vfs.h>
#include <algorithm>
#include <csignal>
#include <map>

#include "host/state.h"
#include "host/taint.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/hash.h"
#include "sys/path.h"

namespace jail::host {
namespace {

constexpr const char* kDefaultPath = "/usr/local/bin:/usr/bin:/bin";
constexpr size_t kMaxOutputSize = size_t{64} * 1024;

/// Removes what points at places that a jailed command can write. An activated virtual environment,
/// direnv or `npm run` points PATH and similar variables into the project.
sys::Environment clean_environment(const sys::Environment& original, TaintSearch& taint) {
  sys::Strings folders = sys::split(sys::value_of(original, "PATH"), ':');
  std::erase_if(folders, [&](const std::string& folder) {
    return !folder.starts_with('/') || !taint.in_path(folder).empty();
  });
  // The interpreters of the scripts that variables name are looked up on this PATH.
  sys::Environment context = original;
  context["PATH"] = folders.empty() ? kDefaultPath : sys::join(folders, ":");
  context["PWD"] = "/";
  context.erase("OLDPWD");

  const auto is_tainted = [&](const std::string& text) {
    return !taint.in_text(text, context).empty();
  };
  sys::Environment clean;
  for (const auto& [name, value] : context) {
    if (name == "PATH" || name == "PWD" || !is_tainted(value)) {
      clean[name] = value;
    } else if (name.ends_with("PATH") || name.ends_with("_DIRS")) {
      sys::Strings entries = sys::split(value, ':');
      std::erase_if(entries, is_tainted);
      const std::string rest = sys::join(entries, ":");
      if (!rest.empty() && !is_tainted(rest)) clean[name] = rest;
    }
  }
  return clean;
}

/// A script may start anything on PATH. So a folder with a program that would be refused, such as
/// the link that `npm link` leaves, is replaced with a folder of links to its other programs. That
/// folder stays in jail's state, since a browser outlives jail.
std::string without_tainted_programs(const std::string& real, const sys::Environment& environment,
                                     TaintSearch& taint, const HostPaths& paths) {
  // The system's thousands of files name no interpreter in a project, and take long to read.
  // The same holds for the Windows folders that WSL puts on PATH, which it mounts by 9P.
  struct statfs mount {};
  const bool is_system = real == "/usr/bin" || real == "/usr/sbin" ||
                         (::statfs(real.c_str(), &mount) == 0 && mount.f_type == V9FS_MAGIC);
  sys::Strings kept;
  sys::Strings left_out;
  for (auto& [name, type] : sys::list_directory(AT_FDCWD, real)) {
    const std::string path = sys::join_path(real, name);
    const bool is_safe = !is_system       ? taint.in_program(path, environment).empty()
                         : type == DT_LNK ? taint.in_path(path).empty()
                                          : !paths.is_writable(path);
    (is_safe ? kept : left_out).push_back(std::move(name));
  }
  if (left_out.empty()) return real;

  std::string copy =
      sys::format("{}/path/{}", sys::resolve(paths.user().state).real,
                  sys::sha256_hex(real + '\0' + sys::join(left_out, "/")).substr(0, 24));
  const sys::Fd links = open_state(paths.user(), copy);
  for (const auto& name : kept) {
    if (::symlinkat(sys::join_path(real, name).c_str(), links.get(), name.c_str()) != 0 &&
        errno != EEXIST)
      sys::throw_errno("make a link in", copy);
  }
  return copy;
}

[[noreturn]] void refuse_program(const std::string& name, const std::string& tainted,
                                 const TaintSearch& taint, const HostPaths& paths) {
  const User& user = paths.user();
  std::string fix = taint.way_to_clear(tainted);
  if (fix.empty())
    fix = "keep that outside the project and every --write, and name it by its full path";
  throw sys::Error(sys::format("{} is not run: it uses {}, which a jailed command could change",
                               name, user.show(tainted)),
                   fix);
}

bool told_to_stop() {
  sigset_t pending;
  sigpending(&pending);
  return std::ranges::any_of(std::array{SIGINT, SIGTERM, SIGHUP, SIGQUIT},
                             [&](int signal) { return sigismember(&pending, signal) == 1; });
}

/// Waits for the child rather than for the pipe, which a daemon that it started may keep open. The
/// child is not reaped.
std::string collect_output(pid_t child, sys::Fd& pipe, const HostProgram::OutputOptions& options) {
  const std::chrono::seconds timeout = options.timeout;
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  std::string output;
  for (;;) {
    if (options.stop.stop_possible() ? options.stop.stop_requested() : told_to_stop())
      throw sys::Error("jail was stopped while its command ran", {}, EINTR);
    if (std::chrono::steady_clock::now() > deadline) {
      throw sys::Error(sys::format("did not end within {} s", timeout.count()));
    }
    pollfd wait{.fd = pipe.get(), .events = POLLIN};
    ::poll(&wait, 1, pipe ? 50 : 1);
    siginfo_t end{};
    sys::check(::waitid(P_PID, child, &end, WEXITED | WNOHANG | WNOWAIT), "be waited for");
    std::array<char, 4096> buffer{};
    while (pipe && output.size() <= kMaxOutputSize) {
      const ssize_t count = ::read(pipe.get(), buffer.data(), buffer.size());
      if (count == 0) pipe.reset();
      if (count <= 0) break;
      output.append(buffer.data(), count);
    }
    if (output.size() > kMaxOutputSize) {
      throw sys::Error(sys::format("printed too much: more than {} bytes", kMaxOutputSize));
    }
    if (end.si_pid != 0) return output;
  }
}

}  // namespace

sys::Environment clean_environment(const HostPaths& paths) {
  TaintSearch taint(paths);
  return clean_environment(paths.user().environment, taint);
}

HostProgram::HostProgram(const HostPaths& paths, std::string path, sys::Strings argv,
                         sys::Environment environment)
    : paths_(&paths),
      path_(std::move(path)),
      argv_(std::move(argv)),
      environment_(std::move(environment)) {}

std::optional<HostProgram> HostProgram::find(sys::Strings command, const HostPaths& paths) {
  return find(std::move(command), paths, paths.user().environment);
}

std::optional<HostProgram> HostProgram::find(sys::Strings command, const HostPaths& paths,
                                             const sys::Environment& environment) {
  TaintSearch taint(paths);
  sys::Environment clean = clean_environment(environment, taint);
  taint.count_earlier_grants();
  const std::string name = command.at(0);
  sys::Strings candidates;
  if (name.find('/') == std::string::npos) {
    // Search the PATH entries that were dropped too, so that a refusal can name them.
    const std::string folders = sys::value_of(environment, "PATH") + ":" + clean.at("PATH");
    for (const auto& folder : sys::split(folders, ':')) {
      if (folder.starts_with('/')) candidates.push_back(sys::join_path(folder, name));
    }
  } else {
    candidates = {paths.user().expand(name, "")};
    if (candidates[0].empty()) refuse_program(name, name, taint, paths);
  }

  std::string tainted;
  for (std::string& path : candidates) {
    if (!is_executable_file(sys::resolve(path))) continue;
    tainted = taint.in_path(path);
    if (!tainted.empty()) continue;  // A later entry of PATH may have a safe copy.
    tainted = taint.in_command(path, {command.begin() + 1, command.end()}, clean);
    if (!tainted.empty()) break;
    return HostProgram(paths, std::move(path), std::move(command), std::move(clean));
  }
  if (!tainted.empty()) refuse_program(name, tainted, taint, paths);
  return {};
}

void HostProgram::fill_in(std::string_view placeholder, const std::string& data) {
  for (size_t i = 1; i < argv_.size(); ++i) {
    if (const size_t at = argv_[i].find(placeholder); at != std::string::npos)
      argv_[i].replace(at, placeholder.size(), data);
  }
}

sys::Spawn HostProgram::to_spawn(std::array<int, 3> streams) const {
  if (is_trying_org_policy()) throw sys::Error("no program runs under --policy");
  TaintSearch taint(*paths_);
  sys::Environment environment = environment_;
  sys::Strings folders = sys::split(environment.at("PATH"), ':');
  std::map<std::string, std::string> replaced;  // By real path: /bin is /usr/bin on most systems.
  for (std::string& folder : folders) {
    const std::string real = sys::resolve(folder).real;
    const auto [entry, is_new] = replaced.try_emplace(real);
    if (is_new) entry->second = without_tainted_programs(real, environment_, taint, *paths_);
    if (entry->second != real) folder = entry->second;
  }
  environment["PATH"] = sys::join(folders, ":");
  return {.program = sys::Executable(path_),
          .argv = argv_,
          .streams = streams,
          .environment = sys::entries_of(environment)};
}

std::string HostProgram::output(const OutputOptions& options) const {
  sys::Pipe pipe = sys::make_pipe();
  ::fcntl(pipe.read.get(), F_SETFL, O_NONBLOCK);
  pid_t child = 0;
  try {
    sys::Spawn how = to_spawn({-1, pipe.write.get(), options.show_errors ? STDERR_FILENO : -1});
    how.own_session = !options.interactive;
    child = sys::spawn(std::move(how));
  } catch (const sys::Error& error) {
    throw sys::Error(sys::format("could not start: {}", error.what()), error.fix());
  }
  pipe.write.reset();

  const auto finish = [&] {
    ::kill(options.interactive ? child : -child, SIGKILL);
    return sys::wait_for(child);
  };
  std::string output;
  try {
    output = collect_output(child, pipe.read, options);
  } catch (const sys::Error& error) {
    if (error.code() != ECHILD) finish();
    throw;
  }
  const int status = finish();
  if (WIFSIGNALED(status)) throw sys::Error(sys::format("died of signal {}", WTERMSIG(status)));
  if (status != 0) throw sys::Error(sys::format("exited with status {}", WEXITSTATUS(status)));
  return output;
}

}  // namespace jail::host
