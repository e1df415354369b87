#include "features/changes/undo/git_rewrite.h"

#include <algorithm>
#include <set>
#include <span>
#include <utility>

#include "features/changes/undo/git_dirs.h"
#include "features/changes/undo/git_index.h"
#include "git/reflog_edit.h"
#include "sys/format.h"

namespace jail::changes::undo {
namespace {

sys::Strings objects_needed_by(const GitChange& change) {
  if (change.kind == GitChange::Kind::index) return objects_of_staged(change.after);
  const std::string id =
      change.kind == GitChange::Kind::reflog ? git::new_id_of_entry(change.after) : change.after;
  return git::is_object_id(id) ? sys::Strings{id} : sys::Strings();
}

bool is_symbolic_change(const GitChange& change) {
  return change.name == "HEAD" || change.before.starts_with(git::kSymbolic) ||
         change.after.starts_with(git::kSymbolic);
}

/// The command for `git update-ref --stdin`. git can check the old value only if it is an id.
std::string ref_command(const GitChange& change) {
  const std::string old = git::is_object_id(change.before) ? " " + change.before : "";
  if (change.after.empty()) return sys::format("delete {}{}\n", change.name, old);
  return sys::format("{} {} {}{}\n", change.before.empty() ? "create" : "update", change.name,
                     change.after, old);
}

/// Makes the changes of one git directory.
class GitWriter {
  using enum GitChange::Kind;

 public:
  GitWriter(std::string git_dir, const std::string& reason, GitChanges& done,
            sys::Strings& problems)
      : git_dir_(std::move(git_dir)), reason_(reason), done_(done), problems_(problems) {}

  void write(GitChanges changes) {
    drop_those_without_objects(changes);
    GitChanges refs;
    GitChanges entries;
    std::map<std::string, GitChanges> logs;
    for (GitChange& change : changes)
      (change.kind == ref ? refs : (change.kind == index ? entries : logs[change.name]))
          .push_back(std::move(change));
    write_refs(refs);
    for (const auto& [name, log] : logs) attempt([&, &all = log] { write_log(all); });
    if (!entries.empty()) attempt([&] { write_index(entries); });
  }

 private:
  bool git(const sys::Strings& arguments, std::string_view input = "") const {
    return run_git_in(git_dir_, git::JailedGit::Access::write, arguments, input).has_value();
  }

  void attempt(const std::function<void()>& step) {
    try {
      step();
    } catch (const sys::Error& error) {
      problems_.push_back(sys::format("{}: {}", git_dir_, error.what()));
    }
  }

  void fail(const GitChange& change, const char* why) {
    problems_.push_back(sys::format("{}: {}: {}", git_dir_, change.name, why));
  }

  void drop_those_without_objects(GitChanges& changes) {
    std::string input;
    for (const GitChange& change : changes) {
      for (const auto& id : objects_needed_by(change)) input += id + '\n';
    }
    if (input.empty()) return;
    const auto output = run_git_in(git_dir_, git::JailedGit::Access::read,
                                   {"cat-file", "--batch-check=%(objecttype)"}, input);
    std::set<std::string> missing;
    for (const auto& line : sys::split(output.value_or(""), '\n')) {
      if (line.ends_with(" missing")) missing.insert(line.substr(0, line.find(' ')));
    }
    std::erase_if(changes, [&](const GitChange& change) {
      const bool lacks = std::ranges::any_of(objects_needed_by(change),
                                             [&](const auto& id) { return missing.contains(id); });
      if (lacks && (change.kind != reflog || change.is_stash()))
        fail(change, "git has pruned the object that it needs");
      return lacks;
    });
  }

  /// Deletions come first, and by themselves: refs/heads/a may be in the way of refs/heads/a/b.
  void write_refs(const GitChanges& changes) {
    GitChanges deletions;
    GitChanges updates;
    GitChanges symbolic;
    for (const GitChange& change : changes) {
      const std::string now = store_.value(change.name);
      if (now == change.after) {
        done_.push_back(change);
      } else if (now != change.before || !git::is_ref_name(change.name)) {
        fail(change, "it has changed meanwhile");
      } else {
        (is_symbolic_change(change) ? symbolic : (change.after.empty() ? deletions : updates))
            .push_back(change);
        if (change.after.empty()) doomed_logs_[change.name] = store_.log(change.name);
      }
    }
    update_refs(deletions);
    update_refs(updates);
    // git refuses to change a symbolic ref in one transaction with the ref that it names.
    for (const GitChange& change : symbolic) update_refs({&change, 1});
  }

  /// Halves a transaction that fails, so that one locked ref does not hold up the others.
  void update_refs(std::span<const GitChange> changes) {
    constexpr int kMaxFailures = 32;
    if (changes.empty()) return;
    if (run_transaction(changes)) {
      for (const GitChange& change : changes) note_ref(change);
    } else if (changes.size() > 1 && ++failures_ < kMaxFailures) {
      update_refs(changes.first(changes.size() / 2));
      update_refs(changes.subspan(changes.size() / 2));
    } else {
      for (const GitChange& change : changes) fail(change, "git cannot change it; is it locked?");
    }
  }

  bool run_transaction(std::span<const GitChange> changes) const {
    if (const GitChange& first = changes[0]; first.after.starts_with(git::kSymbolic))
      return git({"symbolic-ref", "-m", reason_, "--", first.name,
                  first.after.substr(git::kSymbolic.size())});
    std::string input;
    for (const GitChange& change : changes) input += ref_command(change);
    return git({"update-ref", "--no-deref", "-m", reason_, "--stdin"}, input);
  }

