#include "sandbox/seccomp_listener.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <array>

#include "sys/path.h"
#include "sys/signals.h"

namespace jail::sandbox {

SeccompListener::SeccompListener(sys::Fd listener, sys::Fd monitor, Decider decider,
                                 std::function<void(const sys::Error&)> on_failure)
    : listener_(std::move(listener)),
      monitor_(std::move(monitor), size_t{1} << 20),
      decider_(std::move(decider)),
      on_failure_(std::move(on_failure)) {
  constexpr unsigned long kSetFlags = SECCOMP_IOW(4, uint64_t);  // Linux 6.6
  constexpr unsigned long kWakeOnThisCpu = 1;
  if (!listener_) return;
  wake_up_ = sys::own(::eventfd(0, EFD_CLOEXEC), "make an eventfd");
  if (monitor_.fd() >= 0) monitor_.send(monitor::Doorbell{ipc::duplicate(wake_up_.get())});
  ::ioctl(listener_.get(), kSetFlags, kWakeOnThisCpu);
  const sys::AllSignalsBlocked blocked;
  thread_ = std::thread([this] { serve(); });
}

SeccompListener::~SeccompListener() { finish(); }

void SeccompListener::finish() {
  if (!thread_.joinable()) return;
  between_writes([this] { is_stopping_ = true; });
  thread_.join();
}

void SeccompListener::between_writes(const std::function<void()>& work) {
  const std::lock_guard lock(mutex_);
  work();
  ::eventfd_write(wake_up_.get(), 1);
}

SeccompListener::Subscription SeccompListener::subscribe(Observer observer) {
  const std::lock_guard lock(mutex_);
  const auto place = observers_.insert(observers_.end(), std::move(observer));
  return {this, [place](SeccompListener* self) {
            const std::lock_guard held(self->mutex_);
            self->observers_.erase(place);
          }};
}

SeccompListener::Subscription SeccompListener::handle_writes(monitor::WriteHandler& handler,
                                                             const sys::Strings& folders) {
  const std::lock_guard lock(mutex_);
  for (const auto& folder : folders) handler.add_folder(folder);
  handler_ = &handler;
  folders_ = folders;
  return {this,
          [](SeccompListener* self) { self->between_writes([&] { self->handler_ = nullptr; }); }};
}

void SeccompListener::add_folder(const std::string& path) {
  if (monitor_.fd() < 0) return;
  between_writes([&] {
    if (handler_ != nullptr) handler_->add_folder(path);
    folders_.push_back(path);
  });
  monitor_.send(monitor::Watch{path});
}

void SeccompListener::set_interest(const monitor::Interest& interest) const {
  monitor_.send(interest);
}

void SeccompListener::announce_writes(monitor::Announcer announcer) const {
  if (monitor_.fd() >= 0) monitor_.send(std::move(announcer));
}

void SeccompListener::serve() try {
  constexpr int kPauseMilliseconds = 2;
  request_short_time_slice();
  const bool has_monitor = monitor_.fd() >= 0;
  int input = has_monitor ? monitor_.fd() : listener_.get();
  std::unique_lock lock(mutex_);
  for (;;) {
    const auto wait = handler_ != nullptr ? handler_->next_wait() : monitor::WriteHandler::Wait();
    const int timeout = is_stopping_ ? 0 : wait.timeout;
    std::array<pollfd, 3> events = {
        {{input, POLLIN, 0}, {wait.fd, POLLIN, 0}, {wake_up_.get(), POLLIN, 0}}};
    lock.unlock();
    const bool may_pause = std::exchange(may_pause_, false);
    int ready = ::poll(events.data(), events.size(), may_pause ? 0 : timeout);
    if (may_pause && events[0].revents == 0) {
      ::poll(&events[2], 1, kPauseMilliseconds);
      ready = ::poll(events.data(), events.size(), timeout);
    }
    lock.lock();
    if (ready < 0) continue;
    if (eventfd_t count = 0; events[2].revents != 0) ::eventfd_read(wake_up_.get(), &count);
    if (is_stopping_ && (!has_monitor || (timeout == 0 && events[0].revents == 0))) return;
    if (handler_ != nullptr && (ready == 0 || events[1].revents != 0))
      handler_->catch_up(ready == 0);
    if (events[0].revents == 0) continue;
    if (has_monitor ? !take_report() : (events[0].revents & POLLHUP) != 0) {
      input = -1;
    } else if (!has_monitor) {
      take_notification();
    }
  }
} catch (const sys::Error& error) {
  on_failure_(error);
} catch (const std::exception& error) {
  on_failure_(sys::Error(error.what()));
}

void SeccompListener::take_notification() {
  seccomp_notif notice{};
  if (::ioctl(listener_.get(), SECCOMP_IOCTL_NOTIF_RECV, &notice) == 0)
    answer(Notification(notice));
}

bool SeccompListener::take_report() {
  const std::optional<monitor::Report> report = monitor_.receive();
  if (report) std::visit([this](const auto& message) { handle(message); }, *report);
  return report.has_value();
}

int SeccompListener::observe(const Notification& call) {
  for (const auto& observer : observers_) {
    try {
      if (const int error = observer(call); error != 0) return error;
    } catch (const std::exception&) {
      continue;  // The process has gone while it was being looked at.
    }
  }
  return 0;
}

void SeccompListener::answer(const Notification& call) {
  const Reply reply = reply_to(call);
  const int error = observe(call);
  if (error == kHeld) return;
  if (error != 0) return reply.finish(error);
  if (!decider_ || !decider_(call, listener_.get())) reply.continue_call();
}

void SeccompListener::handle(const monitor::ObservedCall& call) {
  f_owner_ex owner{};
  ::fcntl(call.owned.get(), F_GETOWN_EX, &owner);
  seccomp_notif notice{.id = call.id, .pid = static_cast<uint32_t>(owner.pid)};
  notice.data.nr = call.number;
  if (call.arguments.size() != std::size(notice.data.args)) ipc::throw_malformed("it is cut short");
  std::ranges::copy(call.arguments, notice.data.args);
  if (call.is_write) {
    monitor_.send(monitor::Verdict{.error = observe(Notification(notice))});
    return;
  }
  if (handler_ != nullptr) handler_->catch_up(false);
  answer(Notification(notice));
}

void SeccompListener::require_watched(const monitor::Write& write) const {
  const auto is_watched = [&](const std::string& path) {
    return path.find('\0') == std::string::npos && path == sys::normalize(path) &&
           std::ranges::any_of(folders_,
                               [&](auto& folder) { return sys::is_within(path, folder); });
  };
  const bool has_source = write.kind != monitor::Write::Kind::symlink && !write.source.empty();
  if (handler_ == nullptr || !is_watched(write.path) || (has_source && !is_watched(write.source)))
    throw sys::Error("the write monitor named a path outside the grants", {}, EACCES);
}

void SeccompListener::handle(const monitor::Question& question) {
  monitor::Verdict verdict;
  try {
    require_watched(question.write);
    verdict = handler_->decide(question);
  } catch (const sys::Error& error) {
    verdict = {monitor::Verdict::Action::finish, error.code() != 0 ? error.code() : EIO};
  }
  unrecorded_.clear();
  monitor_.send(std::move(verdict));
}

void SeccompListener::handle(const monitor::Result& result) {
  may_pause_ = !result.was_asked;
  if (handler_ != nullptr) require_watched(result.write);
  std::string folder = handler_ != nullptr ? handler_->note(result) : "";
  if (result.is_awaited) monitor_.send(monitor::Verdict());
  if (folder.empty() || folder == unrecorded_) return;
  unrecorded_ = folder;
  monitor_.send(monitor::Unrecorded{std::move(folder)});
}

}  // namespace jail::sandbox
