#include "features/containers/feature.h"

#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "features/audit/settings.h"
#include "features/changes/shared_folders.h"
#include "features/command_rules/settings.h"
#include "features/containers/engine_order.h"
#include "features/containers/running_engine.h"
#include "features/containers/settings.h"
#include "features/containers/store.h"
#include "features/containers/subordinate_ids.h"
#include "features/credentials/image_logins.h"
#include "features/limits/limit_method.h"
#include "host/program.h"
#include "sandbox/identity.h"
#include "sys/append.h"
#include "sys/codec.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::containers {
namespace {

constexpr const char* kClientFolder = "/run/jail/docker";

bool has_containers(const plan::PartialPlan& plan) {
  return plan.settings<Containers>().enabled.value && !plan.request.side_jail && !plan.request.bare;
}

/// The kernel lets uid 0 write sysctls through any /proc, and a container can mount one.
void require_ordinary_user(const host::User& user) {
  if (user.account.ids.uid == 0)
    throw sys::Error("containers cannot be confined in a jail that root starts",
                     "run jail as an ordinary user");
}

void refuse_unenforceable(const plan::PartialPlan& plan, const policy::Origin& origin) {
  if (!plan.backend->can().side_jails || plan.backend->can().own_kernel)
    plan.backend->refuse(origin, "run containers");
  require_ordinary_user(plan.user);
  const auto is_orgs = [&](const policy::Origin& setting) {
    return sys::contains(plan.policy.org_files, setting.source);
  };
  const auto refuse = [&](const char* what, const policy::Origin& setting, const char* fix) {
    origin.fail(sys::format("containers cannot be used: {}, and {} requires that", what,
                            plan.user.show(setting.str())),
                fix);
  };
  const audit::Audit& log = plan.settings<audit::Audit>();
  if (log.programs.value && (log.required.value || is_orgs(log.programs.origin)))
    refuse("the programs that start in them cannot be logged",
           log.required.value ? log.required.origin : log.programs.origin,
           "do without containers, or have audit.programs set to false");
  for (const auto& rule : plan.settings<command_rules::CommandRules>().rules) {
    // The client runs beside the command, so the user's rules for it do their work.
    const bool is_for_client =
        sys::contains({"docker", "docker-compose", "podman"}, rule.value.match.front());
    if (is_orgs(rule.origin) || !is_for_client)
      refuse("command rules cannot be applied in them", rule.origin,
             "do without containers, or without that rule");
  }
  const limits::Limits& limits = plan.found<limits::Limits>();
  if (is_orgs(limits.memory.origin) && memory_method(limits) == limits::LimitMethod::watching)
    refuse("without a cgroup, the memory in their tmpfs mounts cannot be limited",
           limits.memory.origin, "start jail in a cgroup that is delegated to you");
}

sys::Strings folders_to_write(const plan::PartialPlan& plan) {
  sys::Strings folders;
  if (!plan.project || plan.policy.project_mode.value == policy::ProjectMode::read) return folders;
  auto entries = plan.settings<Containers>().write;
  std::ranges::sort(entries, {}, &policy::Sourced<std::string>::value);
  for (const auto& [name, origin] : entries) {
    const std::string path = sys::join_path(plan.paths.project(), name);
    const sys::Resolved found = sys::resolve(path);
    if (!found.links.empty() || (found.exists() && !found.is_directory()))
      origin.fail(sys::format("containers.write: {} is a file, or leads through a link", name),
                  "name a folder of the project");
    const auto holds = [&](const std::string& outer) { return sys::is_within(path, outer); };
    if (std::ranges::none_of(folders, holds)) folders.push_back(path);
  }
  return folders;
}

/// The client's config.json. The user's own stays outside, with its logins.
std::string client_settings(const plan::PartialPlan& plan, const Programs& programs) {
  nlohmann::json settings = {{"auths", nlohmann::json::object()}};
  for (const auto& [registry, login] : plan.found<credentials::ImageLogins>().placeholders)
    settings["auths"][registry]["auth"] = sys::to_base64(login);
  if (const std::string compose = programs.path("docker-compose"); !compose.empty())
    settings["cliPluginsExtraDirs"].push_back(sys::parent_of(compose));
  return settings.dump(2, ' ', false, nlohmann::json::error_handler_t::replace);
}

plan::Contribution contribute(const plan::PartialPlan& plan) {
  plan::Contribution out;
  if (!has_containers(plan)) return out;
  const policy::Origin& origin = plan.settings<Containers>().enabled.origin;
  refuse_unenforceable(plan, origin);
  EnginePlan& engine = out.findings.edit<EnginePlan>();
  engine.programs = Programs::find(plan.user);
  engine.programs.require_engine();
  engine.folders = folders_to_write(plan);
  out.findings.edit<changes::SharedFolders>().paths = engine.folders;
  out.findings.edit<sandbox::SubordinateIds>().map =
      std::bind_front(map_subordinate_ids, plan.paths);

  for (const auto& [name, path] : engine.programs.paths) {
    if (sys::is_within(sys::resolve(path).real, "/usr") && sys::is_within(path, "/usr")) continue;
    for (host::Grant& grant : host::program_grants(plan.paths, path))
      out.grants.push_back({std::move(grant.path), grant.access, origin});
  }
  if (engine.programs.path("docker").empty())
    out.set_up.push_back({{"program", "docker", "it is not on PATH", kInstallClient}, origin});
  const std::string socket = sys::format("unix://{}", kApiSocket);
  // Podman has no BuildKit, and builds through the older API.
  for (const auto& [name, value] : sys::Environment{{"DOCKER_HOST", socket},
                                                    {"CONTAINER_HOST", socket},
                                                    {"DOCKER_CONFIG", kClientFolder},
                                                    {"DOCKER_BUILDKIT", "0"}})
    out.env.set.push_back({{name, value}, origin});
  out.files.push_back(
      {{sys::join_path(kClientFolder, "config.json"), client_settings(plan, engine.programs)},
       origin});
  return out;
}

void explain(const plan::Plan& plan, plan::Explanation& explanation) {
  if (!has_containers(plan)) return;
  const EnginePlan& engine = plan.found<EnginePlan>();
  const std::string origin = plan.settings<Containers>().enabled.origin.str();
  plan::Rows& rows = explanation.under({"containers", "Containers"});
  rows.push_back({"engine", engine.programs.path("podman"), origin});
  rows.push_back({"not logged", "the programs that start in containers", origin});
  for (const auto& [name, where] : plan.settings<Containers>().write) {
    if (sys::contains(engine.folders, sys::join_path(plan.paths.project(), name)))
      rows.push_back({"write", name + ", applied when the run ends", where.str()});
  }
}

std::unique_ptr<supervisor::RunningFeature> start(const supervisor::RunContext& context) {
  return has_containers(context.plan) ? serve_engine(context) : nullptr;
}

int remove_command(const cli::Call& call) {
  const host::User user = host::User::current();
  if (call.words.size() != 1 || sys::name_of(sys::parent_of(call.words[0])) != kStoresFolder)
    throw sys::Error("this subcommand is for jail's own use");
  remove_store(user, call.words[0]);
  return 0;
}

std::span<const cli::Subcommand> subcommands() {
  static constexpr cli::Subcommand kTable[] = {
      {kEngineSubcommand, [](const cli::Call& /*call*/) { return run_engine_helper(); }, nullptr},
      {kRemoveSubcommand, remove_command, nullptr},
  };
  return kTable;
}

}  // namespace

