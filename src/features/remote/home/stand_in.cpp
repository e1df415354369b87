#include "features/remote/home/stand_in.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>

#include "features/remote/away/borrower.h"
#include "features/remote/home/incoming_draft.h"
#include "features/remote/home/jailed_rsync.h"
#include "features/remote/home/lending.h"
#include "sys/exit_code.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/signals.h"

namespace jail::remote {
namespace {

sigset_t passed_signals() {
  return sys::signal_set({SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2});
}

/// This process ends with the command's status. So the other machine must not choose a signal that
/// would stop it, or that would not end it.
int plausible_status(int status) {
  const int signal = WTERMSIG(status);
  const bool ends = WIFSIGNALED(status) && signal <= SIGRTMAX &&
                    (signal < SIGCHLD || signal > SIGURG) && signal != SIGWINCH;
  return ends ? W_EXITCODE(0, signal) : W_EXITCODE(WIFEXITED(status) ? WEXITSTATUS(status) : 1, 0);
}

struct WrongNode : sys::Error {
  using Error::Error;
};

/// Reads from stdin. Returns "" at the end.
std::string read_input() {
  for (std::string bytes(size_t{1} << 18, '\0');;) {
    pollfd readable{STDIN_FILENO, POLLIN, 0};
    ::poll(&readable, 1, -1);
    const ssize_t size = ::read(STDIN_FILENO, bytes.data(), bytes.size());
    // A background job gets EIO from its terminal.
    if (size >= 0 || (errno != EAGAIN && (errno != EIO || ::isatty(STDIN_FILENO) == 0)))
      return bytes.substr(0, std::max<ssize_t>(size, 0));
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
  }
}

}  // namespace

StandIn::StandIn(std::shared_ptr<const plan::Plan> plan, RemoteRun run,
                 supervisor::Detachment* detachment)
    : plan_(std::move(plan)),
      run_(std::move(run)),
      detachment_(detachment),
      listing_(*plan_, detachment != nullptr),
      control_socket_(listing_.open(*plan_)),
      control_(plan_->session),
      ports_(*plan_, control_),
      proxy_(*plan_, listing_.record(), run_.url, control_, ports_,
             [this] { leave_unfinished(sys::Error("there is no connection to stop it by")); }) {
  for (const auto& port : plan_->total.network.publish) ports_.open(port.value);
}

void StandIn::give_up() {
  run_.remove(plan_->user);
  listing_.conclude(W_EXITCODE(kCannotStart, 0));
}

void StandIn::leave_unfinished(const sys::Error& why) {
  sys::Strings details = {
      sys::format("the run and its result stay on {}; to go on: jail reconnect {}", run_.url,
                  plan_->session),
      "to give them up: jail reconnect --abandon " + plan_->session};
  if (!why.fix().empty()) details.insert(details.begin(), why.fix());
  terminal::print_notice(terminal::Tone::error, why.what(), details);
  renewing_.lock();
  ::_exit(kCannotStart);
}

void StandIn::feed_input() {
  uint64_t given = 0;
  std::optional<std::string> unconfirmed;
  for (;;) {
    const std::shared_ptr<Connection> connection = control_.await();
    try {
      const sys::Fd channel = connection->open(Feed{plan_->session});
      for (;;) {
        if (const auto now = receive_message<uint64_t>(channel.get());
            std::exchange(given, now) != now)
          unconfirmed.reset();
        if (!unconfirmed) unconfirmed = feeds_input_ ? read_input() : "";
        send_message(channel.get(), *unconfirmed);
      }
    } catch (const sys::Error&) {
      if (connection->is_open()) return;
    }
  }
}

/// It uses a thread, because the connection may be dead unnoticed, and the caller must not wait.
void StandIn::send_signal(int number, bool to_group) {
  const sys::AllSignalsBlocked blocked;
  std::thread([this, number, to_group] {
    try {
      control_.call_with_retry("signal", {{"signal", number}, {"group", to_group}}, Json::object());
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the command has ended.
    }
  }).detach();
}

void StandIn::pass_signals() {
  const sigset_t signals = passed_signals();
  for (siginfo_t info{};;) {
    if (::sigwaitinfo(&signals, &info) < 0) continue;
    if (!control_.current() || has_ended_) leave_unfinished(sys::Error("interrupted"));
    send_signal(info.si_signo, info.si_code == SI_KERNEL);
  }
}

void StandIn::renew_secrets() try {
  const Json shape = Json::parse(R"({"wants": [{"name": "", "is_login": false, "has": "",
      "json": false, "fields": {"client_id": "", "client_secret": "", "scope": ""}}]})");
  Renewer renewer(*plan_, run_);
  for (;;) {
    const Json result = control_.call_with_retry(kWantsMethod, Json::object(), shape).result;
    for (const Json& want : result["wants"]) {
      credentials::RefreshWish wish{.json = want["json"]};
      for (const auto& [name, value] : want["fields"].items()) {
        if (!value.get<std::string>().empty()) wish.fields[name] = value;
      }
      std::string value;
      try {
        const std::lock_guard lock(renewing_);
        value = want["is_login"] ? renewer.refresh(want["name"], want["has"], wish)
                                 : renewer.read_again(want["name"]);
      } catch (const sys::Error& error) {
        terminal::print_notice(
            terminal::Tone::error,
            sys::format("cannot renew a secret for {}: {}", run_.url, error.what()));
      }
      control_.call_with_retry(
          kLendMethod, {{"name", want["name"]}, {"is_login", want["is_login"]}, {"value", value}},
          Json::object());
      std::this_thread::sleep_for(std::chrono::milliseconds(200));
    }
    if (result["wants"].empty()) std::this_thread::sleep_for(std::chrono::milliseconds(200));
  }
} catch (const std::exception&) {
  return;  // The session is over.
}

