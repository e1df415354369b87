#include "features/secret_files/search.h"

#include <fcntl.h>

#include <algorithm>
#include <map>
#include <utility>

#include "features/secret_files/search_tracked.h"
#include "policy/org/ceiling.h"
#include "sys/append.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::secret_files {
namespace {

/// Each hidden file needs a mount.
constexpr size_t kMaxHiddenFiles = 5000;

/// Whether the user may be asked to show an agent the project's secrets.
bool may_offer(const plan::PartialPlan& plan) {
  const auto& ceiling = plan.policy.ceiling;
  return plan.backend->can().mounts && (!ceiling || ceiling->admits_every("filesystem.unhide"));
}

/// A symlink is as tracked as the file that it leads to.
std::set<std::string> tracked_files(const plan::PartialPlan& plan, const Root& root,
                                    const sys::Strings& paths, const Memory::Paths& known) {
  if (paths.empty()) return {};
  const std::string top = outermost_work_tree(plan, root);
  std::multimap<std::string, std::string> by_target;
  sys::Strings targets;
  for (const auto& path : paths) {
    std::string target = sys::read_link(AT_FDCWD, path).empty() ? path : sys::resolve(path).real;
    if (!sys::is_within(target, top) || target == top) continue;
    by_target.emplace(target, path);
    targets.push_back(std::move(target));
  }
  const std::set<std::string> tracked_targets = tracked_among(plan.user, top, targets, known);
  std::set<std::string> tracked;
  for (const auto& [target, path] : by_target) {
    if (tracked_targets.contains(target)) tracked.insert(path);
  }
  return tracked;
}

[[noreturn]] void refuse_so_many(const host::User& user, const std::vector<Finding>& hidden) {
  // The paths are sorted, so the folder around their middle half holds at least half of them.
  std::string folder = sys::parent_of(hidden[hidden.size() / 4].path);
  while (!sys::is_within(hidden[hidden.size() * 3 / 4].path, folder))
    folder = sys::parent_of(folder);
  const std::string pattern = sys::shell_quote(policy::literal_pattern(folder));
  throw sys::Error(
      sys::format(
          "{} files hold secrets, most of them in {}, and at most {} can be hidden one by one",
          hidden.size(), user.show(folder), kMaxHiddenFiles),
      sys::format("hide the folder with --hide {}, or show it with --unhide {}", pattern, pattern));
}

}  // namespace

Secrets::Secrets(const plan::PartialPlan& plan)
    : project_(plan.paths.project()), agent_(may_offer(plan) ? plan.policy.agent : "") {
  const Memory memory(plan.user, project_);
  known_ = memory.found();
  made_before_ = memory.made();
  if (!agent_.empty()) shown_to_agent_ = memory.shown_to(agent_);

  Scope scope = find_scope(plan);
  roots_ = std::move(scope.roots);
  const std::string folder = search_store(plan.user);
  const ListingStore store{sys::parent_of(folder),
                           sys::try_open(AT_FDCWD, folder, O_PATH | O_DIRECTORY),
                           Classifier::fingerprint(plan.policy)};
  std::vector<Finding> found = std::move(scope.loose);
  for (const Root& root : roots_) search_root(plan, root, store, found);
  sort_out(plan, std::move(found));
}

void Secrets::search_root(const plan::PartialPlan& plan, const Root& root,
                          const ListingStore& store, std::vector<Finding>& found) {
  Walked walked = walk_root(plan, root, roots_, store);
  sys::append(skipped_, walked.skipped);
  sys::append(work_trees_, walked.work_trees);
  sys::append(links_, walked.links);
  for (auto& folder : walked.unsearchable) {
    if (folder == project_) {
      throw sys::Error(sys::format("cannot search {} for secrets", plan.user.show(folder)),
                       "give yourself the right to list it");
    }
    found.push_back({std::move(folder), Finding::Reason::unsearchable, search_origin(), true});
  }

  sys::Strings& paths = walked.suspects;
  for (const auto& path : known_) {
    if (root_around(roots_, path) == &root) paths.push_back(path);
  }
  std::ranges::sort(paths);
  paths.erase(std::unique(paths.begin(), paths.end()), paths.end());
  const std::set<std::string> tracked = tracked_files(plan, root, paths, known_);
  if (tracked.size() == paths.size()) return;
  const Classifier classifier(plan.policy, root.path, root.is_on_path);
  for (const auto& path : paths) {
    if (tracked.contains(path)) continue;
    if (auto finding = classifier.classify(path)) found.push_back(std::move(*finding));
  }
}

void Secrets::sort_out(const plan::PartialPlan& plan, std::vector<Finding> found) {
  if (found.empty()) return;
  std::ranges::sort(found, {}, &Finding::path);
  const host::HideRules rules(plan.total.filesystem, plan.paths);
  // The user has granted these by name, or jail shows a filtered copy in their place.
  Memory::Paths named;
  for (const auto* list : {&plan.total.filesystem.read, &plan.total.filesystem.write}) {
    for (const auto& path : *list) named.insert(plan.paths.resolve(path.value).real);
  }
  Memory::Paths replaced;
  for (const auto& file : plan.total.files) replaced.insert(file.value.path);

  for (Finding& finding : found) {
    const std::string& path = finding.path;
    if (replaced.contains(path) || rules.reason(path, finding.is_folder) != nullptr) continue;
    const auto info =
        made_before_.empty() || known_.contains(path) ? std::nullopt : sys::stat_at(AT_FDCWD, path);
    if (info && made_before_.contains(Memory::version_of(path, *info))) {
      made_.push_back(std::move(finding));
    } else if (rules.is_lifted(path, finding.is_folder) ||
               (shown_to_agent_ && shown_to_agent_->contains(path)) ||
               (!finding.is_folder && named.contains(path) &&
                (project_.empty() || !sys::is_within(path, project_)))) {
      shown_.push_back(std::move(finding));
    } else {
      hidden_.push_back(std::move(finding));
    }
  }
  if (hidden_.size() > kMaxHiddenFiles) refuse_so_many(plan.user, hidden_);
}

