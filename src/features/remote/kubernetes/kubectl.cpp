#include "features/remote/kubernetes/kubectl.h"

#include <poll.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <nlohmann/json.hpp>

#include "host/exec.h"
#include "sys/append.h"
#include "sys/files.h"
#include "sys/format.h"
#include "terminal/messages.h"

namespace jail::remote::kubernetes {
namespace {

/// How long kubectl may take. That includes a login in a browser.
constexpr int kKubectlSeconds = 120;

sys::Fd memory_file(std::string_view content = {}) {
  sys::Fd file = sys::own(::memfd_create("kubectl", MFD_CLOEXEC), "make a file in memory");
  sys::write_all(file.get(), content, "kubectl's input");
  ::lseek(file.get(), 0, SEEK_SET);
  return file;
}

/// Reads the file from its start, without moving the offset that kubectl shares.
std::string printed_to(const sys::Fd& file) {
  std::string text(std::min<size_t>(sys::stat_of(file.get()).st_size, sys::kMaxTextFileSize), '\0');
  text.resize(
      sys::check(::pread(file.get(), text.data(), text.size(), 0), "read kubectl's output"));
  return text;
}

/// The lines of kubectl's stderr, except those of its log, such as "E0101 01:02:03.456 …".
sys::Strings messages_in(const std::string& errors) {
  sys::Strings lines = sys::split(errors, '\n');
  std::erase_if(lines, [](const std::string& line) {
    return line.size() > 8 && line[5] == ' ' && line[8] == ':';
  });
  return lines;
}

bool is_stop_pending() {
  sigset_t pending;
  sigpending(&pending);
  return sigismember(&pending, SIGINT) == 1 || sigismember(&pending, SIGTERM) == 1;
}

/// Returns the wait status. A kubectl that takes long may be asking for a login, so its messages
/// are then shown.
int wait_for_kubectl(pid_t child, const sys::Fd& errors) {
  const sys::Fd process =
      sys::own(static_cast<int>(::syscall(SYS_pidfd_open, child, 0)), "wait for kubectl");
  // After a signal, jail still deletes its Job, but waits less long.
  const auto limit = [] { return is_stop_pending() ? 10 : kKubectlSeconds; };
  size_t shown = 0;
  pollfd end{.fd = process.get(), .events = POLLIN};
  for (int waited = 2; sys::retry([&] { return ::poll(&end, 1, 2000); }) == 0; waited += 2) {
    for (const auto lines = messages_in(printed_to(errors)); shown < lines.size(); ++shown)
      terminal::print_notice(terminal::Tone::notice, "kubectl: " + lines[shown]);
    if (waited >= limit()) ::kill(-child, SIGKILL);
  }
  return sys::wait_for(child);
}

}  // namespace

Kubectl Kubectl::current(const host::HostPaths& paths, const std::string& space) {
  const auto program = host::HostProgram::find({"kubectl"}, paths);
  if (!program) throw sys::Error("--on k8s:// needs kubectl, which is not on PATH", "install it");
  // Without this variable, or with a file that it does not find, kubectl would use another cluster.
  const std::string files = sys::value_of(paths.user().environment, "KUBECONFIG");
  if (files != sys::value_of(program->environment(), "KUBECONFIG") ||
      std::ranges::any_of(sys::split(files, ':'),
                          [](const auto& file) { return file[0] != '/'; })) {
    throw sys::Error(
        sys::format("KUBECONFIG={} is relative, or a jailed command could change it", files),
        "keep that file outside the project and every --write, and name it by its full path");
  }
  Kubectl kubectl(paths, {.kubeconfig = files, .space = space});
  kubectl.target_.context = sys::trim(kubectl.run(
      "read kubectl's settings", {"config", "view", "--output=jsonpath={.current-context}"}));
  return kubectl;
}

sys::Strings Kubectl::command(const sys::Strings& arguments) const {
  sys::Strings words;
  if (target_.kubeconfig != sys::value_of(paths_.user().environment, "KUBECONFIG"))
    words = {"env", "KUBECONFIG=" + target_.kubeconfig};
  sys::append(words, sys::Strings{"kubectl", "--namespace=" + target_.space});
  if (!target_.context.empty()) words.push_back("--context=" + target_.context);
  sys::append(words, arguments);
  return words;
}

std::string Kubectl::run(std::string_view action, const sys::Strings& arguments,
                         std::string_view input) const {
  const auto program = host::HostProgram::find(command(arguments), paths_);
  if (!program) throw sys::Error(sys::format("cannot {}: kubectl is not on PATH", action));
  const std::array streams{memory_file(input), memory_file(), memory_file()};
  const int status = wait_for_kubectl(
      sys::spawn(program->to_spawn({streams[0].get(), streams[1].get(), streams[2].get()})),
      streams[2]);
  if (status == 0) return printed_to(streams[1]);
  const std::string said = sys::join(messages_in(printed_to(streams[2])), " ");
  throw sys::Error(sys::format("cannot {}: {}", action,
                               status == SIGKILL ? "kubectl gave no answer in time"
                               : said.empty()    ? "kubectl failed"
                                                 : said));
}

host::Json Kubectl::get(const std::string& kind, const std::string& name_or_selector) const {
  const std::string action = sys::format("get the {} of the namespace {}", kind, target_.space);
  const std::string text =
      run(action, {"get", kind, name_or_selector, "--ignore-not-found", "--output=json"});
  if (sys::trim(text).empty()) return {};
  host::Json object = host::parse_loose_json(text);
  if (!object.is_object()) throw sys::Error(sys::format("cannot {}: kubectl gave no JSON", action));
  return object;
}

std::vector<host::Json> Kubectl::create(std::string_view action, const host::Json& manifest) const {
  // With --validate=false, an older API server drops the fields that it lacks, and kubectl fetches
  // no schema.
  const std::string text =
      run(action, {"create", "--validate=false", "--filename=-", "--output=jsonpath={@}{'\\n'}"},
          manifest.dump());
  std::vector<host::Json> objects;
  for (const auto& line : sys::split(text, '\n')) objects.push_back(host::parse_loose_json(line));
  if (objects.empty()) throw sys::Error(sys::format("cannot {}: kubectl printed nothing", action));
  return objects;
}

const host::Json& member_at(const host::Json& object, const char* pointer) {
  static const host::Json missing;
  const host::Json::json_pointer path(pointer);
  return object.contains(path) ? object[path] : missing;
}

std::string text_at(const host::Json& object, const char* pointer) {
  const host::Json& member = member_at(object, pointer);
  return member.is_string() ? member.get<std::string>() : "";
}

const host::Json& list_at(const host::Json& object, const char* pointer) {
  static const host::Json empty = host::Json::array();
  const host::Json& member = member_at(object, pointer);
  return member.is_array() ? member : empty;
}

}  // namespace jail::remote::kubernetes
