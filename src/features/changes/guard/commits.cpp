#include "features/changes/guard/commits.h"

#include <fcntl.h>
#include <sys/file.h>

#include "features/changes/guard/ledger.h"
#include "git/index.h"
#include "git/refs.h"
#include "git/user_config.h"
#include "host/state.h"
#include "host/walk.h"
#include "sys/append.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/hash.h"
#include "sys/path.h"

namespace jail::changes::guard {
namespace {

/// In the repository's state folder, with a file for each run that has written to the repository.
constexpr const char* kTipsFolder = "tips";

std::string head_of(const std::string& work_tree) {
  const auto repository = host::repository_of(work_tree);
  if (!repository) return "";
  return git::resolve_ref("HEAD", [&](const std::string& name) {
    return git::RefStore(git::is_per_work_tree(name) ? repository->git_dir : repository->common_dir)
        .value(name);
  });
}

/// A submodule's core.worktree, or "".
std::string work_tree_named_in(const host::User& user, const std::string& git_dir) {
  const std::optional<host::Repository> none;
  git::ConfigReader reader(user, none, true);
  reader.read(git_dir + "/config");
  std::string work_tree;
  for (const auto& entry : reader.entries()) {
    if (entry.key == "core.worktree")
      work_tree = sys::normalize(sys::join_path(git_dir, entry.value));
  }
  return work_tree;
}

int64_t index_time_of(const host::Repository& repository) {
  const auto info = sys::stat_at(AT_FDCWD, repository.git_dir + "/index");
  return info ? host::nanoseconds(info->st_ctim) : 0;
}

}  // namespace

void Commits::note_tips() {
  const host::Project& project = rules_.project();
  if (tips_ || !project.repository) return;
  const Ledger ledger(user_, project.identity());
  const sys::Fd folder = sys::make_directories_at(ledger.folder(), kTipsFolder, 0700);
  std::optional<Tips> tips;
  for (const auto& other : sys::list_directory(folder.get())) {
    if (!tips && other.name.ends_with(".json")) tips = read_record<Tips>(folder.get(), other.name);
  }
  if (!tips) tips = Tips{git::read_tips(*project.repository)};
  save_tips(ledger, tips->ids);
  tips_ = std::move(tips->ids);
  index_time_ = index_time_of(*project.repository);
}

void Commits::save_tips(const Ledger& ledger, const std::string& ids) {
  if (session_.empty()) return;
  const sys::Fd folder = sys::open_at(ledger.folder(), kTipsFolder, O_PATH | O_DIRECTORY);
  sys::replace_file(folder.get(), session_ + ".json",
                    to_text(Tips{ids, rules_.guarding(), submodule_tips_}));
  live_ = sys::open_at(folder.get(), session_ + ".json", O_RDONLY);
  sys::check(::flock(live_.get(), LOCK_EX), "lock the run's record");
}

bool Commits::note_object(const std::string& path) {
  const std::string own = rules_.common_dir();
  if (own.empty() || !sys::is_within(path, own) || path.find("/objects/") == std::string::npos)
    return false;
  const std::string git_dir = rules_.git_dir_around(path);
  if (git_dir.empty() || git_dir == own) return sys::is_within(path, own + "/objects");
  if (!sys::is_within(path, git_dir + "/objects")) return false;
  if (const auto [old, is_new] = submodule_tips_.try_emplace(sys::relative_to(git_dir, own));
      is_new) {
    old->second = git::read_tips({git_dir, git_dir});
    if (tips_) save_tips(Ledger(user_, rules_.project().identity()), *tips_);
  }
  return true;
}

std::set<std::string>& Commits::unreviewed() {
  if (!unreviewed_) {
    const host::Project& project = rules_.project();
    unreviewed_ = Ledger(user_, project.identity()).unreviewed();
    // Format 1 kept a list for each work tree.
    if (project.identity() != project.root.real)
      unreviewed_->merge(Ledger(user_, project.root.real).unreviewed());
  }
  return *unreviewed_;
}

void Commits::accept(const Version& version) {
  if (!rules_.project().repository || !version.exists() || unreviewed().empty()) return;
  const std::string blob = history_of(rules_.project().root.real).blob_id(version.text);
  if (unreviewed().erase(blob) == 0) return;
  for (const auto& holder : {rules_.project().identity(), rules_.project().root.real}) {
    const Ledger ledger(user_, holder);
    if (std::set<std::string> blobs = ledger.unreviewed(); blobs.erase(blob) != 0)
      ledger.save_unreviewed(blobs);
  }
}

std::string Commits::work_tree_of(const std::string& path) const {
  const host::Project& project = rules_.project();
  return project.repository && sys::is_within(path, project.root.real)
             ? host::work_tree_of(path, project.root.real)
             : "";
}

// NOLINTNEXTLINE(misc-no-recursion): the path gets shorter.
git::History& Commits::history_of(const std::string& work_tree) {
  note_tips();
  const std::string& project = rules_.project().root.real;
  const auto repository = work_tree == project ? std::nullopt : host::repository_of(work_tree);
  if (work_tree == project || (repository && repository->common_dir == rules_.common_dir()))
    return histories_.try_emplace(project, project, tips_.value_or("")).first->second;
  if (const auto known = histories_.find(work_tree); known != histories_.end())
    return known->second;

  const std::string above = host::work_tree_of(work_tree, project);
  std::set<std::string> pinned = history_of(above).pinned_at(sys::relative_to(work_tree, above));
  std::erase_if(pinned, [&](const std::string& commit) { return unreviewed().contains(commit); });
  return histories_
      .try_emplace(work_tree, work_tree, sys::join({pinned.begin(), pinned.end()}, "\n"))
      .first->second;
}

bool Commits::had(const std::string& path, const Version& version) {
  const std::string work_tree = work_tree_of(path);
  if (work_tree.empty() || !version.exists() || version.large) return false;
  git::History& history = history_of(work_tree);
  const std::string blob = history.blob_id(version.text);
  const char* mode =
      !version.is_file() ? "120000" : (version.is_executable() ? "100755" : "100644");
  return !blob.empty() && !unreviewed().contains(blob) &&
         history.had(sys::relative_to(path, work_tree), mode, blob);
}

bool Commits::head_lacks(const std::string& path) {
  const std::string work_tree = work_tree_of(path);
  return !work_tree.empty() && history_of(work_tree).has_long_lacked(
                                   head_of(work_tree), sys::relative_to(path, work_tree));
}

bool Commits::differs_from_host(const std::string& path, const std::string& blob) {
  const Version host = Version::at(path);
  return host.exists() ? git::object_id("blob", host.text, blob.size()) != blob
                       : blob.find_first_not_of('0') != std::string::npos;
}

std::map<std::string, std::string> Commits::newly_staged() {
  const std::string& top = rules_.project().root.real;
  const host::Repository& repository = rules_.project().repository.value();
  std::map<std::string, std::string> blobs;
  if (index_time_of(repository) == index_time_) return blobs;
  std::string folder = "/";
  bool may_be_in_guarded = false;
  git::each_tracked(repository, [&](const git::IndexEntry& entry) {
    const std::string_view parent =
        std::string_view(entry.path).substr(0, entry.path.rfind('/') + 1);
    if (parent != folder)
      may_be_in_guarded = rules_.may_be_guarded(sys::join_path(top, folder = parent));
    if (entry.is_submodule ||
        (!may_be_in_guarded && !rules_.may_be_guarded_name(entry.path.substr(parent.size()))))
      return;
    const std::string path = sys::normalize(top + "/" + entry.path);
    const std::string blob = sys::to_hex(entry.id);
    if (!entry.skips_work_tree && rules_.role_of(path, Rules::Type::file) &&
        differs_from_host(path, blob) &&
        !history_of(top).had(entry.path, sys::format("{:o}", entry.mode), blob))
      blobs[path] = blob;
  });
  return blobs;
}

void Commits::add_changes(const git::History& history, const std::string& work_tree,
                          std::set<std::string>& paths, std::set<std::string>& blobs) const {
  const auto changes = history.new_changes();
  if (!changes)
    throw sys::Error("cannot tell whether the new commits change guarded paths: git failed",
                     "review them before you check them out or merge them");
  for (const auto& [name, blob, is_submodule] : *changes) {
    if (is_submodule) blobs.insert(blob);
    const std::string path = sys::normalize(work_tree + "/" + name);
    if (!rules_.role_of(path, Rules::Type::file) || !differs_from_host(path, blob)) continue;
    paths.insert(path);
    blobs.insert(blob);
  }
}

void Commits::add_submodule_changes(std::set<std::string>& paths, std::set<std::string>& blobs) {
  const std::string& project = rules_.project().root.real;
  for (auto [name, old] : submodule_tips_) {
    const std::string git_dir = sys::join_path(rules_.common_dir(), name);
    const std::string now = git::read_tips({git_dir, git_dir});
    if (now.empty() || now == old) continue;
    const std::string work_tree = work_tree_named_in(user_, git_dir);
    try {
      if (work_tree == project || !sys::is_within(work_tree, project))
        throw sys::Error("the submodule has no work tree");
      const std::string above = host::work_tree_of(work_tree, project);
      for (const auto& pin : history_of(above).pinned_at(sys::relative_to(work_tree, above))) {
        if (!unreviewed().contains(pin)) old += "\n" + pin;
      }
      // All of a submodule that the run has added is new, like any other clone that it makes.
      if (!old.empty()) add_changes(git::History(work_tree, old), work_tree, paths, blobs);
    } catch (const sys::Error&) {
      paths.insert(git_dir);  // Its commits could change any path.
    }
  }
}

void Commits::note_new_content(Settlement& result) {
  const host::Project& project = rules_.project();
  if (!tips_ || !project.repository) return;
  std::set<std::string> paths;
  std::set<std::string> blobs;
  if (const std::string now = git::read_tips(*project.repository); !now.empty() && now != *tips_)
    add_changes(history_of(project.root.real), project.root.real, paths, blobs);
  add_submodule_changes(paths, blobs);

  sys::append(result.committed, sys::Strings(paths.begin(), paths.end()));
  for (const auto& [path, blob] : newly_staged()) {
    if (blobs.insert(blob).second) result.staged.push_back(path);
  }

  const Ledger ledger(user_, project.identity());
  if (!blobs.empty()) {
    blobs.merge(ledger.unreviewed());
    ledger.save_unreviewed(blobs);
  }
  if (!session_.empty())
    ::unlinkat(ledger.folder(), sys::format("{}/{}.json", kTipsFolder, session_).c_str(), 0);
}

void Commits::recover(const host::User& user, const host::Project& project, Settlement& result) {
  if (!project.repository) return;
  const std::string folder =
      sys::join_path(host::project_state(user, project.identity()), kTipsFolder);
  for (const auto& entry : sys::list_directory(AT_FDCWD, folder)) {
    if (!entry.name.ends_with(".json")) continue;
    const std::string file = sys::join_path(folder, entry.name);
    sys::Fd lock;
    std::optional<Tips> tips;
    {
      const Ledger between_runs(user, project.identity());
      lock = sys::try_open(AT_FDCWD, file, O_RDONLY);
      if (!lock || ::flock(lock.get(), LOCK_EX | LOCK_NB) != 0) continue;
      tips = read_record<Tips>(AT_FDCWD, file);
    }
    if (!tips) {
      ::unlink(file.c_str());
      continue;
    }
    const Rules rules(project, tips->guarding);
    Commits commits(user, rules, entry.name.substr(0, entry.name.rfind('.')));
    commits.tips_ = tips->ids;
    commits.submodule_tips_ = tips->submodules;
    commits.note_new_content(result);
  }
}

}  // namespace jail::changes::guard
