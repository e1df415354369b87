#include "features/changes/undo/git_commits.h"

#include "features/changes/undo/git_dirs.h"
#include "features/changes/undo/git_rewrite.h"
#include "git/index.h"
#include "sys/error.h"

namespace jail::changes::undo {
namespace {

/// The object id on the first line of git's output, or "".
std::string id_from_git(const std::string& git_dir, const sys::Strings& arguments) {
  std::string id = run_git_in(git_dir, git::JailedGit::Access::write, arguments).value_or("");
  id = id.substr(0, id.find('\n'));
  return git::is_object_id(id) ? id : "";
}

}  // namespace

bool is_ancestor(const std::string& git_dir, const std::string& commit, const std::string& tip) {
  if (!git::is_object_id(commit) || !git::is_object_id(tip)) return false;
  return commit == tip || run_git_in(git_dir, git::JailedGit::Access::read,
                                     {"merge-base", "--is-ancestor", commit, tip});
}

std::set<std::string> paths_between(const std::string& git_dir, const CommitRange& range) try {
  std::set<std::string> paths;
  for (GitChange& change : index_changes_between(git_dir, range.from, range.to))
    paths.insert(std::move(change.name));
  return paths;
} catch (const sys::Error&) {
  return {};
}

std::optional<std::map<std::string, sys::Strings>> commits_only_in(const std::string& git_dir,
                                                                   const sys::Strings& tips,
                                                                   const sys::Strings& others) {
  std::string input;
  for (const auto& id : tips) input += id + '\n';
  for (const auto& id : others) input += '^' + id + '\n';
  const auto output = run_git_in(git_dir, git::JailedGit::Access::read,
                                 {"rev-list", "--parents", "--ignore-missing", "--stdin"}, input);
  if (!output) return {};
  std::map<std::string, sys::Strings> commits;
  for (const auto& line : sys::split(*output, '\n')) {
    const sys::Strings ids = sys::split(line, ' ');
    if (!ids.empty() && git::is_object_id(ids[0]))
      commits[ids[0]].assign(ids.begin() + 1, ids.end());
  }
  return commits;
}

sys::Strings refs_containing(const std::string& git_dir, const sys::Strings& commits) {
  if (commits.empty()) return {};
  sys::Strings arguments = {"for-each-ref", "--format=%(refname)"};
  for (const auto& id : commits) arguments.push_back("--contains=" + id);
  arguments.insert(arguments.end(), {"refs/heads", "refs/tags", "refs/remotes"});
  return sys::split(run_git_in(git_dir, git::JailedGit::Access::read, arguments).value_or(""),
                    '\n');
}

std::optional<std::string> write_revert_commit(const std::string& git_dir, const std::string& tip,
                                               const std::vector<CommitRange>& ranges,
                                               const std::string& message) {
  const auto commit = [&](const std::string& tree, const std::string& parent) {
    return id_from_git(git_dir, {"commit-tree", "-p", parent, "-m", message, tree});
  };
  const std::string first = id_from_git(git_dir, {"rev-parse", "--verify", tip + "^{tree}"});
  std::string tree = first;
  for (auto range = ranges.rbegin(); range != ranges.rend() && !tree.empty(); ++range) {
    const std::string old_tree =
        range->from.empty() ? git::object_id("tree", "", tip.size()) : range->from + "^{tree}";
    // Both sides are made children of the base, as --merge-base came only with git 2.40.
    tree = id_from_git(git_dir, {"merge-tree", "--write-tree", commit(tree, range->to),
                                 commit(old_tree, range->to)});
  }
  if (tree.empty()) return {};
  const std::string revert = tree == first ? tip : commit(tree, tip);
  return revert.empty() ? std::nullopt : std::optional(revert);
}

}  // namespace jail::changes::undo