  /// A ref's reflog goes with it, and must come back with it.
  void note_ref(const GitChange& change) {
    done_.push_back(change);
    const git::Reflog& log = doomed_logs_[change.name];
    for (auto entry = log.rbegin(); entry != log.rend(); ++entry)
      done_.push_back({reflog, git_dir_, change.name, entry->line, "", entry->position});
  }

  void write_log(const GitChanges& changes) {
    const std::string& name = changes[0].name;
    git::ReflogEdit edit;
    for (const GitChange& change : changes) {
      change.after.empty() ? edit.remove.push_back(change.before)
                           : edit.add.push_back({change.position, change.after});
    }
    GitChanges made = in_order_of_edit(changes, edit);
    if (name == git::kStash) move_stash(edit);
    if (!store_.value(name).empty()) git::edit_reflog(git_dir_, name, edit);
    done_.insert(done_.end(), made.begin(), made.end());
    // Each edit adds a table, and every reader opens them all.
    constexpr size_t kMaxLooseTables = 64;
    if (store_.table_names().size() > kMaxLooseTables) git({"pack-refs"});
  }

  /// The additions, and then the removals from the newest on, each with the position that it has.
  GitChanges in_order_of_edit(GitChanges changes, const git::ReflogEdit& edit) {
    std::map<std::string, uint64_t, std::less<>> positions;
    const git::Reflog log = git::edited_reflog(store_, changes[0].name, {edit.add, {}});
    const bool has_reftables = store_.has_reftables();
    for (size_t i = 0; i < log.size(); ++i)
      positions.emplace(git::identity_of_entry(log[i].line), has_reftables ? log[i].position : i);
    const auto removals = std::stable_partition(changes.begin(), changes.end(),
                                                [](const auto& one) { return !one.after.empty(); });
    for (GitChange& change : std::span(removals, changes.end())) {
      const auto found = positions.find(git::identity_of_entry(change.before));
      if (found != positions.end()) change.position = found->second;
    }
    std::ranges::sort(removals, changes.end(), std::greater(), &GitChange::position);
    return changes;
  }

  /// Points refs/stash at what will be its newest entry. git logs that, so `edit` removes that too.
  void move_stash(git::ReflogEdit& edit) {
    const auto remove_own_entries = [&] {
      for (const auto& entry : store_.log(git::kStash)) {
        if (entry.line.ends_with('\t' + reason_)) edit.remove.push_back(entry.line);
      }
    };
    // It is read before the log, so that git refuses if a stash is made after either.
    const std::string now = store_.value(git::kStash);
    remove_own_entries();  // After a crash.
    const git::Reflog log = git::edited_reflog(store_, git::kStash, edit);
    const GitChange move{ref, git_dir_, git::kStash, now,
                         log.empty() ? "" : git::new_id_of_entry(log.back().line)};
    if (move.before != move.after && !run_transaction({&move, 1}))
      throw sys::Error("git cannot change refs/stash; is it locked?");
    remove_own_entries();
  }

  void write_index(const GitChanges& changes) {
    const StagedFiles staged(git_dir_);
    GitChanges due;
    for (const GitChange& change : changes) {
      const git::Staged now = staged.at(change.name);
      if (now == change.after) {
        done_.push_back(change);
      } else if (now == change.before) {
        due.push_back(change);
      } else {
        fail(change, "its index entry has changed meanwhile");
      }
    }
    if (!due.empty() && !update_index(git_dir_, due))
      throw sys::Error("git cannot change the index; is an index.lock left?");
    done_.insert(done_.end(), due.begin(), due.end());
  }

  const std::string git_dir_;
  const std::string& reason_;
  GitChanges& done_;
  sys::Strings& problems_;
  git::RefStore store_{git_dir_};
  std::map<std::string, git::Reflog> doomed_logs_;
  int failures_ = 0;
};

}  // namespace

sys::Strings make_git_changes(GitChanges& changes, const std::string& reason) {
  RefReader refs;
  std::map<std::string, std::string> heads;
  std::map<std::string, GitChanges> by_git_dir;
  for (GitChange& change : std::exchange(changes, {})) {
    if (change.kind == GitChange::Kind::commit) {
      changes.push_back(std::move(change));
      continue;
    }
    if (change.kind == GitChange::Kind::checkout) {
      heads[change.git_dir] = change.before;
      continue;
    }
    if (change.kind != GitChange::Kind::index)
      change.git_dir = ref_key(change.git_dir, change.name).first;
    by_git_dir[change.git_dir].push_back(std::move(change));
  }
  for (const auto& group : by_git_dir) {
    for (const auto& git_dir : git_dirs_of(common_dir_of(group.first)))
      heads.try_emplace(git_dir, refs.head(git_dir));
  }
  sys::Strings problems;
  for (auto& [git_dir, group] : by_git_dir)
    GitWriter(git_dir, reason, changes, problems).write(std::move(group));
  for (const auto& [git_dir, head] : heads)
    changes.push_back({GitChange::Kind::checkout, git_dir, "HEAD", head, refs.head(git_dir)});
  changes = net_git_changes(std::move(changes));
  return problems;
}

}  // namespace jail::changes::undo
