#include "supervisor/session/session.h"

#include <sys/socket.h>

#include "features/approvals/grants.h"
#include "sandbox/usage.h"
#include "supervisor/session/control.h"
#include "sys/files.h"
#include "sys/format.h"
#include "terminal/messages.h"

namespace jail::supervisor {
namespace {

using Type = sandbox::Message::Type;

constexpr size_t kMaxConnections = 256;
/// Of those that the network leaves spare, so that a command cannot lock its owner out.
constexpr int kBorrowedDescriptors = 8;

/// A client would take a bare close for the end of the session.
void refuse_client(int client) {
  const std::string line = sys::format(
      R"({{"jsonrpc":"2.0","id":null,"error":{{"code":1,"message":"the session has {} connections )"
      R"(already","data":{{"fix":"close some, and try again"}}}}}}{})",
      kMaxConnections, '\n');
  ::send(client, line.data(), line.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
}

/// A detached run has its caller's streams still.
bool asks(const plan::Plan& plan, bool detached) {
  const auto& [wanted, origin] = plan.policy.sessions.ask;
  if (!origin.source.empty()) return wanted;
  return sys::value_of(plan.user.environment, "CI").empty() && ::isatty(STDIN_FILENO) != 0 &&
         (detached || ::isatty(STDOUT_FILENO) != 0);
}

}  // namespace

Session::Session(const RunContext& the_context, plan::Plan& the_plan, const Launch& launch,
                 sys::Fd control_socket)
    : context(the_context),
      plan(the_plan),
      listing_(control_socket ? launch.listing : nullptr),
      services_(the_context, listing_) {
  if (terminal::PtyMaster* line = context.job.line())
    display_.emplace(context.loop, *line, context.job.relay(), listing_ && listing_->is_wanted());
  if (display_ && asks(plan, display_->is_detached())) {
    questions_.emplace(context.loop, *display_,
                       std::chrono::milliseconds(plan.policy.sessions.ask_timeout.value));
  }
  for (const auto start_part : {approvals::start_asking, approvals::start_host_commands})
    parts_.push_back(start_part(*this));
  if (listing_ == nullptr) return;
  root_ = context.open_root();
  user_namespace = context.jail.copy(sandbox::Handle::user_namespace);
  mount_namespace = context.jail.copy(sandbox::Handle::mount_namespace);
  if (sys::Fd viewer = launch.detachment != nullptr ? launch.detachment->take_viewer() : sys::Fd())
    display_->add_viewer(display_->reserve_viewer(), std::move(viewer), launch.detachment->size(),
                         false);
  const int listening = control_socket.get();
  listener_.emplace(
      context.loop, std::move(control_socket),
      [this, listening](sys::Fd client) {
        if (!is_owner(listening, client.get())) return;
        if (connections_.size() >= kMaxConnections) return refuse_client(client.get());
        connections_.spawn(serve_control(*this, std::move(client)));
      },
      kBorrowedDescriptors);
}

void Session::start(sys::Callback start_command) {
  services_.start([this, start_command = std::move(start_command)] {
    state_ = State::running;
    start_command();
  });
}

Display& Session::display() {
  if (display_) return *display_;
  throw sys::Error("this session has no terminal", "start it on one, or with --detach");
}

void Session::record_grant(const char* kind, const std::string& subject, const char* by,
                           const char* scope) const {
  context.record(audit::Event("grant")
                     .text("kind", kind)
                     .text("subject", subject)
                     .text("by", by)
                     .text("scope", scope));
}

void Session::record_host_command(const services::HostCommand& command, bool allowed) const {
  context.record(audit::Event("host_command")
                     .text("name", command.name)
                     .list("argv", context.audit.redactor().clean(command.command))
                     .flag("allowed", allowed));
}

void Session::record_entry(const sys::Strings& argv) const {
  sys::Strings words = argv;
  for (const auto& [variable, origin] : plan.spec.environment) {
    if (words.empty() && variable.name == "SHELL") words = {variable.value};
  }
  if (words.empty()) words = {"/bin/sh"};
  context.record(audit::Event("enter").list("argv", context.audit.redactor().clean(words)));
}

uint64_t Session::memory() const {
  const sandbox::Usage usage(root_.get(), {.isolation = plan.spec.isolation}, context.jail.pid());
  uint64_t total = 0;
  for (auto& member : usage.members()) {
    usage.refine(member);
    total += member.private_bytes + member.shared_bytes;
  }
  return total;
}

sys::Task<> Session::set_paused(bool paused) {
  if (stopping_) throw sys::Error("the session is stopping");
  if (state_ == State::starting) throw sys::Error("the session is still starting");
  paused_ = paused;
  services_.set_paused(paused);
  context.jail.control().send(Type::freeze, paused ? 1 : 0);
  const auto done = freezes_.emplace_back(std::make_shared<sys::Event>());
  co_await done->wait();
}

void Session::on_frozen() {
  if (freezes_.empty()) return;
  const auto done = std::move(freezes_.front());
  freezes_.pop_front();
  done->set();
}

void Session::stop(std::chrono::milliseconds grace) {
  stopping_ = true;
  services_.stop(grace);
  context.jail.control().send(Type::stop, static_cast<int>(grace.count()));
}

void Session::stop_serving() {
  listener_.reset();
  if (questions_) questions_->close();
}

void Session::finish() {
  if (display_) display_->finish();
  services_.finish();
  save_screen();
  ended.set();
}

void Session::save_screen() try {
  if (!display_ || listing_ == nullptr || !listing_->is_wanted()) return;
  for (const auto& [suffix, since] : {std::pair(kScreenSuffix, terminal::Excerpt::kScreenOnly),
                                      std::pair(kScrollbackSuffix, uint64_t{0})}) {
    const std::string text = display_->screen().text({.since = since});
    if (!text.empty()) sys::write_all(listing_->create(suffix).get(), text, "the last screen");
  }
} catch (const sys::Error& error) {
  terminal::print_notice(error);
}

}  // namespace jail::supervisor
