#include "supervisor/session/detachment.h"

#include <unistd.h>

#include "sandbox/inheritance.h"

namespace jail::supervisor {

void Detachment::leave(const std::string& id, const sys::Fd& messages) {
  if (::getsid(0) != ::getpid()) sys::check(::setsid(), "leave the caller's session");
  sandbox::replace_with_null(STDIN_FILENO);
  sandbox::replace_with_null(STDOUT_FILENO);
  ::dup2(messages.get(), STDERR_FILENO);
  std::exchange(announce_, nullptr)(id);
}

}  // namespace jail::supervisor
