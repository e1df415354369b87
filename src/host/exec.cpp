#include "host/exec.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>

#include "sys/fd.h"
#include "sys/format.h"
#include "sys/path.h"
#include "sys/process.h"

namespace jail::host {
namespace {

constexpr std::chrono::seconds kTimeout{120};  // Enough to unlock a password manager.
constexpr size_t kMaxOutputSize = size_t{64} * 1024;

bool is_tainted(const std::string& path, const HostPaths& paths) {
  return paths.is_tainted(sys::resolve(path));
}

sys::Strings safe_folders(const std::string& list, const HostPaths& paths) {
  sys::Strings folders = sys::split(list, ':');
  std::erase_if(folders,
                [&](auto& path) { return !path.starts_with('/') || is_tainted(path, paths); });
  return folders;
}

bool told_to_stop() {
  sigset_t pending;
  sigpending(&pending);
  return std::ranges::any_of(std::array{SIGINT, SIGTERM, SIGHUP, SIGQUIT},
                             [&](int signal) { return sigismember(&pending, signal) == 1; });
}

/// Waits for the child rather than for the pipe, which a daemon that it started may keep open.
int collect(pid_t child, sys::Fd& pipe, std::string& output) {
  const auto deadline = std::chrono::steady_clock::now() + kTimeout;
  for (;;) {
    if (told_to_stop()) throw sys::Error("jail was stopped while its command ran", {}, EINTR);
    if (std::chrono::steady_clock::now() > deadline) {
      throw sys::Error(sys::format("did not end within {} s", kTimeout.count()));
    }
    pollfd wait{.fd = pipe.get(), .events = POLLIN};
    ::poll(&wait, 1, pipe ? 50 : 1);
    int status = 0;
    const bool ended = sys::check(::waitpid(child, &status, WNOHANG), "be waited for") == child;
    std::array<char, 4096> buffer{};
    while (pipe && output.size() <= kMaxOutputSize) {
      const ssize_t count = ::read(pipe.get(), buffer.data(), buffer.size());
      if (count == 0) pipe.reset();
      if (count <= 0) break;
      output.append(buffer.data(), count);
    }
    if (ended) return status;
    if (output.size() > kMaxOutputSize) throw sys::Error("printed too much to be a secret");
  }
}

}  // namespace

/// An activated virtual environment, or direnv, points PATH and its like into the project.
sys::Strings safe_environment(const HostPaths& paths) {
  sys::Strings entries = {"PWD=/"};
  for (const auto& [name, value] : paths.user().environment) {
    const auto tainted = [&](auto& part) {
      return part.starts_with('/') && is_tainted(part, paths);
    };
    if (name == "PATH") {
      entries.push_back("PATH=" + sys::join(safe_folders(value, paths), ":"));
    } else if (name != "PWD" && std::ranges::none_of(sys::split(value, ':'), tainted)) {
      entries.push_back(name + "=" + value);
    }
  }
  return entries;
}

std::string find_host_program(const sys::Strings& command, const HostPaths& paths, bool strict) {
  const std::string& name = command.front();
  const auto unsafe = [&](const std::string& path) {
    if (!strict) return std::string();
    throw sys::Error(sys::format("its command uses {}, which a jailed command could change", path),
                     "keep that outside the project, and name it by its full path");
  };
  for (const auto& word : command) {
    if (word.starts_with('/') && is_tainted(word, paths)) return unsafe(word);
  }
  sys::Strings candidates;
  if (name.find('/') != std::string::npos) {
    candidates = {paths.user().expand(name, "")};
    if (candidates[0].empty()) return unsafe(name);
  } else {
    for (const auto& folder :
         safe_folders(sys::value_of(paths.user().environment, "PATH"), paths)) {
      candidates.push_back(sys::join_path(folder, name));
    }
  }
  for (const auto& path : candidates) {
    if (::access(path.c_str(), X_OK) != 0 || sys::resolve(path).is_directory()) continue;
    return is_tainted(path, paths) ? unsafe(path) : path;
  }
  return "";
}

std::string output_of(const std::string& program, sys::Strings command, const HostPaths& paths,
                      bool quiet) {
  sys::Pipe pipe = sys::make_pipe();
  ::fcntl(pipe.read.get(), F_SETFL, O_NONBLOCK);
  pid_t child = 0;
  try {
    // It keeps the terminal, on which it may ask for a passphrase.
    child = sys::spawn({.program = program,
                        .argv = std::move(command),
                        .streams = {-1, pipe.write.get(), quiet ? -1 : STDERR_FILENO},
                        .environment = safe_environment(paths),
                        .own_session = false});
  } catch (const sys::Error& error) {
    throw sys::Error("could not start: " + sys::describe_errno(error.code()));
  }
  pipe.write.reset();

  std::string output;
  int status = 0;
  try {
    status = collect(child, pipe.read, output);
  } catch (const sys::Error& error) {
    if (error.code() != ECHILD) ::kill(child, SIGKILL);
    sys::wait_for(child);
    throw;
  }
  if (WIFSIGNALED(status)) throw sys::Error(sys::format("died of signal {}", WTERMSIG(status)));
  if (status != 0) throw sys::Error(sys::format("exited with status {}", WEXITSTATUS(status)));
  return output;
}

}  // namespace jail::host
