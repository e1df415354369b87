#include "features/cleanup/feature.h"

#include "features/cleanup/clean_command.h"

namespace jail::cleanup {
namespace {

std::span<const cli::Subcommand> subcommands() {
  static constexpr cli::Subcommand kTable[] = {
      {"clean", clean_command, "Remove old sessions, homes, logs and undo records"},
  };
  return kTable;
}

}  // namespace

const Feature kFeature{
    .subcommands = subcommands,
};

}  // namespace jail::cleanup
