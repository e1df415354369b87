// What the core knows of a feature. A feature is a folder in features/ that defines one Feature,
// and a row in features/table.cpp. ARCHITECTURE.md shows how to add one.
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

  /// Takes away from the merged policy, before any other step has read it. It never grants.
  void (*narrow)(plan::PartialPlan&) = nullptr;

  /// Only for a run that the org policy has refused, in place of all later steps. The plan holds
  /// that policy's own settings and no others.
  void (*on_refusal)(const plan::PartialPlan&, const char* reason) = nullptr;

  /// Only for a run: returns what it keeps from before the plan until after the jail is gone.
  std::unique_ptr<plan::RunState> (*open)(const plan::PartialPlan&) = nullptr;
  /// What the run needs for it. It sees the sum of the earlier rows, and changes nothing that the
  /// user owns, because `jail explain` and `jail why` call it too.
  plan::Contribution (*contribute)(const plan::PartialPlan&) = nullptr;
  /// The same for what depends on Plan::facts. Plan::spec is still empty.
  plan::Additions (*complete)(const plan::Plan&) = nullptr;
  /// Adds its rows to `jail explain` and to the first record of the audit log.
  void (*explain)(const plan::Plan&, plan::Explanation&) = nullptr;

  /// What it adds when a running session is granted a path. The plan has that grant already.
  plan::Contribution (*contribute_to_grant)(const plan::PartialPlan&) = nullptr;

  /// Starts what it does beside the command. Returns null if this run has no use for that.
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
