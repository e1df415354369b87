#include "sandbox/init_children.h"

#include "sandbox/enter.h"
#include "sandbox/process_tree.h"

namespace jail::sandbox {

void InitChildren::obey(Order message) {
  if (auto* enter = std::get_if<order::Enter>(&message)) {
    // The descriptor is missing if init was at its limit on open files. The kernel then closes it,
    // which the caller notices.
    if (enter->caller) admit(InitChannel(std::move(enter->caller)));
  } else if (const auto* freeze = std::get_if<order::Freeze>(&message)) {
    set_frozen(freeze->frozen);
    control_.send(report::Frozen{});
  } else if (const auto* end = std::get_if<order::Stop>(&message)) {
    stop(end->grace);
  } else if (const auto* linger = std::get_if<order::Linger>(&message)) {
    lingering_ = linger->grace;
  } else if (!std::holds_alternative<order::Resume>(message) || !freezer_.is_frozen()) {
    job_.obey(message);
  }
}

void InitChildren::admit(const InitChannel& caller) const {
  // A process that starts after the SIGTERM would use up the whole grace period, and be killed.
  if (deadline_)
    return report_failure(caller, sys::Error("the session is stopping", {}, ESHUTDOWN));
  fork_leader(spec_, filter_, caller);
}

void InitChildren::set_frozen(bool frozen) {
  job_.report_stops(!frozen);
  frozen ? freezer_.freeze() : freezer_.thaw();
}

void InitChildren::stop(std::chrono::milliseconds grace) {
  const bool first = !deadline_;
  deadline_ = std::min(deadline_.value_or(Clock::time_point::max()), Clock::now() + grace);
  if (!first) return;  // Many programs take a second SIGTERM as an order to exit at once.
  job_.cancel_start(SIGTERM);
  signal_other_processes(SIGTERM);
  freezer_.thaw();
  job_.report_stops(false);
  signal_other_processes(SIGCONT);
}

bool InitChildren::are_done() {
  if (job_.status() && lingering_ && !deadline_) stop(*lingering_);
  if (deadline_ && Clock::now() >= *deadline_) return true;
  // Reap here too, since the others' SIGCHLD may have been merged with the command's.
  return job_.status() && !(deadline_ && reap_children());
}

int InitChildren::timeout() const {
  if (!deadline_) return -1;
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(*deadline_ - Clock::now());
  return static_cast<int>(std::max<int64_t>(left.count(), 0));
}

}  // namespace jail::sandbox
