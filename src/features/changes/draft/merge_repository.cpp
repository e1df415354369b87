#include "features/changes/draft/merge_repository.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "features/changes/draft/merge_commits.h"
#include "features/changes/undo/git_index.h"
#include "features/changes/undo/rewrite.h"
#include "git/staged.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::changes::draft {
namespace {

using GitKind = undo::GitChange::Kind;

std::string name_of_checkout(const std::string& head) {
  constexpr size_t kShortId = 7;
  return head.starts_with(git::kSymbolic) ? undo::short_ref_name(head.substr(git::kSymbolic.size()))
                                          : head.substr(0, kShortId);
}

}  // namespace

RepositoryMerge::RepositoryMerge(const Draft& draft, const Changes& changes,
                                 const std::string& common_dir, bool force, GitOutcome& outcome)
    : draft_(draft),
      changes_(changes),
      common_dir_(common_dir),
      force_(force),
      outcome_(outcome),
      scratch_(draft, common_dir) {}

DraftedRefs& RepositoryMerge::drafted(const std::string& git_dir) {
  return drafted_.try_emplace(git_dir, draft_, changes_, git_dir).first->second;
}

bool RepositoryMerge::is_ancestor(const std::string& older, const std::string& newer) {
  return older == newer || (git::is_object_id(older) && git::is_object_id(newer) &&
                            scratch_.merge_base(older, newer) == older);
}

void RepositoryMerge::move(const std::string& git_dir, const std::string& name,
                           const std::string& value) {
  outcome_.changes.push_back({GitKind::ref, git_dir, name, host_.value({git_dir, name}), value});
}

void RepositoryMerge::merge(const std::set<std::string>& git_dirs) {
  // All refs are read before any object is, as a running command writes objects first.
  std::map<std::string, std::set<std::string>> names;
  for (const auto& git_dir : git_dirs) names[git_dir] = drafted(git_dir).changed_names();
  for (const auto& [git_dir, changed] : names) {
    for (const auto& name : changed) {
      if (name == git::kStash && git_dir == common_dir_) merge_stashes();
      if (name != git::kStash && name != "HEAD") merge_ref(git_dir, name);
    }
    if (!changed.contains("HEAD") || merge_head(git_dir)) merge_index(git_dir);
  }
}

void RepositoryMerge::merge_ref(const std::string& git_dir, const std::string& name) {
  const std::string host = host_.value({git_dir, name});
  const std::string own = drafted(git_dir).value(name);
  const std::optional<std::string> old = drafted(git_dir).old_value(name);
  if (host == own || (own.empty() && !old)) return;
  if (host == old || host.empty()) return move(git_dir, name, own);

  const bool are_commits = git::is_object_id(host) && git::is_object_id(own);
  if (name.starts_with("refs/remotes/")) {
    if (are_commits && is_ancestor(host, own)) move(git_dir, name, own);
    return;
  }
  const auto conflict = [&](const char* why) {
    (force_ ? outcome_.remarks : outcome_.conflicts)
        .push_back(sys::format("{}{} ({})", undo::short_ref_name(name),
                               force_ ? " stays as you have it" : "", why));
  };
  if (own.empty()) return conflict("deleted in the draft");
  if (!are_commits || (name != "HEAD" && !name.starts_with("refs/heads/")))
    return conflict("it differs");

  // A merge would bring back the commits that one side has dropped.
  const std::string base = scratch_.merge_base(host, own);
  const bool has_old = old && git::is_object_id(*old);
  const bool is_rewritten = has_old && !is_ancestor(*old, base);
  if (base == own && !(is_rewritten && is_ancestor(own, *old))) return;
  if (base == host && !(is_rewritten && is_ancestor(host, *old))) return move(git_dir, name, own);
  if (base.empty() || (is_rewritten && (!force_ || base == own)))
    return conflict("its history was rewritten");
  base == host ? move(git_dir, name, own) : merge_diverged(git_dir, name, base);
}

void RepositoryMerge::merge_diverged(const std::string& git_dir, const std::string& name,
                                     const std::string& base) {
  const std::string branch = undo::short_ref_name(name);
  sys::Strings paths;
  const std::string merged = merge_commits(
      scratch_,
      {base, host_.value({git_dir, name}), drafted(git_dir).value(name),
       sys::format("Merge the draft {} into {}", draft_.state().label.name, branch), force_},
      paths);
  for (const auto& path : paths) outcome_.conflicts.push_back(sys::format("{} ({})", branch, path));
  if (merged.empty()) return;
  move(git_dir, name, merged);
  outcome_.remarks.push_back(sys::format("{} has a merge of your commits and the draft's", branch));
}

