#include "supervisor/outcome.h"

#include <sys/prctl.h>
#include <sys/wait.h>

#include "sys/signals.h"

namespace jail::supervisor {

int Outcome::exit_code() const {
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

void exit_like(const Outcome& outcome) {
  if (WIFSIGNALED(outcome.status)) {
    ::prctl(PR_SET_DUMPABLE, 0);  // The crash was the command's, so jail leaves no core.
    sys::raise_with_default_action(WTERMSIG(outcome.status),
                                   outcome.from_keyboard ? 0 : ::getpid());
  }
  ::_exit(outcome.exit_code());
}

}  // namespace jail::supervisor
