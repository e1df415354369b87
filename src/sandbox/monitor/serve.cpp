#include "sandbox/monitor/serve.h"

#include <sys/eventfd.h>
#include <sys/syscall.h>

#include "policy/syscalls.h"
#include "sandbox/monitor/writer.h"

namespace jail::sandbox::monitor {
namespace {

ObservedCall to_observed(const seccomp_notif& notice, bool is_write) {
  sys::Fd file = owned(::eventfd(0, EFD_CLOEXEC));
  const f_owner_ex owner{F_OWNER_TID, static_cast<pid_t>(notice.pid)};
  if (::fcntl(file.get(), F_SETOWN_EX, &owner) != 0) fail(errno);
  return {notice.id,
          notice.data.nr,
          {std::begin(notice.data.args), std::end(notice.data.args)},
          std::move(file),
          is_write};
}

void make_write(const seccomp_notif& notice, const Reply& reply, Areas& areas, Inbox& inbox) {
  const Notification notification(notice);
  const Caller caller(notification);
  try {
    const std::optional<Call> call = decode(caller);
    if (call) return Writer(caller, *call, reply, areas, inbox).run();
  } catch (const Unreadable&) {
    // Init's children cannot be read until they execute a program. They open only /dev/null.
    if (!is_safe_to_continue(notification)) fail(EPERM);
  }
  reply.continue_call();
}

/// Without a network namespace, the supervisor decides every bind(2) but one in a watched folder.
/// It gets that too where a container's filter refuses pidfd_getfd(2). Returns false if the call is
/// the supervisor's.
bool try_to_bind_path(const seccomp_notif& notice, const Reply& reply, Areas& areas, Inbox& inbox) {
  const Notification notification(notice);
  const Caller caller(notification);
  std::optional<Call> call;
  try {
    call = decode(caller);
    if (!call) return false;
    caller.duplicate(call->socket.value_or(-1));
  } catch (const Unreadable&) {
    return false;
  } catch (const sys::Error&) {
    return false;
  }
  return Writer(caller, *call, reply, areas, inbox).bind_if_watched();
}

}  // namespace

Server::Server(const plan::LaunchSpec& spec, int listener, Inbox& inbox, Areas& areas)
    : spec_(spec), listener_(listener), inbox_(inbox), areas_(areas) {
  for (const auto& call : spec.notified_calls)
    observed_.insert(policy::syscall_number(call).value_or(-1));
}

void Server::answer(const seccomp_notif& notice) {
  const Reply reply(listener_, notice.id);
  const int number = notice.data.nr;
  try {
    const bool is_shared_bind = number == SYS_bind && !spec_.scratch.empty();
    if (is_shared_bind && try_to_bind_path(notice, reply, areas_, inbox_)) return;
    if (is_shared_bind || !is_write_call(number)) return inbox_.tell(to_observed(notice, false));
    const int error = observed_.contains(number) ? inbox_.ask(to_observed(notice, true)).error : 0;
    error != 0 ? reply.finish(error) : make_write(notice, reply, areas_, inbox_);
  } catch (const sys::Error& error) {
    reply.finish(error.code() != 0 ? error.code() : EIO);
  } catch (const std::exception&) {
    reply.finish(ENOMEM);
  }
}

}  // namespace jail::sandbox::monitor
