// Brings a layer up to date before the command starts: finishes an install that was cut short,
// restores the packages of an earlier generation, and installs system.packages. The supervisor runs
// scripts for that as root, as sudo would. Their output is not trusted.

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>

#include "features/system_layer/packages.h"
#include "features/system_layer/running.h"
#include "features/system_layer/settings.h"
#include "ipc/task_channel.h"
#include "sys/append.h"
#include "sys/files.h"
#include "sys/format.h"

namespace jail::system_layer {
namespace {

/// The lock makes the runs of one repository take turns, since apt does not wait for the lock on
/// its lists.
constexpr const char* kScriptStart = R"(exec 9>/var/lib/jail/lock && flock 9
get() { apt-get -q -y -o Dpkg::Options::=--force-confold "$@" 9>&-; }
)";
constexpr const char* kRecoverScript = R"sh(
broken=$(dpkg-query -W -f '${db:Status-Abbrev}${binary:Package}\n' | sed -n 's/^.H.//p;t;s/^..R//p')
dpkg --force-confold --configure -a 9>&-
if [ -n "$broken" ]; then
  get install --reinstall $broken || dpkg --remove --force-remove-reinstreq $broken 9>&-
fi
get --fix-broken install
)sh";
constexpr const char* kOfferedScript = R"(get update -o APT::Update::Error-Mode=any || exit
apt-cache madison "$@" | sed -n 's/^ *\([^ :]*\).* Packages$/offered \1/p'
)";
constexpr const char* kRestoreScript = R"(get install "$@")";
constexpr const char* kInstallScript = R"(get update; get install "$@")";

sys::Strings last_lines(const std::string& output) {
  constexpr size_t kLines = 8;
  sys::Strings lines = sys::split(output, '\n');
  lines.erase(lines.begin(), lines.end() - static_cast<ptrdiff_t>(std::min(kLines, lines.size())));
  for (auto& line : lines) line = sys::trim(line);
  return lines;
}

void report_unrestored(const std::string& output) {
  sys::Strings details = last_lines(output);
  details.emplace_back("the next start tries again; to do without them: jail clean --system");
  terminal::print_notice(terminal::Tone::error, "cannot restore the layer's packages", details);
}

}  // namespace

void RunningRoot::when_ready(const sys::Callback& ready) { tasks_.spawn(update(ready)); }

sys::Task<> RunningRoot::update(sys::Callback ready) {
  try {
    co_await recover();
    co_await restore();
    co_await install();
    context_.loop.post(ready);
  } catch (const sys::Error& error) {
    context_.loop.post([error] { throw sys::Error(error); });
  }
}

sys::Task<> RunningRoot::recover() {
  std::vector<std::pair<std::string, sys::Fd>> marks;
  for (const auto& entry : sys::list_directory(layer_.generation(), kBusyFolder)) {
    const std::string path = sys::format("{}/{}", kBusyFolder, entry.name);
    sys::Fd mark = sys::try_open(layer_.generation(), path, O_RDONLY);
    if (mark && ::flock(mark.get(), LOCK_EX | LOCK_NB) == 0)
      marks.emplace_back(path, std::move(mark));
  }
  if (marks.empty()) co_return;
  const int root = context_.jail.root();
  if (!sys::list_directory(root, "var/lib/dpkg/updates").empty() ||
      has_unfinished_package(sys::read_file_at(root, kDpkgStatus).value_or(""))) {
    context_.print_notice("finishing an install that was cut short");
    const ScriptResult result = co_await run_script(kRecoverScript, {});
    if (!result.is_ok) {
      sys::Strings details = last_lines(result.output);
      details.emplace_back("repair it with sudo, or start with a new layer: jail clean --system");
      terminal::print_notice(terminal::Tone::error, "cannot finish that install", details);
    }
  }
  record_packages(layer_.generation(), root);
  for (const auto& [path, mark] : marks) ::unlinkat(layer_.generation(), path.c_str(), 0);
}

