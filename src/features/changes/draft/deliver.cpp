#include "features/changes/draft/deliver.h"

#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <list>
#include <map>
#include <utility>

#include "features/changes/draft/merge_files.h"
#include "features/changes/draft/merge_repository.h"
#include "features/changes/guard/bystanders.h"
#include "features/changes/guard/rules.h"
#include "features/changes/hidden_files.h"
#include "features/changes/undo/config_credentials.h"
#include "features/changes/undo/disk.h"
#include "features/changes/undo/git_commits.h"
#include "features/changes/undo/git_dirs.h"
#include "features/changes/undo/rewrite.h"
#include "host/write_times.h"
#include "sys/append.h"
#include "sys/path.h"

namespace jail::changes::draft {
namespace {

/// A draft's changes to the files that git keeps for itself, in repositories that both sides have.
struct GitFiles {
  Changes all;
  /// Large files of git-lfs, and notes such as FETCH_HEAD. Like objects, they are not undone.
  Changes unrecorded;
  std::map<std::string, std::set<std::string>> git_dirs;  ///< By their common directory.
};

GitFiles take_git_files(const Draft& draft, Changes& changes) {
  std::map<std::string, bool> is_shared;
  const auto has_head = [&](const std::string& folder) {
    const auto [known, is_new] = is_shared.try_emplace(folder);
    if (is_new)
      known->second =
          undo::look_at(folder + "/HEAD").is_file() && draft.view(folder + "/HEAD").is_file();
    return known->second;
  };
  const undo::Objects& objects = draft.archive().objects();
  undo::Loans loans;
  GitFiles taken;
  for (Change& change : std::exchange(changes, {})) {
    const auto in_git = undo::split_git_path(change.path, draft.archive().project(), has_head);
    if (in_git && in_git->is_temporary()) continue;
    const undo::GitFile kind = in_git ? in_git->kind() : undo::GitFile::other;
    if (kind == undo::GitFile::other || change.after.type == Item::Type::link) {
      changes.push_back(std::move(change));
      continue;
    }
    taken.git_dirs[undo::common_dir_of(in_git->git_dir)].insert(in_git->git_dir);
    if (kind == undo::GitFile::note || in_git->inner.starts_with("lfs/")) {
      taken.unrecorded.push_back(change);
    } else if (kind != undo::GitFile::object && change.after.is_file()) {
      // A running command may go on, and what is agreed on must be what was merged.
      if (const sys::Fd file = objects.open(change.after, loans))
        objects.add(file.get(), change.after);
      change.after.source.clear();
    }
    taken.all.push_back(std::move(change));
  }
  return taken;
}

/// Adds the commits that no ref of the host's leads to yet, so that an undo takes them for the
/// run's.
void note_new_commits(const std::string& common_dir, undo::GitChanges& changes) {
  sys::Strings tips;
  for (const undo::GitChange& change : changes) {
    if (change.kind == undo::GitChange::Kind::ref && git::is_object_id(change.after) &&
        undo::common_dir_of(change.git_dir) == common_dir)
      tips.push_back(change.after);
  }
  if (tips.empty()) return;
  sys::Strings old_tips;
  undo::RefReader refs;
  for (const auto& git_dir : undo::git_dirs_of(common_dir)) {
    for (const auto& [name, value] : refs.store(git_dir).all()) {
      if (git::is_object_id(value)) old_tips.push_back(value);
    }
  }
  const auto commits = undo::commits_only_in(common_dir, tips, old_tips);
  if (!commits) return;
  for (const auto& [id, parents] : *commits)
    changes.push_back({undo::GitChange::Kind::commit, common_dir, id, "", id});
}

void write_unrecorded(const Archive& archive, const Changes& changes) {
  undo::Loans loans;
  for (const Change& change : changes) {
    if (change.after.is_file() &&
        undo::identify(change.path, change.before, loans).same_as(change.before))
      put_item(archive, change.path, change.after);
  }
}

/// What a draft delivers is a command's work, so a profile among it must not pass for the user's.
sys::Strings carry_out_as_a_run(const Archive& archive, undo::Record& record) {
  host::WriteTimes times(archive.user());
  for (const auto& root : record.roots) times.begin(root);
  times.await_tick();
  sys::Strings problems = undo::carry_out(archive, record);
  for (const auto& root : record.roots) {
    const Change* change = undo::find(record.changes, root);
    if (change == nullptr || !change->after.is_file()) continue;
    // The times go by inode, and a granted file has a new one. This sets only its ctime.
    times.begin(root);
    times.await_tick();
    sys::check(::lchown(root.c_str(), -1, -1), "mark as changed by a run", root);
  }
  return problems;
}

}  // namespace

Delivery deliver(Draft& draft, Changes wanted, const std::set<std::string>& by_keys, bool force,
                 undo::Record& record) {
  const Archive& archive = draft.archive();
  const GitFiles git_files = take_git_files(draft, wanted);
  const sys::Strings hidden = take_hidden(archive, draft.state().launch, wanted, force);
  Changes merged = merge_files(archive, wanted);
  undo::Rewrite plan = undo::plan_rewrite(archive, draft.state().roots, wanted, force);
  sys::append(plan.conflicts, hidden);
  // A live process of the user's may be using the files around its pid file.
  const guard::Rules rules(archive.project(), {});
  guard::PidFiles pid_files(archive.user(), rules);
  for (const Change& step : plan.steps) {
    if (pid_files.claim(step.path) != 0 && !force) plan.conflicts.push_back(step.path);
  }
  GitOutcome git;
  std::list<RepositoryMerge> repositories;
  for (const auto& [common_dir, git_dirs] : git_files.git_dirs)
    repositories.emplace_back(draft, git_files.all, common_dir, force, git).merge(git_dirs);
  Delivery delivery{.conflicts = std::move(plan.conflicts),
                    .git_conflicts = std::move(git.conflicts)};
  if (delivery.has_conflict()) return delivery;

  for (const RepositoryMerge& repository : repositories) repository.scratch().publish_objects();
  repositories.clear();
  record.draft = draft.state().label.name;
  record.roots = draft.state().roots;
  record.changes = plan.steps;
  record.git = std::move(git.changes);
  if (record.is_run()) {
    for (const auto& repository : git_files.git_dirs)
      note_new_commits(repository.first, record.git);
  }
  if (!record.changes.empty() || !record.git.empty())
    delivery.problems = carry_out_as_a_run(archive, record);
  for (const auto& path : plan.unrecorded)
    delivery.problems.push_back(path + ": the draft's file cannot be read");
  pid_files.finish();
  delivery.remarks = std::move(git.remarks);

  std::erase_if(merged, [&](const Change& change) {
    return undo::find(plan.steps, change.path) != nullptr &&
           undo::find(record.changes, change.path) == nullptr;
  });
  Changes agreed;
  for (const Change& change : record.changes) {
    if (undo::find(merged, change.path) == nullptr) {
      agreed.push_back(change);
    } else {
      delivery.merged.push_back(change.path);
    }
  }
  sys::append(agreed, merged);
  if (delivery.problems.empty()) {
    write_unrecorded(archive, git_files.unrecorded);
    sys::append(agreed, git_files.all);
  }
  std::erase_if(agreed, [&](const Change& change) { return by_keys.contains(change.path); });
  undo::sort_by_path(agreed);
  draft.agree_on(agreed, true);
  return delivery;
}

void drop_empty_folders(Changes& wanted, const sys::Strings& withheld) {
  std::set<std::string> unneeded;
  for (const auto& path : withheld) {
    std::string above = sys::parent_of(path);
    while (above != "/" && unneeded.insert(above).second) above = sys::parent_of(above);
  }
  const auto is_unneeded = [&](const Change& change) {
    return change.after.is_folder() && !change.before.exists() && unneeded.contains(change.path);
  };
  // Backwards, a folder comes after all that is in it.
  for (auto change = wanted.rbegin(); change != wanted.rend(); ++change) {
    if (!is_unneeded(*change)) unneeded.erase(sys::parent_of(change->path));
  }
  std::erase_if(wanted, is_unneeded);
}

void keep_delivered(const Draft& draft, const undo::Record& record, bool draft_stays) try {
  constexpr uint64_t kMaxSize = uint64_t{1} << 20;
  constexpr size_t kMaxNewFiles = 200;
  size_t new_files = 0;
  const undo::Objects& objects = draft.archive().objects();
  for (const Change& change : record.changes) {
    Item item = change.after;
    if (!item.is_file() || item.size > kMaxSize || objects.has(item.id, item.size)) continue;
    if (!draft_stays && !change.before.is_file() && ++new_files > kMaxNewFiles) continue;
    if (const sys::Fd file = undo::open_to_keep(change.path, undo::open_file(change.path)))
      objects.add(file.get(), item);
  }
} catch (const sys::Error& error) {
  // Without the content, a later merge is a conflict.
  if (error.code() != ENOSPC && error.code() != EDQUOT) throw;
}

}  // namespace jail::changes::draft
