#include "supervisor/session/session.h"

#include <sys/socket.h>

#include "plan/redactor.h"
#include "supervisor/session/control.h"
#include "supervisor/session/rpc.h"
#include "sys/files.h"
#include "sys/format.h"
#include "terminal/messages.h"

namespace jail::supervisor {
namespace {

constexpr size_t kMaxConnections = 256;
/// File descriptors reserved for control clients, so that a connection flood cannot block `jail
/// stop`.
constexpr int kReservedDescriptors = 8;

/// Sends an error, since a client would mistake a plain close for the end of the session.
void refuse_client(int client) {
  const std::string line = error_line(
      nullptr, sys::Error(sys::format("the session has {} connections already", kMaxConnections),
                          "close some, and try again"));
  ::send(client, line.data(), line.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
}

}  // namespace

Session::Session(const RunContext& the_context, Listing* listing, Detachment* detachment,
                 sys::Fd control_socket)
    : context(the_context), listing_(control_socket ? listing : nullptr) {
  if (terminal::PtyMaster* line = context.job.line())
    display_.emplace(context.loop, *line, context.job.relay(), listing_ && listing_->is_wanted());
  if (listing_ == nullptr) return;
  if (sys::Fd viewer = detachment != nullptr ? detachment->take_viewer() : sys::Fd())
    display_->add_viewer(display_->reserve_viewer(), std::move(viewer), detachment->size(), false);
  const int listening = control_socket.get();
  listener_.emplace(
      context.loop, std::move(control_socket),
      [this, listening](sys::Fd client) {
        if (!is_owner(listening, client.get())) return;
        if (connections_.size() >= kMaxConnections) return refuse_client(client.get());
        connections_.spawn(serve_control(*this, std::move(client)));
      },
      kReservedDescriptors);
}

Display& Session::display() {
  if (display_) return *display_;
  throw sys::Error("this session has no terminal", "start it on one, or with --detach");
}

sys::Task<> Session::set_paused(bool paused) {
  if (stopping_) throw sys::Error("the session is stopping");
  if (state_ == State::starting) throw sys::Error("the session is still starting");
  paused_ = paused;
  for (const auto& feature : context.running) feature->set_paused(paused);
  context.jail.control().send(sandbox::order::Freeze{paused});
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
  for (const auto& feature : context.running) feature->stop(grace);
  context.jail.control().send(sandbox::order::Stop{grace});
}

void Session::finish() {
  if (display_) display_->finish();

  save_screen();
  ended.set();
}

void Session::save_screen() try {
  if (!display_ || listing_ == nullptr || !listing_->is_wanted()) return;
  for (const auto& [suffix, since] : {std::pair(kScreenSuffix, terminal::Excerpt::kScreenOnly),
                                      std::pair(kScrollbackSuffix, uint64_t{0})}) {
    const std::string text =
        plan::Redactor(context.plan).sentence(display_->screen().text({.since = since}));
    if (!text.empty()) sys::write_all(listing_->create(suffix).get(), text, "the last screen");
  }
} catch (const sys::Error& error) {
  terminal::print_notice(error);
}

}  // namespace jail::supervisor