sys::Task<> RunningRoot::restore() {
  const int generation = layer_.generation();
  const auto previous = sys::read_file_at(generation, kPreviousFile);
  const sys::Strings wanted =
      sys::split(sys::read_file_at(generation, kRestoreFile).value_or(""), '\n');
  if (wanted.empty()) co_return;

  sys::Strings names;
  for (const auto& entry : wanted) {
    if (!entry.ends_with('-')) names.push_back(entry);
  }
  const ScriptResult offered = co_await run_script(kOfferedScript, names);
  if (!offered.is_ok) co_return report_unrestored(offered.output);
  const sys::Strings lines = sys::split(offered.output, '\n');
  sys::Strings lost;
  sys::Strings arguments;
  names.clear();
  for (const auto& entry : wanted) {
    if (entry.ends_with('-')) {
      // apt refuses to remove what it does not know.
      if (missing_packages(generation, {bare_name(entry)}).empty()) arguments.push_back(entry);
    } else if (sys::contains(lines, "offered " + bare_name(entry))) {
      arguments.push_back(entry);
      names.push_back(bare_name(entry));
    } else {
      lost.push_back(bare_name(entry));
    }
  }
  if (!lost.empty()) {
    terminal::print_notice(
        terminal::Tone::notice,
        "the system layer is rebuilt without these packages, which no package source has: " +
            sys::join(lost, ", "),
        {"install those again with `sudo dpkg -i`"});
  }
  if (!names.empty())
    context_.print_notice("restoring the system layer: " + terminal::abridged_list(names));
  const ScriptResult result = co_await run_script(kRestoreScript, arguments);
  if (!result.is_ok) co_return report_unrestored(result.output);
  ::unlinkat(generation, kRestoreFile, 0);
  if (previous && lost.empty()) remove_generation(layer_.layout(), *previous);
}

sys::Task<> RunningRoot::install() {
  const auto& wanted = context_.plan.settings<SystemSettings>().packages;
  const sys::Strings missing =
      missing_packages(layer_.generation(), policy::without_origins(wanted));
  if (missing.empty()) co_return;
  context_.print_notice("installing " + terminal::abridged_list(missing));
  const ScriptResult result = co_await run_script(kInstallScript, missing);
  if (result.is_ok) co_return;
  terminal::print_notice(terminal::Tone::error, "apt failed", last_lines(result.output));
  std::ranges::find(wanted, missing.front(), &policy::Sourced<std::string>::value)
      ->origin.fail("cannot install " + terminal::abridged_list(missing),
                    "correct system.packages, or fix what apt reports above");
}

sys::Task<RunningRoot::ScriptResult> RunningRoot::run_script(std::string script,
                                                             sys::Strings arguments) {
  constexpr size_t kMaxOutputSize = size_t{1} << 20;
  sys::Environment variables;
  for (const auto& [variable, origin] : context_.plan.spec.environment)
    variables[variable.name] = variable.value;
  variables = variables_for_root(variables, false);
  variables["PATH"] = kRootPath;
  variables["LC_ALL"] = "C";
  sys::Pipe pipe = sys::make_pipe();
  SudoRequest request;
  request.argv = {"sh", "-c", kScriptStart + script, "sh"};
  sys::append(request.argv, arguments);
  request.environment = sys::entries_of(variables);
  request.directory = "/";
  request.output = ipc::duplicate(pipe.write.get());
  request.errors = std::move(pipe.write);
  std::pair<sys::Fd, sys::Fd> sockets = sys::make_socket_pair(SOCK_SEQPACKET);
  start_helper(std::move(request), std::move(sockets.second));

  ScriptResult result;
  sys::Watch watch(context_.loop, pipe.read.get());
  const sys::Callback read = [&] {
    std::array<char, 65536> bytes{};
    const ssize_t size = ::read(pipe.read.get(), bytes.data(), bytes.size());
    result.output.append(bytes.data(), std::max<ssize_t>(size, 0));
    if (result.output.size() > kMaxOutputSize) result.output.erase(0, kMaxOutputSize / 2);
    if (size != 0) watch.when_readable(read);
  };
  watch.when_readable(read);
  ipc::TaskChannel<SudoMessage, SudoReply> channel(context_.loop, std::move(sockets.first),
                                                   ipc::kMaxInlineSize);
  const std::optional<SudoReply> reply = co_await channel.receive();
  read();
  if (!reply) throw sys::Error("sudo's helper has ended");
  if (const auto* failure = std::get_if<sys::Error>(&*reply)) throw *failure;
  result.is_ok = std::get<SudoExited>(*reply).status == 0;
  result.output += "\n" + std::get<SudoExited>(*reply).notice;
  co_return result;
}

}  // namespace jail::system_layer