void StandIn::on_running() {
  control_.set(connection_);
  wrong_nodes_ = 0;
  if (std::exchange(is_running_, true)) return;
  if (detachment_ != nullptr)
    detachment_->leave(plan_->session, listing_.create(supervisor::kMessagesSuffix));
  const sigset_t signals = passed_signals();
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  const sys::AllSignalsBlocked blocked;
  std::thread(&StandIn::pass_signals, this).detach();
  if (!run_.has_terminal) std::thread(&StandIn::feed_input, this).detach();
  if (!run_.lent.empty()) std::thread(&StandIn::renew_secrets, this).detach();
}

void StandIn::try_another_node(const sys::Error& why) {
  constexpr int kMaxWrongNodes = 8;
  // A first connection may have needed a password, which a later one cannot ask for.
  if (!is_running_ || ++wrong_nodes_ == kMaxWrongNodes) leave_unfinished(why);
  connection_->close();
  reconnect(false);
}

void StandIn::reconnect(bool is_news) {
  constexpr std::chrono::milliseconds kMaxPause{15'000};
  control_.set(connection_);
  if (is_news && !plan_->is_quiet()) {
    terminal::print_notice(terminal::Tone::notice,
                           sys::format("the connection to {} is lost; trying again", run_.url),
                           {"the run goes on there"});
  }
  for (std::chrono::milliseconds pause{100};; pause = std::min(pause * 2, kMaxPause)) {
    if (const auto why = place_->why_lost()) throw sys::Error(why->what(), why->fix(), kRunIsGone);
    std::this_thread::sleep_for(pause);
    connection_ = std::make_shared<Connection>(*place_, run_.url, plan_->paths, "", false);
    try {
      return connection_->await_ready();
    } catch (const Disconnected&) {
      connection_->close();  // Otherwise release() would wait for an answer on it.
    }
  }
}

Ended StandIn::await_end() {
  const sys::Fd channel = connection_->open(Follow{plan_->session, output_->offsets()});
  for (bool has_reader = true;;) {
    Event event = receive_message<Event>(channel.get());
    if (auto* ended = std::get_if<Ended>(&event)) return std::move(*ended);
    if (const auto* error = std::get_if<sys::Error>(&event)) {
      const std::string text = sys::format("on {}: {}", run_.url, error->what());
      if (error->code() != kRunIsGone) throw sys::Error(text, error->fix());
      throw WrongNode(
          text, error->fix().empty() ? "that name may lead to several machines" : error->fix());
    }
    if (std::holds_alternative<Running>(event)) on_running();
    const auto* output = std::get_if<Output>(&event);
    if (output != nullptr && !output_->take(*output) && std::exchange(has_reader, false))
      send_signal(SIGPIPE, true);
  }
}

supervisor::Outcome StandIn::fetch_result(const Ended& ended) {
  supervisor::Outcome outcome{.status = plausible_status(ended.status),
                              .log_head = sys::printable(ended.log_head),
                              .limit_hit = sys::printable(ended.limit_hit),
                              .plan = plan_};
  for (const auto& target : ended.refused) outcome.refusals.push_back({sys::printable(target)});
  if (!ended.result.empty()) {
    const std::string incoming = remote_folder(plan_->user) + "/incoming";
    const std::string folder = incoming + "/" + plan_->session;
    sys::make_directories(folder);
    fetch_files(*plan_, *connection_, ended.result, folder);
    make_draft(*plan_, run_, folder, outcome);
    sys::remove_tree(sys::open_directory(incoming).get(), plan_->session);
  }
  for (const auto& [suffix, text] : {std::pair(supervisor::kScreenSuffix, &ended.screen),
                                     std::pair(supervisor::kScrollbackSuffix, &ended.scrollback)}) {
    if (!text->empty() && listing_.is_wanted())
      sys::write_all(listing_.create(suffix).get(), *text, "the last screen");
  }
  return outcome;
}

void StandIn::release() try {
  control_.set(nullptr);  // From here on, a closed connection is not a lost one.
  run_.remove(plan_->user);
  const std::shared_ptr<void> afterwards(nullptr, [&](void*) { connection_->close(); });
  if (connection_->is_open()) {
    try {
      receive_answer<Done>(connection_->open(Release{plan_->session}).get());
    } catch (const sys::Error& error) {
      if (has_ended_)
        terminal::print_notice(terminal::Tone::notice, sys::format("the run's files stay on {}: {}",
                                                                   run_.url, error.what()));
    }
  }
  place_->release();
} catch (const sys::Error& error) {
  terminal::print_notice(error);
}

supervisor::Outcome StandIn::follow(std::unique_ptr<Place> place,
                                    std::shared_ptr<Connection> connection, sys::Fd first_viewer,
                                    bool feeds_input) {
  place_ = std::move(place);
  connection_ = std::move(connection);
  feeds_input_ = feeds_input;
  const sigset_t broken_pipe = sys::signal_set({SIGPIPE});
  ::pthread_sigmask(SIG_BLOCK, &broken_pipe, nullptr);
  supervisor::Outcome outcome{.status = W_EXITCODE(kCannotStart, 0)};
  try {
    output_.emplace(*plan_, run_.has_terminal);
    {
      const sys::AllSignalsBlocked blocked;
      if (sys::Fd viewer = detachment_ != nullptr ? detachment_->take_viewer() : sys::Fd())
        proxy_.add_first_viewer(std::move(viewer), detachment_->size(), std::move(first_viewer),
                                connection_);
      proxy_.listen(std::move(control_socket_));
    }
    for (bool is_home = false; !is_home;) {
      try {
        const Ended ended = await_end();
        has_ended_ = true;
        outcome = fetch_result(ended);
        is_home = true;
      } catch (const Disconnected&) {
        if (connection_->is_open())
          throw sys::Error(
              sys::format("on {}: {}", run_.url, sys::join(connection_->errors(), "; ")));
        reconnect(true);
      } catch (const WrongNode& error) {
        try_another_node(error);
      }
    }
  } catch (const sys::Error& error) {
    if (error.code() != kRunIsGone) leave_unfinished(error);
    terminal::print_notice(error);
  }
  release();
  renewing_.lock();
  proxy_.conclude(outcome.status);
  listing_.conclude(outcome.status);
  return outcome;
}

}  // namespace jail::remote
