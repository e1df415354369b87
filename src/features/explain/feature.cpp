#include "features/explain/feature.h"

#include "features/explain/commands.h"
#include "features/explain/why.h"

namespace jail::explain {
namespace {

std::span<const cli::Subcommand> subcommands() {
  static constexpr cli::Subcommand kTable[] = {
      {"explain", explain_command, "Show what a run would get, and why"},
      {"why", why_command, "Say whether a path, host or URL is allowed, and by which rule"},
      {"learn", learn_command, "Run a command, and write the profile that it lacked"},
  };
  return kTable;
}

}  // namespace

const Feature kFeature{
    .start = start_why,
    .subcommands = subcommands,
};

}  // namespace jail::explain
