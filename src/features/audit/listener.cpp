// Collects the audit log's events while the command runs: execve calls from seccomp, connections
// and requests from the proxy, and changes to files from inotify. It runs in the supervisor. Paths
// and arguments are read from the command's memory, and are untrusted.
#include <fcntl.h>
#include <sys/syscall.h>

#include <climits>
#include <map>
#include <set>

#include "features/audit/file_watch.h"
#include "features/audit/log.h"
#include "policy/key_table.h"
#include "policy/org/report.h"
#include "sandbox/seccomp_notify.h"
#include "sandbox/usage.h"
#include "supervisor/run_context.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::audit {
namespace {

using sandbox::Notification;

constexpr size_t kMaxArgumentsSize = 65536;
/// How many are remembered, so as not to repeat them.
constexpr size_t kMaxObjections = 4096;

}  // namespace

class Log::Listener : public supervisor::RunningFeature, net::Observer {
 public:
  Listener(Log& log, const supervisor::RunContext& context)
      : log_(log), context_(context), plan_(context.plan) {
    set_loop(&context.loop);
    context.egress.observe(this);
    record_noted_objections();
    if (log_.settings().files.value && plan_.project) watch_files();
    calls_ = context.calls.subscribe([this](const Notification& call) { return see(call); });
    if (context.calls.is_live() && log_.settings().programs.value) return;
    log_.record(Event("unwatched").text("kind", "exec"));
    record_command();
  }

  ~Listener() override {
    calls_.reset();
    context_.egress.observe(nullptr);
    set_loop(nullptr);
  }

  void finish(supervisor::Outcome& /*outcome*/) override {
    if (files_) files_->read();
    record_noted_objections();
  }

 private:
  void set_loop(sys::Loop* loop) {
    const std::lock_guard lock(log_.mutex_);
    log_.loop_ = loop;
  }

  void connection(const policy::Endpoint& target, bool allowed, const std::string& rule) override {
    Event event("connect");
    event.text("host", target.host.text());
    // A refused DNS lookup is recorded with port 0.
    audit::record(context_,
                  event.number("port", target.port).flag("allowed", allowed).text("rule", rule));
    if (report_ == nullptr || !allowed) return;
    record_noted_objections();
    for (const auto& objection : report_->against(context_.current_plan->total, target))
      record_objection(objection);
  }

  /// A grant to the running session can add to those of the start.
  void record_noted_objections() {
    while (report_ != nullptr && noted_ < report_->objections().size())
      record_objection(report_->objections()[noted_++]);
  }

  void record_objection(const policy::Objection& objection) {
    if (objected_.size() >= kMaxObjections) objected_.clear();
    if (!objected_.insert(objection.rule.source + objection.str()).second) return;
    // With ~ for the home, one entry serves every user.
    std::string value = objection.value;
    const policy::Key* key = policy::find_key(objection.key);
    const std::string home = '"' + plan_.user.home.real + "/";
    if ((key == nullptr || key->bound.match == policy::Bound::Match::path) &&
        value.starts_with(home))
      value.replace(0, home.size(), "\"~/");
    log_.record(Event("would_refuse")
                    .text("session", plan_.session)
                    .text("policy", objection.rule.source)
                    .text("key", objection.key)
                    .text("value", log_.redactor_.clean(value))
                    .text("asked_by", objection.asked_by));
  }

  void request(const policy::Endpoint& target, const std::string& method, const std::string& path,
               bool allowed, const std::string& rule) override {
    audit::record(context_, Event("request")
                                .text("host", target.host.text())
                                .number("port", target.port)
                                .text("method", method)
                                .text("path", log_.redactor_.clean(path))
                                .flag("allowed", allowed)
                                .text("rule", log_.redactor_.clean_reason(rule)));
  }

  void placeholder(const policy::Endpoint& target, const std::string& credential,
                   const std::string& reason) override {
    audit::record(context_, Event("placeholder")
                                .text("host", target.host.text())
                                .number("port", target.port)
                                .text("credential", credential)
                                .text("reason", log_.redactor_.clean_reason(reason)));
  }

  bool record_command() {
    command_recorded_ = true;
    return log_.record(Event("exec")
                           .text("path", plan_.spec.program)
                           .list("argv", log_.redactor_.clean(plan_.spec.argv))
                           .text("cwd", plan_.spec.directory));
  }

