#include "features/changes/undo/git_index.h"

#include <algorithm>

#include "features/changes/undo/git_dirs.h"
#include "features/changes/undo/git_rewrite.h"
#include "git/index.h"
#include "git/index_reader.h"
#include "sys/format.h"

namespace jail::changes::undo {
namespace {

using GitAccess = git::JailedGit::Access;

struct StagedLine {
  std::string path;
  std::string mode;
  std::string id;
  std::string stage;
  std::string marks;

  bool has(char mark) const { return marks.find(mark) != std::string::npos; }
};

std::vector<StagedLine> lines_of_staged(const std::string& path, const git::Staged& staged) {
  std::vector<StagedLine> lines;
  for (const auto& line : sys::split(staged, '\n')) {
    sys::Strings words = sys::split(line, ' ');
    words.resize(4);
    lines.push_back({path, words[0], words[1], words[2], words[3]});
  }
  return lines;
}

/// The same, but a folder in a sparse index gives way to its files, since git takes only those.
std::vector<StagedLine> files_of_staged(const GitChange& change, const git::Staged& staged) {
  std::vector<StagedLine> lines = lines_of_staged(change.name, staged);
  if (!change.name.ends_with('/') || lines.empty()) return lines;
  std::vector<StagedLine> files;
  for (const GitChange& file : index_changes_between(change.git_dir, "", lines[0].id)) {
    files.push_back(lines_of_staged(change.name + file.name, file.after).at(0));
    files.back().marks = git::kSkipWorkTreeMark;
  }
  return files;
}

std::string paths_marked(const std::vector<StagedLine>& lines, char mark) {
  std::string paths;
  for (const StagedLine& line : lines) {
    if (line.has(mark)) paths += line.path + '\0';
  }
  return paths;
}

bool set_marks(const std::string& git_dir, const std::vector<StagedLine>& lines) {
  // Only `git add` can mark an intent to add, and it needs the work tree.
  if (const std::string paths = paths_marked(lines, git::kIntentToAdd); !paths.empty()) {
    const std::string top = work_tree_of_git_dir(git_dir);
    if (top.empty() || !git::JailedGit(top, GitAccess::write,
                                       {"--literal-pathspecs", "add", "--intent-to-add", "--force",
                                        "--pathspec-from-file=-", "--pathspec-file-nul"})
                            .finish(paths))
      return false;
  }
  const auto set = [&](char mark, const char* option) {
    const std::string paths = paths_marked(lines, mark);
    return paths.empty() ||
           run_git_in(git_dir, GitAccess::write, {"update-index", "-z", option, "--stdin"}, paths);
  };
  return set(git::kAssumeUnchanged, "--assume-unchanged") &&
         set(git::kSkipWorkTreeMark, "--skip-worktree");
}

}  // namespace

StagedFiles::StagedFiles(const std::string& git_dir) {
  for (auto& entry : git::compare_indexes({}, git::open_index(git_dir + "/index"),
                                          {git_dir, common_dir_of(git_dir)}))
    entries_.emplace_hint(entries_.end(), std::move(entry.path), std::move(entry.after));
}

git::Staged StagedFiles::at(const std::string& path) const {
  const auto found = entries_.find(path);
  return found == entries_.end() ? "" : found->second;
}

sys::Strings objects_of_staged(const git::Staged& staged) {
  sys::Strings ids;
  for (const StagedLine& line : lines_of_staged("", staged)) {
    // A submodule's commit is in another repository, and a partial clone lacks what it skips.
    if (line.mode != "160000" && !line.has(git::kSkipWorkTreeMark) && !line.has(git::kIntentToAdd))
      ids.push_back(line.id);
  }
  return ids;
}

bool update_index(const std::string& git_dir, const GitChanges& changes) {
  std::vector<StagedLine> gone;
  std::vector<StagedLine> added;
  for (const GitChange& change : changes) {
    const auto lines = files_of_staged(change, change.after);
    added.insert(added.end(), lines.begin(), lines.end());
    // A plain entry replaces all of the path's stages by itself.
    if (lines.size() == 1 && lines[0].stage == "0" && lines[0].marks.empty()) continue;
    for (auto& line : files_of_staged(change, change.before)) gone.push_back(std::move(line));
  }
  // In these orders git has the fewest entries to shift.
  std::ranges::stable_sort(gone, std::greater(), &StagedLine::path);
  std::ranges::stable_sort(added, {}, &StagedLine::path);
  std::string input;
  for (const StagedLine& line : gone) input += sys::format("0 {}\t{}", line.id, line.path) + '\0';
  for (const StagedLine& line : added) {
    if (!line.has(git::kIntentToAdd))
      input += sys::format("{} {} {}\t{}", line.mode, line.id, line.stage, line.path) + '\0';
  }
  return run_git_in(git_dir, GitAccess::write, {"update-index", "-z", "--index-info"}, input) &&
         set_marks(git_dir, added);
}

GitChanges index_changes_between(const std::string& git_dir, const std::string& from,
                                 const std::string& to) {
  if (from == to) return {};
  const std::string empty =
      git::object_id("tree", "", 2 * git::id_bytes_in(common_dir_of(git_dir)));
  const auto output = run_git_in(
      git_dir, GitAccess::read,
      {"diff-tree", "-r", "-z", "--no-abbrev", "--no-renames", "--ignore-submodules=none",
       "--end-of-options", from.empty() ? empty : from, to.empty() ? empty : to, "--"});
  if (!output) {
    throw sys::Error(sys::format("git cannot compare {} with {} in {}", from.empty() ? empty : from,
                                 to.empty() ? empty : to, git_dir),
                     "check the repository: git fsck");
  }
  const auto staged = [](const std::string& mode, const std::string& id) {
    return mode == "000000" ? "" : sys::format("{} {} 0 \n", mode, id);
  };
  // Pairs of ":MODE MODE ID ID STATUS" and a path.
  const sys::Strings fields = sys::split(*output, '\0');
  GitChanges changes;
  for (size_t i = 0; i + 1 < fields.size(); i += 2) {
    sys::Strings words = sys::split(fields[i].substr(1), ' ');
    words.resize(4);
    changes.push_back({GitChange::Kind::index, git_dir, fields[i + 1], staged(words[0], words[2]),
                       staged(words[1], words[3])});
  }
  return changes;
}

}  // namespace jail::changes::undo
