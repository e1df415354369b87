#include "features/remote/home/connection.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/utsname.h>

#include <csignal>

#include "host/exec.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/hash.h"
#include "sys/signals.h"

namespace jail::remote {
namespace {

// The other machine's sh reads this script from stdin. It is one compound command, so sh has read
// all of it before any of it runs. Nothing more is sent until the script has answered.
constexpr std::string_view kBootstrap = R"sh({
say() { printf '\n%s%s\n' "$greeting" "$*"; }
has() { command -v "$1" >/dev/null; }
need() { for tool; do has "$tool" || { say no-tool "$tool"; exit; }; done; }
speaks() { [ "$("$1" __remote speaks "$tag" $2 </dev/null)" = "$tag" ]; }
PATH=$PATH:$HOME/.local/bin
if [ -n "$command" ] && ! has "$command"; then
  login=$("${SHELL:-sh}" -lc 'echo; printenv PATH' </dev/null 2>/dev/null)
  login=${login##*'
'}
  PATH=$PATH${login:+:$login}
  has "$command" || { say no-command; exit; }
fi
export PATH
need rsync
folder=${XDG_STATE_HOME:-$HOME/.local/state}/jail-remote/bin
binary=$folder/$name
[ -x "$binary" ] && exec "$binary" __remote link
has jail && speaks jail 2>/dev/null && exec jail __remote link
need uname mkdir head chmod mv rm
(umask 077 && mkdir -p "$folder" && : >"$binary.$$") || { say no-folder; exit; }
say lacks "$(uname -sm)"
head -c "$size" >"$binary.$$" && chmod 700 "$binary.$$" &&
  speaks "$binary.$$" "$size" && mv "$binary.$$" "$binary" &&
  exec "$binary" __remote link
rm -f "$binary.$$"
say unfit
exit 0
}
)sh";

sys::Fd open_own_binary() {
  return sys::own(::open("/proc/self/exe", O_RDONLY | O_CLOEXEC), "read jail's binary");
}

std::string bootstrap_for(const std::string& command) {
  const struct stat info = sys::stat_of(open_own_binary().get());
  const std::string tag = wire_tag();
  const std::string name = sys::sha256_hex(
      sys::format("{} {} {}.{}", tag, info.st_size, info.st_mtim.tv_sec, info.st_mtim.tv_nsec));
  return sys::format("greeting='{}' command={} tag={} size={} name=jail-{}\n{}", kGreeting,
                     sys::shell_quote(command), tag, info.st_size, name.substr(0, 16), kBootstrap);
}

/// Ctrl-C is for the command, and a closed terminal must not end a detached session's connection.
pid_t spawn_ignoring_terminal(sys::Spawn how) {
  const auto interrupt = std::signal(SIGINT, SIG_IGN);
  const auto quit = std::signal(SIGQUIT, SIG_IGN);
  const auto hang_up = std::signal(SIGHUP, SIG_IGN);
  const std::shared_ptr<void> afterwards(nullptr, [&](void*) {
    std::signal(SIGINT, interrupt);
    std::signal(SIGQUIT, quit);
    std::signal(SIGHUP, hang_up);
  });
  return sys::spawn(std::move(how));
}

}  // namespace

bool speaks(const sys::Strings& words) {
  return words.size() > 1 && words[1] == wire_tag() &&
         (words.size() == 2 ||
          words[2] == std::to_string(sys::stat_of(open_own_binary().get()).st_size));
}