std::vector<sandbox::Check> check_machine() {
  std::vector<sandbox::Check> checks;
  const auto add = [&](const char* name,
                       const std::function<std::string(const host::User&)>& test) {
    sandbox::Check& check = checks.emplace_back(sandbox::Check{.name = name, .required = false});
    try {
      check.detail = test(host::User::current());
      check.ok = true;
    } catch (const sys::Error& error) {
      check.detail = sys::format("only for -p docker: {}", error.what());
      check.fix = error.fix();
    }
  };
  add("containers", [](const host::User& user) {
    require_ordinary_user(user);
    const Programs programs = Programs::find(user);
    programs.require_engine();
    for (const char* name : {"docker", "docker-compose"}) {
      if (programs.path(name).empty())
        throw sys::Error(sys::format("{} is not installed", name), kInstallClient);
    }
    return "-p docker uses " + user.show(programs.path("podman"));
  });
  add("catatonit", [](const host::User& user) {
    const std::string path = Programs::find(user).path("catatonit");
    if (path.empty()) {
      throw sys::Error("catatonit is not installed, so `docker run --init` fails",
                       "install it; on Debian: sudo apt-get install catatonit");
    }
    return "`docker run --init` uses " + user.show(path);
  });
  if (::geteuid() == 0) return checks;
  add("subuid", [](const host::User& user) {
    require_subordinate_ids({user, std::nullopt, {}});
    return "a range is there, so containers can have other users than root";
  });
  return checks;
}

const Feature kFeature{
    .keys = keys,
    .contribute = contribute,
    .explain = explain,
    .start = start,
    .subcommands = subcommands,
};

}  // namespace jail::containers
