#include "features/changes/feature.h"

#include "features/changes/commands/commands.h"
#include "features/changes/guard/run_folder.h"
#include "features/changes/monitoring.h"
#include "features/changes/protection.h"
#include "features/changes/settings.h"
#include "policy/layers.h"
#include "sys/path.h"

namespace jail::changes {
namespace {

std::span<const policy::Option> options() {
  static constexpr policy::Option kTable[] = {
      {"--draft", nullptr, "filesystem.project", "Keep changes out of the project until jail apply",
       "draft"},
      {"--snapshot", nullptr, "filesystem.snapshot",
       "Record changes for jail undo; default for agents"},
      {"--no-snapshot", nullptr, "filesystem.snapshot", "Do not record them", "false"},
  };
  return kTable;
}

/// A run that is still going may have loosened .jail.toml, so its earlier text counts too.
void add_layers(const host::User& user, const host::Project& project,
                const plan::Request& /*request*/, policy::Layers& layers) {
  auto text = guard::profile_before_runs(user, project.root.real);
  if (!text || (layers.project && layers.project->text == *text)) return;
  layers.project_before = {".jail.toml", project.root.real + "/.jail.toml", std::move(*text)};
}

std::unique_ptr<plan::RunState> open(const plan::PartialPlan& plan) {
  return plan.request.bare ? nullptr : std::make_unique<Protection>(plan);
}

plan::Contribution contribute(const plan::PartialPlan& plan) {
  plan::Contribution out;
  out.monitors_writes = is_monitored(plan);
  if (plan.backend->can().mounts) return out;
  if (const auto& [mode, origin] = plan.policy.project_mode; mode == policy::ProjectMode::draft)
    plan.backend->refuse(origin, "make a draft", "use --snapshot and jail undo");
  // A profile in the project cannot be made read-only, so it is put back at exit.
  for (const auto& file : plan.policy.profile_files) {
    const std::string path = sys::resolve(file).real;
    if (plan.project && sys::is_within(path, plan.paths.project()))
      out.filesystem.guard.push_back(
          {policy::rooted_pattern(path, plan.paths.project()), {"a profile in use"}});
  }
  return out;
}

std::unique_ptr<supervisor::RunningFeature> start(const supervisor::RunContext& context) {
  Protection* protection = context.find<Protection>();
  return protection != nullptr ? protection->start(context) : nullptr;
}

std::span<const cli::Subcommand> subcommands() {
  static constexpr cli::Subcommand kTable[] = {
      {"changes", changes_command, "Show a session's changes, its draft, and what is held"},
      {"apply", apply_command, "Accept a draft, or held changes"},
      {"discard", discard_command, "Drop a draft, or held changes"},
      {"undo", undo_command, "Put the project back as it was before a run"},
      {"snapshot", snapshot_command, "Keep a session's files and home, to fork from"},
      {"fork", fork_command, "Start a new draft from a session or a snapshot"},
  };
  return kTable;
}

}  // namespace

const Feature kFeature{
    .keys = keys,
    .options = options,
    .add_layers = add_layers,
    .open = open,
    .contribute = contribute,
    .start = start,
    .subcommands = subcommands,
};

}  // namespace jail::changes
