// Collects the audit log's events while the command runs: programs from seccomp, connections and
// requests from the proxy, and changes to files from inotify. It runs in the supervisor. The
// command chose the domains and paths, so they are not trusted.
#include <set>

#include "features/audit/exec_log.h"
#include "features/audit/file_watch.h"
#include "features/audit/log.h"
#include "policy/key_table.h"
#include "policy/org/report.h"
#include "supervisor/run_context.h"

namespace jail::audit {
namespace {

/// How many of the org policy's objections are remembered, so that each is logged once.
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
    if (log_.settings().programs.value) {
      calls_ = context.calls.subscribe(std::bind_front(&ExecLog::observe, &programs_));
      if (context.calls.is_live()) return;
    }
    log_.record(Event("unwatched").text("kind", "exec"));
    programs_.record_command();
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
  ExecLog programs_{log_, context_};
  std::optional<FileWatch> files_;
  std::optional<sys::Watch> files_ready_;
  sandbox::SeccompListener::Subscription calls_;
};

std::unique_ptr<supervisor::RunningFeature> Log::start(const supervisor::RunContext& context) {
  return writer_ ? std::make_unique<Listener>(*this, context) : nullptr;
}

}  // namespace jail::audit
