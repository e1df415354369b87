#include "features/secret_files/search.h"

#include <dirent.h>
#include <fcntl.h>

#include <algorithm>
#include <map>
#include <utility>

#include "features/secret_files/settings.h"
#include "git/index.h"
#include "host/relocation.h"
#include "host/state.h"
#include "host/walk.h"
#include "policy/org/ceiling.h"
#include "sys/path.h"

namespace jail::secret_files {
namespace {

constexpr const char* kKnownFile = "secrets";

std::string shown_file(const std::string& agent) { return "shown-to-" + agent; }

/// The paths are stored from the project's root, so that they outlast a rename. In format 1 they
/// are absolute.
std::optional<sys::Strings> read_list(const host::User& user, const std::string& project,
                                      const std::string& name) {
  const auto text =
      sys::read_file_at(AT_FDCWD, sys::join_path(host::project_state(user, project), name));
  if (!text) return {};
  const host::Relocation today(user, project, {});
  sys::Strings paths = sys::split(*text, '\0');
  for (auto& path : paths) path = sys::join_path(project, today(path));
  return paths;
}

void write_list(const host::User& user, const std::string& project, const std::string& name,
                sys::Strings paths) {
  for (auto& path : paths) {
    if (sys::is_within(path, project)) path = sys::relative_to(path, project);
  }
  sys::replace_file(host::open_state(user, host::project_state(user, project)).get(), name,
                    sys::join(paths, {"\0", 1}));
}

/// A command can put any path in the index. So a file that was secret before counts as tracked only
/// if the index has its exact content, which the command could not have known.
bool is_tracked(const git::IndexEntry* entry, const std::string& path, bool was_secret) {
  if (entry == nullptr || !was_secret) return entry != nullptr;
  const auto content = sys::read_file_at(AT_FDCWD, path);
  return content && git::object_id("blob", *content, entry->id.size()) == entry->id;
}

std::map<std::string, policy::Origin> find_candidates(const plan::PartialPlan& plan,
                                                      const sys::Strings& known) {
  const SecretPatterns& rules = plan.settings<SecretPatterns>();
  const std::string& root = plan.paths.project();
  const host::PatternSet secrets(rules.secrets, root);
  const host::PatternSet keys(rules.key_files, root);
  const host::PatternSet exempt(rules.not_secrets, root);
  std::map<std::string, policy::Origin> found;
  const auto consider = [&](const std::string& folder, const std::string& name) {
    const auto* secret = secrets.match(folder, name, false);
    const auto* rule = secret != nullptr ? secret : keys.match(folder, name, false);
    if (rule == nullptr || exempt.match(folder, name, false) != nullptr) return;
    const std::string path = sys::join_path(folder, name);
    const sys::Resolved file = sys::resolve(path);
    if (file.kind != sys::Resolved::Kind::file) return;
    if (secret != nullptr ||
        sys::read_file_at(AT_FDCWD, file.real).value_or("").find("PRIVATE KEY") !=
            std::string::npos) {
      found.emplace(path, rule->origin);
    }
  };
  host::Reach reach =
      host::reach_at_start(plan.total.filesystem.search_skip, !plan.policy.agent.empty());
  reach.probe = secrets.literal_names();
  host::walk(root, reach, [&](const host::Folder& folder) {
    for (const auto& entry : folder.entries) {
      if (entry.type != DT_DIR) consider(folder.path, entry.name);
    }
  });
  for (const auto& path : known) consider(sys::parent_of(path), sys::name_of(path));
  return found;
}

/// Whether the user may be asked to show an agent the project's secrets.
bool may_offer(const plan::PartialPlan& plan) {
  const auto& ceiling = plan.policy.ceiling;
  return plan.backend->can().mounts && (!ceiling || ceiling->admits_every("filesystem.unhide"));
}

}  // namespace

Secrets::Secrets(const plan::PartialPlan& plan)
    : project_(plan.paths.project()),
      agent_(may_offer(plan) ? plan.policy.agent : ""),
      known_(read_list(plan.user, project_, kKnownFile).value_or(sys::Strings())) {
  const auto shown =
      agent_.empty() ? std::nullopt : read_list(plan.user, project_, shown_file(agent_));
  decided_ = shown.has_value();
  const auto candidates = find_candidates(plan, known_);
  const host::HideRules hide({.unhide = plan.total.filesystem.unhide}, plan.paths);
  sys::Strings paths;
  for (const auto& candidate : candidates) paths.push_back(candidate.first);
  const auto tracked = git::tracked_at(plan.paths.project(), paths);

  for (const auto& [path, origin] : candidates) {
    const auto entry = tracked.find(path);
    if (is_tracked(entry == tracked.end() ? nullptr : &entry->second, path,
                   sys::contains(known_, path)))
      continue;
    found_.push_back(path);
    if (!hide.is_lifted(path, false) && !(shown && sys::contains(*shown, path)))
      hidden_.push_back({path, origin});
  }
}

void Secrets::decide(const host::User& user, bool show) {
  sys::Strings shown;
  if (show) {
    for (const auto& secret : std::exchange(hidden_, {})) shown.push_back(secret.value);
  }
  write_list(user, project_, shown_file(agent_), shown);
  decided_ = true;
}

void Secrets::remember(const host::User& user) const {
  if (found_ != known_) write_list(user, project_, kKnownFile, found_);
}

}  // namespace jail::secret_files