void RepositoryMerge::merge_stashes() {
  const git::Reflog log = host_.store(common_dir_).log(git::kStash);
  std::map<std::string_view, const git::LogEntry*> present;
  for (const git::LogEntry& entry : log) present[git::identity_of_entry(entry.line)] = &entry;
  for (const git::LogEntry& entry : drafted(common_dir_).removed_entries(git::kStash)) {
    if (const auto found = present.find(git::identity_of_entry(entry.line)); found != present.end())
      outcome_.changes.push_back({GitKind::reflog, common_dir_, git::kStash, found->second->line,
                                  "", found->second->position});
  }
  uint64_t position = log.empty() ? 0 : log.back().position;
  for (const git::LogEntry& entry : drafted(common_dir_).added_entries(git::kStash)) {
    if (!present.contains(git::identity_of_entry(entry.line)))
      outcome_.changes.push_back(
          {GitKind::reflog, common_dir_, git::kStash, "", entry.line, ++position});
  }
}

bool RepositoryMerge::merge_head(const std::string& git_dir) {
  const std::string host = host_.value({git_dir, "HEAD"});
  const std::string own = drafted(git_dir).value("HEAD");
  if (host == own || own.empty()) return true;
  if (git::is_object_id(host) && git::is_object_id(own)) {
    merge_ref(git_dir, "HEAD");
    return true;
  }
  // The draft has switched branches. The host follows only if the draft has seen its last commit.
  const std::string commit = host_.head(git_dir);
  const auto starts_there = [&](const git::LogEntry& entry) {
    return entry.line.starts_with(commit);
  };
  const auto own_commit = [&] {
    return git::resolve_ref("HEAD", [&](const std::string& name) {
      return drafted(undo::ref_key(git_dir, name).first).value(name);
    });
  };
  if (drafted(git_dir).old_value("HEAD").value_or(host) == host &&
      (commit.empty() ||
       std::ranges::any_of(drafted(git_dir).added_entries("HEAD"), starts_there) ||
       is_ancestor(commit, own_commit()))) {
    move(git_dir, "HEAD", own);
    return true;
  }
  if (git::is_object_id(own) && !force_) {
    outcome_.conflicts.emplace_back("HEAD (detached in the draft)");
  } else {
    outcome_.remarks.push_back(sys::format("you stay on {}, with your index; the draft was on {}",
                                           name_of_checkout(host), name_of_checkout(own)));
  }
  return false;
}

void RepositoryMerge::merge_index(const std::string& git_dir) {
  const Change* index = undo::find(changes_, git_dir + "/index");
  if (index == nullptr) return;
  const undo::Objects& objects = draft_.archive().objects();
  undo::Loans loans;
  Item base = index->before;
  base.source.clear();
  sys::Fd old = base.is_file() && !index->raced ? objects.open(base, loans) : sys::Fd();
  if (!old && (base.exists() || index->raced)) {
    const bool is_unchanged =
        !index->raced && undo::identify(index->path, base, loans).same_as(base);
    if (!is_unchanged && !force_) return outcome_.conflicts.push_back("the index");
    old = git::open_index(index->path);
  }

  // A split index names a file beside it, which only one of the two sides may have.
  const auto entries_of = [&](sys::Fd file, bool is_drafted) {
    const bool is_shared_there =
        is_drafted && std::ranges::any_of(changes_, [&](const Change& other) {
          return other.path.starts_with(git_dir + "/sharedindex.") && !other.before.exists();
        });
    std::map<std::string, git::Staged> entries;
    for (auto& entry :
         git::compare_indexes({}, std::move(file),
                              {is_shared_there ? draft_.place_of(git_dir) : git_dir, common_dir_}))
      entries.emplace(std::move(entry.path), std::move(entry.after));
    return entries;
  };
  auto before = entries_of(std::move(old), false);
  auto after =
      entries_of(index->after.is_file() ? objects.open(index->after, loans) : sys::Fd(), true);
  for (const auto& entry : before) after.try_emplace(entry.first);

  const undo::StagedFiles staged(git_dir);
  for (const auto& [path, own] : after) {
    const git::Staged host = staged.at(path);
    if (own == before[path] || own == host) continue;
    const auto merged =
        host == before[path] ? own : merge_staged(scratch_, before[path], host, own);
    if (!merged && !force_) {
      outcome_.conflicts.push_back(sys::format("the index ({})", path));
    } else if (merged != host) {
      outcome_.changes.push_back({GitKind::index, git_dir, path, host, merged.value_or(own)});
    }
  }
}

}  // namespace jail::changes::draft
