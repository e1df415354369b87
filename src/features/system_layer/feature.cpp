#include "features/system_layer/feature.h"

#include <fcntl.h>

#include "cli/commands.h"
#include "features/audit/settings.h"
#include "features/command_rules/settings.h"
#include "features/system_layer/host_files.h"
#include "features/system_layer/packages.h"
#include "features/system_layer/running.h"
#include "features/system_layer/settings.h"
#include "features/system_layer/sources.h"
#include "sys/files.h"
#include "sys/format.h"

namespace jail::system_layer {
namespace {

constexpr const char* kChangingVerbs =
    "install|reinstall|remove|purge|update|upgrade|dist-upgrade|full-upgrade|autoremove|autopurge|"
    "build-dep|satisfy";

/// Side jails hold secrets, so they run on the host's own system.
bool has_layer(const plan::PartialPlan& plan) {
  return !plan.request.bare && !plan.request.side_jail &&
         plan.settings<SystemSettings>().has_layer();
}

void check_enforceable(const plan::PartialPlan& plan) {
  const SystemSettings& settings = plan.settings<SystemSettings>();
  if (!plan.backend->can().mounts || plan.backend->can().own_kernel)
    plan.backend->refuse(settings.origin(), "mount a system layer");
  const auto& rules = plan.settings<command_rules::CommandRules>().rules;
  if (settings.installs() && !rules.empty()) {
    settings.origin().fail(
        sys::format("the command rule at {} could not be enforced on the programs that root starts",
                    rules.front().origin.str()),
        "install the packages on your machine, or in a system for --root");
  }
  const audit::Audit& log = plan.settings<audit::Audit>();
  const bool is_orgs = sys::contains(plan.policy.org_files, log.programs.origin.source);
  if (settings.installs() && log.programs.value && (log.required.value || is_orgs)) {
    settings.origin().fail(
        sys::format("{} requires a log of every program, and those that root starts are not logged",
                    (log.required.value ? log.required : log.programs).origin.str()),
        "install the packages on your machine, or in a system for --root");
  }
}

std::string sudo_script() {
  return sys::format("#!/bin/sh\nexec {} {} \"$@\"\n", plan::kOwnBinary, kSudoSubcommand);
}

/// Adds the shims for sudo, apt and apt-get. Without system.apt, they tell the user how to get
/// root. apt-get still runs then, as it has uses without root.
void add_shims(const plan::PartialPlan& plan, bool has_apt, plan::Contribution& out) {
  const bool has_sudo = plan.settings<SystemSettings>().apt.value;
  const std::string hint = sys::format(
      "printf '%s\\n' 'jail: there is no root in this jail' '      to install packages on a "
      "private layer, start it with: jail -p apt {}…' >&2",
      has_apt ? "" : "--root DEBIAN.tar ");
  const std::string path = plan.paths.variable("PATH");
  const policy::Origin origin{"jail"};
  out.add_shim("sudo", has_sudo ? sudo_script() : "#!/bin/sh\n" + hint + "\nexit 1\n", path,
               origin);
  if (!has_apt) return;
  for (const char* name : {"apt", "apt-get"}) {
    const std::string real = sys::format("/usr/bin/{} \"$@\"", name);
    const std::string changing =
        has_sudo ? sys::format("exec {} {} -E {}", plan::kOwnBinary, kSudoSubcommand, real)
                 : sys::format("{} && exit; status=$?; {}; exit $status", real, hint);
    out.add_shim(name,
                 sys::format("#!/bin/sh\nfor word; do case $word in {}) {};; esac; done\nexec {}\n",
                             kChangingVerbs, changing, real),
                 path, origin);
  }
}

std::unique_ptr<plan::RunState> open_layer(const plan::PartialPlan& plan) {
  if (!has_layer(plan)) return nullptr;
  check_enforceable(plan);
  return std::make_unique<Layer>(plan);
}

plan::Contribution contribute(const plan::PartialPlan& plan) {
  plan::Contribution out;
  if (plan.request.bare || plan.request.side_jail) return out;
  Layout layout{.base = "/"};
  if (has_layer(plan)) {
    check_enforceable(plan);
    add_findings(plan, layout = lay_out(plan), out.findings);
    const SystemSettings& settings = plan.settings<SystemSettings>();
    if (settings.installs()) allow_sources(plan, layout.base, settings.origin(), out);
  }
  add_shims(plan, has_apt(layout), out);
  return out;
}

plan::Additions complete(const plan::Plan& plan) {
  if (!has_layer(plan)) return {};
  const Layout& layout = plan.found<Layout>();
  plan::Additions out = keep_host_files(plan, layout);
  const auto& [has_sudo, origin] = plan.settings<SystemSettings>().apt;
  constexpr const char* kSudo = "/usr/bin/sudo";
  if (has_sudo &&
      (sys::stat_at(AT_FDCWD, layout.beneath(kSudo)) ||
       (layout.part_of(kSudo) != nullptr && sys::stat_at(AT_FDCWD, layout.above(kSudo)))))
    out.files.push_back({{kSudo, sudo_script()}, origin});
  return out;
}

void explain(const plan::Plan& plan, plan::Explanation& explanation) {
  plan::Rows& rows = explanation.under({"system", "System packages"});
  if (!has_layer(plan)) return;
  const SystemSettings& settings = plan.settings<SystemSettings>();
  const Layout& layout = plan.found<Layout>();
  if (!settings.root.value.empty())
    rows.push_back({"root", settings.root.value, settings.root.origin.str()});
  if (!settings.installs()) return;
  rows.push_back({"layer", layout.folder, settings.origin().str()});
  if (settings.apt.value) rows.push_back({"sudo", "on the layer", settings.apt.origin.str()});
  for (const auto& [name, origin] : settings.packages)
    rows.push_back({"wanted", name, origin.str()});
  const std::string current = current_generation(layout.folder);
  if (current.empty()) return;
  const sys::Fd generation = sys::open_directory(current);
  for (const auto& [name, version, state] : changed_packages(generation.get()))
    rows.push_back({state, bare_name(name) + " " + version, "the layer"});
  for (const auto& name :
       sys::split(sys::read_file_at(generation.get(), kRestoreFile).value_or(""), '\n'))
    rows.push_back({"to restore", name, "the layer"});
}

std::unique_ptr<supervisor::RunningFeature> start(const supervisor::RunContext& context) {
  if (!has_layer(context.plan) || !context.plan.settings<SystemSettings>().installs())
    return nullptr;
  return std::make_unique<RunningRoot>(context, *context.find<Layer>());
}

std::span<const cli::Subcommand> subcommands() {
  static constexpr cli::Subcommand kTable[] = {
      {kSudoSubcommand, [](const cli::Call& call) { return sudo_command(call.words); }, nullptr},
      {kRootSubcommand, [](const cli::Call&) { return serve_root(); }, nullptr},
      {kHolderSubcommand, [](const cli::Call&) { return hold_system(); }, nullptr},
  };
  return kTable;
}

}  // namespace

const Feature kFeature{
    .keys = keys,
    .options = options,
    .open = open_layer,
    .contribute = contribute,
    .complete = complete,
    .explain = explain,
    .start = start,
    .subcommands = subcommands,
};

}  // namespace jail::system_layer
