#include "features/changes/commands/git_console.h"

#include <map>
#include <nlohmann/json.hpp>

#include "features/changes/commands/console.h"
#include "features/changes/held.h"
#include "features/changes/undo/git_dirs.h"
#include "sys/format.h"
#include "terminal/messages.h"

namespace jail::changes {
namespace {

using undo::GitChange;
using undo::GitConflict;

/// Its work tree, or the git directory if it has none; "" for the project's own repository.
std::string other_repository(const Selection& selection, const std::string& git_dir) {
  const auto& own = selection.archive().project().repository;
  if (own && (git_dir == own->git_dir || git_dir == own->common_dir)) return "";
  const std::string top = undo::work_tree_of_git_dir(git_dir);
  return selection.show(top.empty() ? git_dir : top);
}

std::string in_repository(const Selection& selection, const std::string& git_dir) {
  const std::string other = other_repository(selection, git_dir);
  return other.empty() ? "" : " in " + other;
}

std::string git_line(const std::string& text) { return "  git  " + sys::printable(text) + "\n"; }

std::string abbreviated(const std::string& id) { return id.substr(0, 12); }

/// The command with which the user can take the ranges back, and resolve conflicts.
std::string revert_by_hand(const std::string& git_dir,
                           const std::vector<undo::CommitRange>& ranges) {
  sys::Strings commands;
  for (auto range = ranges.rbegin(); range != ranges.rend(); ++range) {
    const std::string from = abbreviated(range->from);
    const std::string to = abbreviated(range->to);
    if (from.empty()) {
      commands.push_back(sys::format("git revert $(git rev-list {})", to));
    } else if (undo::is_ancestor(git_dir, range->from, range->to)) {
      commands.push_back(sys::format("git revert -m 1 --first-parent {}..{}", from, to));
    } else {
      commands.push_back(sys::format("git diff --binary {} {} | git apply --3way", to, from));
    }
  }
  return sys::join(commands, " && ");
}

void report_ref_conflict(const Selection& selection, const GitConflict& conflict,
                         const std::string& session, bool tried_revert) {
  static const std::map<GitConflict::Why, const char*> kReasons = {
      {GitConflict::Why::built_on, "you have built on the session's commits there"},
      {GitConflict::Why::moved, "it has changed since"},
      {GitConflict::Why::used, "its reflog has entries that the session did not make"},
      {GitConflict::Why::checked_out, "changing it would disturb what you have checked out since"},
  };
  sys::Strings details;
  if (!conflict.ranges.empty()) {
    details.push_back(tried_revert
                          ? "jail cannot make the revert commit, as after a conflict"
                          : sys::format("to add a revert commit: jail undo {} --revert", session));
    details.push_back("to revert by hand, on that branch: " +
                      revert_by_hand(conflict.git_dir, conflict.ranges));
  }
  if (conflict.why == GitConflict::Why::moved && !conflict.before.empty())
    details.push_back("before the session it was " + conflict.before);
  terminal::print_notice(
      terminal::Tone::error,
      sys::format("conflict: {}{} is left alone, as {}", undo::short_ref_name(conflict.name),
                  in_repository(selection, conflict.git_dir), kReasons.at(conflict.why)),
      details);
}

cli::Json string_or_null(const std::string& text) {
  return text.empty() ? cli::Json() : cli::Json(text);
}

/// The object id or symbolic ref in a value; "" for an index entry with unmerged stages.
std::string value_for_json(const GitChange& change, const std::string& value) {
  if (change.kind == GitChange::Kind::ref) return value;
  if (change.kind == GitChange::Kind::reflog) return git::new_id_of_entry(value);
  const sys::Strings words = sys::split(value, ' ');
  return words.size() > 2 && words[2] == "0" ? words[1] : "";
}

}  // namespace

std::string list_git_changes(const Selection& selection, const undo::GitChanges& changes,
                             const std::string& prefix) {
  std::map<std::string, undo::GitChanges> by_git_dir;
  for (const GitChange& change : changes) by_git_dir[change.git_dir].push_back(change);
  std::string text;
  for (const auto& [git_dir, group] : by_git_dir) {
    const std::string place = in_repository(selection, git_dir);
    for (const auto& part : undo::describe_git_changes(group))
      text += prefix + git_line(part + place);
  }
  return text;
}

cli::Json git_changes_to_json(const Selection& selection, const undo::GitChanges& changes) {
  cli::Json listed = cli::Json::array();
  for (const GitChange& change : changes) {
    if (!change.is_shown()) continue;
    const bool is_entry = change.kind == GitChange::Kind::reflog;
    const char* log_kind = change.is_stash() ? "stash" : "reflog";
    const char* other_kind = change.kind == GitChange::Kind::ref ? "ref" : "index";
    const char* how = change.before.empty() ? "added" : "changed";
    cli::Json& entry = listed.emplace_back(
        cli::Json{{"kind", is_entry ? log_kind : other_kind},
                  {"git_dir", selection.show(change.git_dir)},
                  {"name", change.name},
                  {"change", change.after.empty() ? "deleted" : how},
                  {"before", string_or_null(value_for_json(change, change.before))},
                  {"after", string_or_null(value_for_json(change, change.after))}});
    if (is_entry)
      entry["message"] = std::string(git::message_of_entry(change.before + change.after));
  }
  return listed;
}

std::string list_git_reversal(const Selection& selection, const undo::GitReversal& plan) {
  undo::GitChanges taken_back;
  for (const GitChange& step : plan.steps) taken_back.push_back(step.reversed());
  std::string text = list_git_changes(selection, taken_back);
  for (const GitChange& step : plan.reverts) {
    text += git_line(sys::format("{}{} gains the revert commit {}", undo::short_ref_name(step.name),
                                 in_repository(selection, step.git_dir), step.after.substr(0, 7)));
  }
  for (const GitChange& step : plan.rescues) {
    text += git_line(sys::format("the new branch {}{} keeps commits that the session did not make",
                                 undo::short_ref_name(step.name),
                                 in_repository(selection, step.git_dir)));
  }
  return text;
}

void report_git_gaps(const Selection& selection, const undo::GitReversal& plan,
                     const std::string& session, bool tried_revert) {
  using terminal::Tone;
  sys::Strings staged;
  sys::Strings stashes;
  for (const GitConflict& conflict : plan.conflicts) {
    if (conflict.why == GitConflict::Why::staged) {
      staged.push_back(conflict.name + in_repository(selection, conflict.git_dir));
    } else if (conflict.why == GitConflict::Why::holds_content) {
      stashes.push_back(abbreviated(conflict.name) + in_repository(selection, conflict.git_dir));
    } else {
      report_ref_conflict(selection, conflict, session, tried_revert);
    }
  }
  const std::string force = sys::format("jail undo {} --force", session);
  report_names(Tone::error, "conflict: staged since, and left in the index: ", staged,
               {"to replace them: " + force});
  report_names(Tone::error,
               "conflict: these stashes stay, as they hold files that are not put back: ", stashes);
  report_names(Tone::notice, "left alone, as the commits that changed them stay on your branch: ",
               show_all(selection, plan.committed), {"to revert them without a commit: " + force});
  sys::Strings holders;
  for (const auto& name : plan.holders) holders.push_back(undo::short_ref_name(name));
  report_names(Tone::notice, "the session's commits stay on: ", holders);
}

}  // namespace jail::changes
