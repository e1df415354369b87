#include "cli/commands.h"
#include "cli/parser.h"
#include "sys/exit_code.h"
#include "terminal/messages.h"

int main(int argc, char** argv) {
  using namespace jail;
  try {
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