  /// Runs on the seccomp listener's thread. Returns the errno with which the call should fail, or
  /// 0.
  int see(const Notification& call) {
    const bool is_exec = call.number() == SYS_execve || call.number() == SYS_execveat;
    return !is_exec || !log_.settings().programs.value || record_exec(call) ? 0 : EIO;
  }

  /// True if `pid` is a leader: a process that init forks to start a further command in the jail
  /// (see sandbox/enter.h). It has only the seccomp filters of init, while every other process has
  /// the command's filter on top.
  bool is_leader(pid_t pid) const try {
    const auto filters = [](pid_t process) {
      const auto status = sys::read_file(sys::format("/proc/{}/status", process));
      return sandbox::number_after(status.value_or(""), "Seccomp_filters:");
    };
    const uint64_t count = filters(pid);
    return count != 0 && count == filters(context_.jail.pid());
  } catch (const sys::Error&) {
    return false;
  }

  /// True for the execve by which init starts the command, or a leader a service or `jail enter`.
  /// Its caller is still a copy of init, whose memory and /proc links are closed to the supervisor.
  bool is_made_by_jail(const Notification& call, pid_t parent) try {
    if (!call.path_of(AT_FDCWD).empty() || !call.has_never_executed()) return false;
    if (parent != context_.jail.pid() && !is_leader(parent)) return false;
    // Each of them starts one child. Any other was adopted, or made with CLONE_PARENT.
    return first_children_.try_emplace(parent, call.pid()).first->second == call.pid();
  } catch (const sys::Error&) {
    return false;
  }

  bool record_exec(const Notification& call) {
    const size_t first = call.number() == SYS_execveat ? 1 : 0;
    const auto name = call.text(call.argument(first), PATH_MAX);
    if (!name) {
      const pid_t parent = call.parent();
      if (!is_made_by_jail(call, parent))
        return log_.record(Event("exec").list("argv", {}).flag("unreadable", true));
      // What a leader starts is logged by whoever asked for it.
      return parent != context_.jail.pid() || command_recorded_ || record_command();
    }
    const std::string directory = call.path_of(AT_FDCWD);
    const int from = first == 0 ? AT_FDCWD : static_cast<int>(call.argument(0));
    std::string folder = from == AT_FDCWD ? directory : call.path_of(from);
    if (folder.empty() && from != AT_FDCWD) folder = "/dev/fd/" + std::to_string(from);
    const std::string path = sys::join_path(folder, *name);
    // Leave out a program that does not exist: a search of PATH calls execve for each folder in
    // turn.
    if (from == AT_FDCWD && call.is_missing(path)) return true;
    bool cut = false;
    const sys::Strings argv = call.words(call.argument(first + 1), kMaxArgumentsSize, cut);
    command_recorded_ = command_recorded_ || argv == plan_.spec.argv;
    Event event("exec");
    event.text("path", path).list("argv", log_.redactor_.clean(argv)).text("cwd", directory);
    if (cut) event.flag("truncated", true);
    return log_.record(event);
  }

  void watch_files() try {
    sys::Strings skipped = {".git"};
    for (const auto& name : plan_.total.filesystem.search_skip) skipped.push_back(name.value);
    files_.emplace(plan_.paths.project(), skipped, [this](auto& path, const char* change) {
      log_.record(Event("file").text("path", path).text("change", change));
    });
    files_ready_.emplace(context_.loop, files_->fd());
    read_files();
  } catch (const sys::Error& error) {
    if (log_.settings().required.value) throw;
    context_.print_notice("changes to files are not logged", {error.what()});
    log_.record(Event("unwatched").text("kind", "file"));
  }

  void read_files() {
    files_->read();
    files_ready_->when_readable([this] { read_files(); });
  }

  Log& log_;
  const supervisor::RunContext& context_;
  const plan::Plan& plan_;
  const policy::Report* report_ = policy::Report::of(plan_.policy);
  size_t noted_ = 0;
  std::set<std::string> objected_;
  bool command_recorded_ = false;
  std::map<pid_t, pid_t> first_children_;  ///< By parent.
  std::optional<FileWatch> files_;
  std::optional<sys::Watch> files_ready_;
  sandbox::SeccompListener::Subscription calls_;
};

std::unique_ptr<supervisor::RunningFeature> Log::start(const supervisor::RunContext& context) {
  return writer_ ? std::make_unique<Listener>(*this, context) : nullptr;
}

}  // namespace jail::audit
