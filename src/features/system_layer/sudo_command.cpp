// sudo as the command sees it. It runs inside the jail, asks the supervisor to run a program as
// root, and relays that program's streams and signals. The supervisor trusts nothing that it sends.

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <climits>

#include "cli/inside.h"
#include "features/system_layer/generations.h"
#include "features/system_layer/root_view.h"
#include "features/system_layer/sudo_protocol.h"
#include "host/user.h"
#include "policy/pattern.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/signals.h"
#include "terminal/messages.h"

namespace jail::system_layer {
namespace {

struct SudoLine {
  sys::Strings argv;
  sys::Environment assigned;
  sys::Strings preserved;
  bool keeps_all = false;
  bool wants_shell = false;
  bool only_asks = false;  ///< As -v does, which asks whether sudo would work.
  std::string user = "root";
  std::string directory;
};

SudoLine parse_sudo_line(sys::Strings words) {
  static const std::map<std::string, char> kLong = {
      {"preserve-env", 'E'}, {"set-home", 'H'}, {"non-interactive", 'n'}, {"stdin", 'S'},
      {"user", 'u'},         {"group", 'g'},    {"prompt", 'p'},          {"chdir", 'D'},
      {"login", 'i'},        {"shell", 's'},    {"validate", 'v'},        {"list", 'l'},
      {"askpass", 'A'},      {"version", 'V'},  {"reset-timestamp", 'k'}};
  SudoLine line;
  size_t next = 0;
  while (next < words.size() && words[next].starts_with('-') && words[next] != "-") {
    std::string word = words[next++];
    if (word == "--") break;
    const size_t equals = word.find('=');
    const std::string value = equals == std::string::npos ? "" : word.substr(equals + 1);
    if (word.starts_with("--preserve-env=")) {
      for (auto& name : sys::split(value, ',')) line.preserved.push_back(std::move(name));
      continue;
    }
    const auto known =
        word.starts_with("--") ? kLong.find(word.substr(2, equals - 2)) : kLong.end();
    if (known != kLong.end()) word = std::string{'-', known->second} + value;
    for (size_t at = 1; at < word.size(); ++at) {
      const char letter = word[at];
      const auto is = [&](std::string_view set) { return set.find(letter) != std::string::npos; };
      if (!is("EHnSAPugpDisvlVkK"))
        throw sys::Error("sudo has no option " + word + " in a jail", "leave it out");
      line.keeps_all |= is("E");
      line.wants_shell |= is("is");
      line.only_asks |= is("vlVkK");
      if (!is("ugpD")) continue;
      const std::string argument =
          at + 1 < word.size() || next == words.size() ? word.substr(at + 1) : words[next++];
      if (is("u")) line.user = argument;
      if (is("D")) line.directory = argument;
      break;
    }
    // With -l, a command is only named.
    if (word == "-l") words.resize(next);
  }
  for (; next < words.size(); ++next) {
    const size_t equals = words[next].find_first_of("=/");
    if (equals == std::string::npos || equals == 0 || words[next][equals] != '=') break;
    line.assigned[words[next].substr(0, equals)] = words[next].substr(equals + 1);
  }
  line.argv.assign(words.begin() + static_cast<ptrdiff_t>(next), words.end());
  if (line.wants_shell && line.argv.empty()) line.argv = {"bash"};
  return line;
}

[[noreturn]] void execute_here(SudoLine line) {
  for (const auto& [name, value] : line.assigned) ::setenv(name.c_str(), value.c_str(), 1);
  ::execvp(line.argv[0].c_str(), sys::pointers_to(line.argv).data());
  sys::throw_errno("run", line.argv[0]);
}

/// Copies between a standard stream that root may not have, and a pipe that it gets instead.
class StreamRelay {
 public:
  /// Sets `given` to what root gets.
  StreamRelay(int stream, sys::Fd& given) : stream_(stream) {
    if (is_pipe_or_pty(stream)) given = ipc::duplicate(stream);
    if (given || (stream == STDIN_FILENO && S_ISCHR(sys::stat_of(stream).st_mode))) return;
    sys::Pipe pipe = sys::make_pipe();
    given = std::move(is_input() ? pipe.read : pipe.write);
    pipe_ = std::move(is_input() ? pipe.write : pipe.read);
    ::fcntl(pipe_.get(), F_SETFL, O_NONBLOCK);
    if (is_input()) unread_ = ipc::duplicate(given.get());
  }

  pollfd wanted() const {
    if (!pipe_) return {-1, 0, 0};
    if (!is_input()) return {pipe_.get(), POLLIN, 0};
    return pending_.empty() ? pollfd{stream_, POLLIN, 0} : pollfd{pipe_.get(), POLLOUT, 0};
  }

  /// Returns false if nothing was there.
  bool step() {
    if (!pending_.empty()) {
      pending_.erase(0,
                     std::max<ssize_t>(::write(pipe_.get(), pending_.data(), pending_.size()), 0));
      return true;
    }
    std::string bytes(65536, '\0');
    const ssize_t size = ::read(is_input() ? stream_ : pipe_.get(), bytes.data(), bytes.size());
    if (size == 0 || (size < 0 && errno != EAGAIN && errno != EINTR)) pipe_.reset();
    if (size <= 0) return false;
    bytes.resize(size);
    is_input() ? void(pending_ = bytes) : sys::write_all(stream_, bytes, "the output");
    return true;
  }

