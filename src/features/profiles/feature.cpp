#include "features/profiles/feature.h"

#include "features/profiles/commands.h"

namespace jail::profiles {
namespace {

std::span<const cli::Subcommand> subcommands() {
  static constexpr cli::Subcommand kTable[] = {
      {"profiles", profiles_command, "List, show, check and import profiles"},
      {"trust", trust_command, "Accept this project's .jail.toml"},
  };
  return kTable;
}

}  // namespace

const Feature kFeature{
    .subcommands = subcommands,
};

}  // namespace jail::profiles
