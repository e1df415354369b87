#include "supervisor/run_context.h"

#include <fcntl.h>
#include <sys/socket.h>

#include "sys/files.h"
#include "sys/path.h"
#include "sys/unix_socket.h"
#include "terminal/messages.h"

namespace jail::supervisor {

void RunContext::publish(const std::string& name, std::string_view content, mode_t mode) const {
  sys::replace_file(run_folder, name, content, mode);
  // The umask may have taken bits out of the mode.
  sys::check(::fchmodat(run_folder, name.c_str(), mode, 0), "publish", name);
}

sys::Fd RunContext::listen(const std::string& name, int type) const {
  sys::Fd socket =
      sys::own(::socket(AF_UNIX, type | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), "make a socket");
  sys::check(sys::bind_unix(socket.get(), sys::join_path(sys::proc_path(run_folder), name)), "bind",
             name);
  // Only the jail sees the folder, and root may be running the command as another user.
  sys::check(::fchmodat(run_folder, name.c_str(), 0666, 0), "open up", name);
  sys::check(::listen(socket.get(), SOMAXCONN), "listen on", name);
  return socket;
}

void RunContext::print_notice(std::string_view text, const sys::Strings& details) const {
  if (plan.request.verbosity == plan::Verbosity::quiet) return;
  if (job.relay() == nullptr && job.line() != nullptr)
    job.line()->mention(terminal::compose(terminal::Tone::notice, text, details));
  if (job.relay() == nullptr || ::isatty(STDERR_FILENO) == 0) {
    return terminal::print_notice(terminal::Tone::notice, text, details);
  }
  job.relay()->show(terminal::compose(terminal::Tone::notice, text, details));
}

}  // namespace jail::supervisor