  /// Passes on the last output, or gives back the input that root has not read.
  void finish() {
    int left = 0;
    if (unread_ && ::ioctl(unread_.get(), FIONREAD, &left) == 0)
      ::lseek(stream_, -(left + std::ssize(pending_)), SEEK_CUR);
    while (!is_input() && pipe_ && step()) {
    }
  }

 private:
  bool is_input() const { return stream_ == STDIN_FILENO; }

  int stream_;
  sys::Fd pipe_;
  sys::Fd unread_;
  std::string pending_;
};

int await_root(SudoRequest request) {
  sys::SignalReader signals(sys::signal_set({SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGWINCH}));
  std::vector<StreamRelay> relays;
  relays.emplace_back(STDIN_FILENO, request.input);
  relays.emplace_back(STDOUT_FILENO, request.output);
  const struct stat out = sys::stat_of(STDOUT_FILENO);
  const struct stat err = sys::stat_of(STDERR_FILENO);
  // One pipe for both keeps their order.
  if (out.st_dev == err.st_dev && out.st_ino == err.st_ino) {
    request.errors = ipc::duplicate(request.output.get());
  } else {
    relays.emplace_back(STDERR_FILENO, request.errors);
  }
  const SudoChannel channel(cli::connect_to_supervisor(kSudoSocket));
  channel.send(std::move(request));

  while (!channel.has_input()) {
    std::vector<pollfd> events;
    events.reserve(relays.size() + 2);
    for (const auto& relay : relays) events.push_back(relay.wanted());
    events.insert(events.end(), {{channel.fd(), POLLIN, 0}, {signals.fd(), POLLIN, 0}});
    sys::check(sys::retry([&] { return ::poll(events.data(), events.size(), -1); }), "wait");
    for (size_t index = 0; index < relays.size(); ++index) {
      if (events[index].revents != 0) relays[index].step();
    }
    if (const auto signal = signals.next())
      channel.send(SudoSignal{static_cast<int>(signal->ssi_signo)});
  }
  for (auto& relay : relays) relay.finish();
  const std::optional<SudoReply> reply = channel.receive();
  if (!reply)
    throw sys::Error("jail closed sudo's connection without an answer",
                     "try again: too many requests may be waiting");
  if (const auto* failure = std::get_if<sys::Error>(&*reply)) throw *failure;
  const auto& [status, notice] = std::get<SudoExited>(*reply);
  if (!notice.empty()) terminal::print_notice(terminal::Tone::error, notice);
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGINT)
    sys::raise_with_default_action(SIGINT, ::getpid());  // A shell then leaves its loop.
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

}  // namespace

sys::Environment variables_for_root(const sys::Environment& all, bool keeps_all) {
  static constexpr const char* kKept[] = {
      "*_proxy", "*_PROXY", "*CERT*",  "*CA_BUNDLE", "*CAINFO", "DEB*",   "LANG*", "LC_*",
      "TZ",      "TERM*",   "*COLOR*", "COLUMNS",    "LINES",   "EDITOR", "CI",    "JAIL_*"};
  sys::Environment chosen = {{"DEBIAN_FRONTEND", "noninteractive"}};
  for (const auto& [name, value] : all) {
    const auto matches = [&name = name](auto* kept) { return policy::matches_name(kept, name); };
    if (keeps_all || std::ranges::any_of(kKept, matches)) chosen[name] = value;
  }
  chosen["PATH"] = sys::format("{}:{}", kRootPath, sys::value_of(all, "PATH"));
  chosen["HOME"] = std::string(kRootFolder) + "/root";
  chosen["JAIL_SUDO"] = "1";
  chosen["SUDO_USER"] = sys::value_of(all, "USER");
  chosen["USER"] = chosen["LOGNAME"] = "root";
  return chosen;
}

int sudo_command(const sys::Strings& words) try {
  SudoLine line = parse_sudo_line(words);
  if (line.argv.empty() && line.only_asks) return 0;
  if (line.argv.empty()) throw sys::Error("sudo needs a command", "usage: sudo COMMAND [ARG...]");
  if (!line.directory.empty()) sys::check(::chdir(line.directory.c_str()), "enter", line.directory);
  const sys::Environment all = sys::current_environment();
  const bool wants_root = line.user == "root" || line.user == "#0";
  const bool is_root = ::geteuid() == 0 && all.contains("JAIL_SUDO");
  if (wants_root ? is_root : line.user == sys::value_of(all, "USER")) execute_here(line);
  // A container engine's client needs no root here, and root cannot reach the engine's socket.
  if (line.argv[0] == "docker" || line.argv[0] == "docker-compose") execute_here(line);
  if (!wants_root) {
    throw sys::Error(sys::format("sudo cannot become {}: a jail has only you and root", line.user),
                     "run it without sudo, with its data in a folder of your own");
  }
  sys::Environment variables = variables_for_root(all, line.keeps_all);
  for (const auto& name : line.preserved) {
    if (all.contains(name)) variables[name] = all.at(name);
  }
  for (const auto& [name, value] : line.assigned) variables[name] = value;
  SudoRequest request;
  request.argv = std::move(line.argv);
  request.environment = sys::entries_of(variables);
  request.directory = host::current_directory();
  return await_root(std::move(request));
} catch (const sys::Error& error) {
  terminal::print_notice(error);
  return 1;
}

}  // namespace jail::system_layer
