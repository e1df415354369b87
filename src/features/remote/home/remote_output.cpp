#include "features/remote/home/remote_output.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>

#include "cli/target.h"
#include "features/audit/settings.h"
#include "features/audit/store.h"
#include "host/state.h"
#include "sys/files.h"
#include "terminal/messages.h"
#include "terminal/pty_master.h"

namespace jail::remote {
namespace {

constexpr auto kLogStream = static_cast<size_t>(Output::Stream::log);

std::string logs_at_home(const host::User& user) {
  return audit::log_folder(sys::resolve(user.state).real);
}

}  // namespace

RemoteOutput::RemoteOutput(const plan::PartialPlan& plan, bool has_terminal)
    : plan_(plan), has_terminal_(has_terminal) {
  if (!plan.settings<audit::Audit>().is_on()) return;
  for (const auto& log : audit::list_logs(logs_at_home(plan.user))) {
    if (log.session != plan.session) continue;
    log_ = sys::open_at(AT_FDCWD, log.path, O_WRONLY | O_APPEND);
    ::flock(log_.get(), LOCK_EX);
    offsets_[kLogStream] = sys::stat_of(log_.get()).st_size;
    return;
  }
  log_ = audit::create_log(host::open_state(plan.user, logs_at_home(plan.user)).get(),
                           audit::log_name(plan.paths.project(), plan.session));
}

void RemoteOutput::write_log(const std::string& bytes) try {
  // audit.max_megabytes applies to each kind of event, and there are fewer kinds than this.
  constexpr uint64_t kKinds = 32;
  if (!log_ || is_log_cut_) return;
  if (offsets_[kLogStream] > (plan_.settings<audit::Audit>().max_megabytes.value << 20) * kKinds)
    throw sys::Error("it is too long");
  sys::write_all(log_.get(), bytes, "the log");
} catch (const sys::Error& error) {
  is_log_cut_ = true;
  terminal::print_notice(terminal::Tone::error,
                         std::string("only the other machine has the whole log: ") + error.what());
}

bool RemoteOutput::take(const Output& output) {
  constexpr uint64_t kMaxMessagesSize = uint64_t{4} << 20;
  const uint64_t total = offsets_.at(static_cast<size_t>(output.stream)) += output.bytes.size();
  if (output.stream == Output::Stream::log) {
    write_log(output.bytes);
    return true;
  }
  const int fd =
      output.stream == Output::Stream::out && !has_terminal_ ? STDOUT_FILENO : STDERR_FILENO;
  std::string bytes;
  if (has_terminal_) {
    if (total <= kMaxMessagesSize) bytes = cli::printable_lines(output.bytes);
  } else if (::isatty(fd) != 0 && !plan_.policy.clipboard.value) {
    clipboard_.feed(output.bytes, bytes);
  } else {
    bytes = output.bytes;
  }
  while (terminal::write_some(fd, bytes) && !bytes.empty()) {
    pollfd writable{fd, POLLOUT, 0};
    ::poll(&writable, 1, -1);
  }
  return bytes.empty();
}

}  // namespace jail::remote