policy::List<std::string> Secrets::hidden() const {
  policy::List<std::string> paths;
  for (const auto& finding : hidden_) paths.push_back({finding.path, finding.origin});
  return paths;
}

bool Secrets::would_hide(const plan::PartialPlan& plan, const std::string& path) const {
  const Root* root = root_around(roots_, path);
  const host::HideRules rules({.unhide = plan.total.filesystem.unhide}, plan.paths);
  return root != nullptr && !rules.is_lifted(path, false) &&
         !(shown_to_agent_ && shown_to_agent_->contains(path)) &&
         !std::ranges::binary_search(shown_, path, {}, &Finding::path) &&
         tracked_files(plan, *root, {path}, Memory(plan.user, project_).found()).empty();
}

sys::Strings Secrets::undecided() const {
  sys::Strings paths;
  if (agent_.empty() || project_.empty() || shown_to_agent_) return paths;
  for (const auto& finding : hidden_) {
    if (!finding.is_folder && sys::is_within(finding.path, project_)) paths.push_back(finding.path);
  }
  return paths;
}

void Secrets::decide(const host::User& user, bool show) {
  const sys::Strings paths = show ? undecided() : sys::Strings();
  shown_to_agent_.emplace(paths.begin(), paths.end());
  Memory(user, project_).show_to(agent_, *shown_to_agent_);
  for (Finding& finding : std::exchange(hidden_, {}))
    (shown_to_agent_->contains(finding.path) ? shown_ : hidden_).push_back(std::move(finding));
  std::ranges::sort(shown_, {}, &Finding::path);
}

void Secrets::remember(const host::User& user) {
  for (const auto& finding : shown_) {
    const std::string real = sys::resolve(finding.path).real;
    if (const auto info = sys::stat_at(AT_FDCWD, real))
      shown_versions_.insert(Memory::version_of(real, *info));
  }
  Memory::Paths added;
  Memory::Paths removed;
  // What lies in a folder that this run does not show has not been looked at.
  for (const auto& path : known_) {
    if (root_around(roots_, path) != nullptr) removed.insert(path);
  }
  for (const auto* list : {&hidden_, &shown_}) {
    for (const auto& finding : *list) {
      if (finding.reason > Finding::Reason::name) continue;
      if (removed.erase(finding.path) == 0 && !known_.contains(finding.path))
        added.insert(finding.path);
    }
  }
  const Memory memory(user, project_);
  if (!added.empty() || !removed.empty()) memory.update_found(added, removed);

  Memory::Paths outdated = made_before_;
  std::erase_if(outdated, [&](const std::string& version) {
    const std::string path = sys::parent_of(version);
    return root_around(roots_, path) == nullptr ||
           std::ranges::binary_search(made_, path, {}, &Finding::path);
  });
  if (!outdated.empty()) memory.update_made({}, outdated);
}

void Secrets::remember_found(const host::User& user, const std::string& path) const {
  Memory(user, project_).update_found({path});
}

void Secrets::remember_made(const plan::PartialPlan& plan, const sys::Strings& paths) const {
  if (paths.empty()) return;
  const policy::SecretMatcher matcher(plan.settings<policy::TextPatterns>());
  sys::Strings users;
  for (const auto& finding : shown_) {
    if (finding.is_folder) continue;
    // If a shown file has been changed or moved, jail cannot tell which secrets the command could
    // have copied, so no file counts as the command's.
    const std::string real = sys::resolve(finding.path).real;
    const auto info = sys::stat_at(AT_FDCWD, real);
    const auto text = sys::read_file_at(AT_FDCWD, real);
    if (!info || !text || !shown_versions_.contains(Memory::version_of(real, *info))) return;
    if (!text->empty()) users.push_back(*text);
    for (const auto& span : matcher.find_all(*text))
      users.push_back(text->substr(span.begin, span.end - span.begin));
  }
  const Memory memory(plan.user, project_);
  Memory::Paths made;
  Memory::Paths versions;
  for (const auto& path : paths) {
    const auto info = sys::stat_at(AT_FDCWD, path);
    if (!info || !S_ISREG(info->st_mode) || known_.contains(path) ||
        std::ranges::binary_search(hidden_, path, {}, &Finding::path) ||
        std::ranges::binary_search(shown_, path, {}, &Finding::path))
      continue;
    const std::string text = users.empty() ? "" : sys::read_file_at(AT_FDCWD, path).value_or("");
    if (std::ranges::any_of(users, [&](auto& one) { return text.find(one) != std::string::npos; }))
      continue;
    made.insert(path);
    versions.insert(Memory::version_of(path, *info));
  }
  if (made.empty()) return;
  memory.update_made(versions);
  // Another run that is open cannot tell this command's files from the user's.
  memory.update_found({}, made);
}

}  // namespace jail::secret_files
