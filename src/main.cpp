// The entry point of every process that is started from the jail binary: the supervisor, each
// subcommand, outside a jail or inside one, and the helpers that jail starts by exec. It hands the
// command line to cli::dispatch() unread, and prints any exception as an error.
#include <sys/prctl.h>

#include "cli/commands.h"
#include "cli/parser.h"
#include "sys/error.h"
#include "sys/exit_code.h"
#include "terminal/messages.h"

int main(int argc, char** argv) {
  using namespace jail;
  try {
    // Most of these processes come to hold secrets, which a core file or a debugger must not get.
    sys::check(::prctl(PR_SET_DUMPABLE, 0), "close jail's memory");
    auto inherited = sandbox::Inheritance::capture();
    inherited.arguments = {argv + std::min(argc, 1), argv + argc};
    inherited.variables = argv + argc + 1;
    return cli::dispatch({{inherited.arguments.begin(), inherited.arguments.end()}, inherited});
  } catch (const cli::HelpShown&) {
    return 0;
  } catch (const std::exception& error) {
    terminal::print_notice(error);
    return kCannotStart;
  }
}