Connection::Connection(const Place& place, std::string url, const host::HostPaths& paths,
                       std::string command, bool may_prompt)
    : place_(place),
      url_(std::move(url)),
      command_(std::move(command)),
      errors_(sys::own(::memfd_create("errors", MFD_CLOEXEC | MFD_ALLOW_SEALING), "make a file")) {
  // The other machine can write any amount to this file, so its size is fixed.
  constexpr off_t kMaxErrorsSize = 1 << 20;
  std::ignore = ::ftruncate(errors_.get(), kMaxErrorsSize);
  ::fcntl(errors_.get(), F_ADD_SEALS, F_SEAL_GROW);
  const sys::Strings argv = place.command({"sh"}, may_prompt);
  const auto program = host::HostProgram::find(argv, paths);
  if (!program) throw sys::Error(sys::format("--on {} needs {}", url_, argv.at(0)), "install it");
  const sys::Fd theirs = std::move(sockets_.second);
  sys::Spawn how = program->to_spawn({theirs.get(), theirs.get(), errors_.get()});
  how.own_session = !may_prompt;
  send_bytes(sockets_.first.get(), bootstrap_for(command_));
  program_ = may_prompt ? spawn_ignoring_terminal(std::move(how)) : sys::spawn(std::move(how));
}

Connection::~Connection() {
  close();
  if (relay_.joinable()) relay_.join();
  ::kill(program_, SIGKILL);
  sys::wait_for(program_);
}

sys::Strings Connection::errors() const {
  constexpr off_t kTail = 2000;
  constexpr size_t kMaxLines = 6;
  const off_t end = std::max<off_t>(::lseek(errors_.get(), 0, SEEK_CUR), 0);
  std::string text(std::min(end, kTail), '\0');
  std::ignore = ::pread(errors_.get(), text.data(), text.size(), end - std::ssize(text));
  std::erase(text, '\r');
  sys::Strings lines = sys::split(text, '\n');
  lines.erase(lines.begin(),
              lines.end() - static_cast<ptrdiff_t>(std::min(lines.size(), kMaxLines)));
  return lines;
}

/// A shell's start-up files may print anything first.
std::string Connection::read_greeting() {
  constexpr size_t kMaxNoise = size_t{1} << 20;
  std::string line;
  for (size_t count = 0; count < kMaxNoise; ++count) {
    char byte = 0;
    if (sys::retry([&] { return ::read(sockets_.first.get(), &byte, 1); }) != 1)
      throw Disconnected();
    if (byte != '\n') {
      line += byte;
    } else if (line.starts_with(kGreeting)) {
      return line.substr(kGreeting.size(), 100);
    } else {
      line.clear();
    }
  }
  refuse("its shell prints too much", "keep its start-up files quiet when there is no terminal");
}

void Connection::refuse(const std::string& problem, const std::string& fix) const {
  const std::string advice = place_.advice();
  throw sys::Error(sys::format("cannot run on {}: {}", url_, problem),
                   advice.empty() ? fix : fix + "; " + advice);
}

void Connection::send_binary(const std::string& machine) {
  utsname own{};
  ::uname(&own);
  if (machine != sys::format("{} {}", own.sysname, own.machine)) {
    refuse(sys::format("it is {}, and this jail is for {} {}", machine, own.sysname, own.machine),
           "install the same release of jail there");
  }
  send_bytes(sockets_.first.get(), sys::read_all(open_own_binary().get(), "jail", SIZE_MAX));
}

void Connection::await_ready() {
  std::string word = read_greeting();
  if (word.starts_with("lacks ")) {
    send_binary(word.substr(word.find(' ') + 1));
    word = read_greeting();
  }
  const std::string said = sys::join(errors(), "; ");
  if (word == "no-command") refuse(command_ + " is not installed there", "install it");
  if (word.starts_with("no-tool "))
    refuse(word.substr(word.find(' ') + 1) + " is not installed there", "install it");
  if (word == "no-folder")
    refuse("jail cannot keep its files there: " + said, "set XDG_STATE_HOME there");
  if (word != "ready") {
    refuse("this jail's binary does not run there: " + said,
           "install the same release of jail there, built for its C library");
  }
  const sys::AllSignalsBlocked blocked;
  relay_ = std::thread([this] {
    multiplexer_.run();
    ::shutdown(sockets_.first.get(), SHUT_RDWR);
  });
}

sys::Fd Connection::open(const Request& request) {
  sys::Fd channel = multiplexer_.open();
  send_message(channel.get(), request);
  return channel;
}

}  // namespace jail::remote
