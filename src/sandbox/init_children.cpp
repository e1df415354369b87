#include "sandbox/init_children.h"

#include "sandbox/enter.h"
#include "sandbox/process_tree.h"

namespace jail::sandbox {
namespace {

using Type = Message::Type;

}  // namespace

void InitChildren::obey(Message message) {
  switch (message.type) {
    case Type::enter:
      return fork_leader(spec_, filter_, Channel(std::move(message.fd)));
    case Type::freeze:
      set_frozen(message.number != 0);
      return void(control_.send(Type::frozen));
    case Type::stop:
      return stop(std::chrono::milliseconds(message.number));
    case Type::linger:
      lingering_.emplace(message.number);
      return;
    default:
      if (message.type != Type::resume || !freezer_.is_frozen()) job_.obey(message);
  }
}

void InitChildren::set_frozen(bool frozen) {
  job_.report_stops(!frozen);
  frozen ? freezer_.freeze() : freezer_.thaw();
}

void InitChildren::stop(std::chrono::milliseconds grace) {
  const bool first = !deadline_;
  deadline_ = std::min(deadline_.value_or(Clock::time_point::max()), Clock::now() + grace);
  if (!first) return;  // To many programs a second SIGTERM means "at once".
  job_.call_off(SIGTERM);
  signal_other_processes(SIGTERM);
  freezer_.thaw();
  job_.report_stops(false);
  signal_other_processes(SIGCONT);
}

bool InitChildren::are_done() {
  if (job_.status() && lingering_ && !deadline_) stop(*lingering_);
  if (deadline_ && Clock::now() >= *deadline_) return true;
  // The others' SIGCHLD may have been spent on the command.
  return job_.status() && !(deadline_ && reap_children());
}

int InitChildren::timeout() const {
  if (!deadline_) return -1;
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(*deadline_ - Clock::now());
  return static_cast<int>(std::max<int64_t>(left.count(), 0));
}

}  // namespace jail::sandbox
