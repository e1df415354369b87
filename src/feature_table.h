// The interface through which the core calls a feature, in any of jail's processes. The table is
// constant and trusted. A feature is a folder in features/ that defines one Feature, and a row in
// features/table.cpp. ARCHITECTURE.md shows how to add one.
#pragma once

#include <memory>
#include <span>

namespace jail {

namespace policy {
struct Key;
struct Layers;
struct Option;
}  // namespace policy
namespace host {
struct Project;
struct User;
}  // namespace host
namespace plan {
class Explanation;
class RunState;
struct Additions;
struct Contribution;
struct Implied;
struct PartialPlan;
struct Plan;
struct Request;
}  // namespace plan
namespace proxy {
struct ExtensionHook;
}
namespace supervisor {
class RunningFeature;
struct Method;
struct RunContext;
}  // namespace supervisor
namespace cli {
struct Subcommand;
}

/// Any member may be null. They are listed in the order in which a run uses them.
struct Feature {
  /// Its keys in a profile.
  std::span<const policy::Key> (*keys)() = nullptr;
  /// The options of `jail` that set those keys.
  std::span<const policy::Option> (*options)() = nullptr;
  /// Adds settings that it has stored for the project to the layers that are about to be merged.
  void (*add_layers)(const host::User&, const host::Project&, const plan::Request&,
                     policy::Layers&) = nullptr;
  /// What the user's own settings add to the request. The profiles are then merged once more.
  plan::Implied (*imply)(const plan::PartialPlan&) = nullptr;

  /// Removes grants from the merged policy, before any other step has read it. It never adds one.
  void (*narrow)(plan::PartialPlan&) = nullptr;

  /// Called in place of all later steps if the org policy refuses the run. The plan then holds only
  /// that policy's own settings.
  void (*on_refusal)(const plan::PartialPlan&, const char* reason) = nullptr;

  /// Returns the feature's state for a run, which lives from before the plan is made until the jail
  /// is gone. `jail explain` and `jail why` do not call it.
  std::unique_ptr<plan::RunState> (*open)(const plan::PartialPlan&) = nullptr;
  /// Returns what the run needs for this feature. It sees the earlier features' contributions, and
  /// changes nothing that the user owns, because `jail explain` and `jail why` call it too.
  plan::Contribution (*contribute)(const plan::PartialPlan&) = nullptr;
  /// Like `contribute`, for what depends on Plan::facts. Plan::spec is still empty.
  plan::Additions (*complete)(const plan::Plan&) = nullptr;
  /// Adds its rows to `jail explain` and to the first record of the audit log.
  void (*explain)(const plan::Plan&, plan::Explanation&) = nullptr;

  /// What it adds when a running session is granted a path. The plan has that grant already.
  plan::Contribution (*contribute_to_grant)(const plan::PartialPlan&) = nullptr;

  /// Starts the part that runs in the supervisor while the command does. Returns null if this run
  /// needs none.
  std::unique_ptr<supervisor::RunningFeature> (*start)(const supervisor::RunContext&) = nullptr;
  /// Its part in the confined proxy process, where bytes from the command or the network are
  /// parsed.
  const proxy::ExtensionHook* proxy_extension = nullptr;
  /// Its methods on the control socket.
  std::span<const supervisor::Method> (*methods)() = nullptr;
  std::span<const cli::Subcommand> (*subcommands)() = nullptr;
};

/// The table of features.
std::span<const Feature* const> features();

}  // namespace jail
