#include "features/login/browser.h"

#include <fcntl.h>

#include <csignal>

#include "sys/files.h"
#include "sys/path.h"
#include "sys/process.h"

namespace jail::login {
namespace {

constexpr const char* kSystemPath = "/usr/local/bin:/usr/bin:/bin";

bool names_code(std::string_view variable) {
  return variable.ends_with("PATH") || variable.ends_with("_DIRS") || variable.ends_with("_HOME") ||
         variable == "LD_PRELOAD" || variable == "BASH_ENV";
}

/// Openers are scripts that look up more programs, and direnv and npm put the project on PATH.
sys::Environment browser_environment(const host::HostPaths& paths) {
  sys::Environment environment;
  for (const auto& [name, value] : paths.user().environment) {
    if (!names_code(name)) {
      environment[name] = value;
      continue;
    }
    sys::Strings kept;
    for (const auto& entry : sys::split(value, ':')) {
      if (!entry.starts_with('/')) continue;
      const sys::Resolved path = sys::resolve(entry);
      if (!paths.is_tainted(path)) kept.push_back(path.real);
    }
    if (!kept.empty()) environment[name] = sys::join(kept, ":");
  }
  environment.try_emplace("PATH", kSystemPath);
  environment["PWD"] = "/";
  environment.erase("OLDPWD");
  environment.erase("BROWSER");  // Or xdg-open would fall back on an entry that was passed over.
  return environment;
}

/// Command lines to try, in order.
sys::Strings openers(const sys::Environment& host) {
  const auto has = [&](const char* name) { return !sys::value_of(host, name).empty(); };
  sys::Strings lines = sys::split(sys::value_of(host, "BROWSER"), ':');
  if (has("WSL_DISTRO_NAME")) lines.emplace_back("wslview");
  if (has("DISPLAY") || has("WAYLAND_DISPLAY")) lines.emplace_back("xdg-open");
  return lines;
}

std::string find_opener(const host::HostPaths& paths, const std::string& name,
                        const std::string& search) {
  if (name.find('/') != std::string::npos && !name.starts_with('/')) return "";
  for (const auto& folder : sys::split(search, ':')) {
    std::string candidate = sys::join_path(folder, name);
    const sys::Resolved path = sys::resolve(candidate);
    if (path.kind == sys::Resolved::Kind::file && ::access(path.real.c_str(), X_OK) == 0 &&
        !paths.is_tainted(path)) {
      return candidate;
    }
  }
  return "";
}

/// Empty if `line` names no program that may run. "%s" stands for the URL; no shell is involved.
sys::Strings command_for(const host::HostPaths& paths, const std::string& line,
                         const std::string& search, const std::string& url) {
  const bool is_one_path = line.starts_with('/') && sys::resolve(line).exists();
  sys::Strings words = is_one_path ? sys::Strings{line} : sys::split(line, ' ');
  if (words.empty()) return {};
  words.front() = find_opener(paths, words.front(), search);
  if (words.front().empty()) return {};
  bool placed = false;
  for (size_t i = 1; i < words.size(); ++i) {
    std::string& word = words[i];
    if (word.starts_with('/') && paths.is_tainted(sys::resolve(word))) return {};
    if (word == "'%s'" || word == "\"%s\"") word = "%s";
    if (const size_t at = word.find("%s"); at != std::string::npos) {
      word.replace(at, 2, url);
      placed = true;
    }
  }
  if (!placed) words.push_back(url);
  return words;
}

/// The supervisor has threads, so this allocates nothing. Returns only on failure.
void become(char* const* argv, char* const* envp, int null) {
  for (int number = 1; number < NSIG; ++number) std::signal(number, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
  for (int fd = 0; fd < 3; ++fd) {
    if (::dup2(null, fd) < 0) return;
  }
  if (::chdir("/") != 0 || ::close_range(3, ~0U, CLOSE_RANGE_CLOEXEC) != 0) return;
  ::execve(argv[0], argv, envp);
}

/// Forks twice, so that the browser outlives jail and has neither its session nor its terminal.
void start_detached(sys::Strings words, const sys::Environment& environment) {
  sys::Strings variables = sys::entries_of(environment);
  const std::vector<char*> argv = sys::pointers_to(words);
  const std::vector<char*> envp = sys::pointers_to(variables);
  const sys::Fd null = sys::own(::open("/dev/null", O_RDWR | O_CLOEXEC), "open /dev/null");
  sys::Pipe failure = sys::make_pipe();

  const pid_t middle = sys::check(::fork(), "start", words.front());
  if (middle == 0) {
    ::setsid();
    const pid_t browser = ::fork();
    if (browser > 0) ::_exit(0);
    if (browser == 0) become(argv.data(), envp.data(), null.get());
    const int code = errno;
    std::ignore = ::write(failure.write.get(), &code, sizeof code);
    ::_exit(1);
  }
  failure.write.reset();
  sys::wait_for(middle);
  int code = 0;
  if (sys::retry([&] { return ::read(failure.read.get(), &code, sizeof code); }) > 0) {
    errno = code;
    sys::throw_errno("start", words.front());
  }
}

}  // namespace

void open_in_browser(const host::HostPaths& paths, const std::string& url) {
  const sys::Strings lines = openers(paths.user().environment);
  if (lines.empty()) throw sys::Error("there is no display, and BROWSER is not set");
  const sys::Environment environment = browser_environment(paths);
  for (const auto& line : lines) {
    sys::Strings words = command_for(paths, line, environment.at("PATH"), url);
    if (!words.empty()) return start_detached(std::move(words), environment);
  }
  throw sys::Error("no browser was found outside the places that the command can write");
}

}  // namespace jail::login
