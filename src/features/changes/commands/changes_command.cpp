// `jail changes`, which runs in the user's terminal. Its words are trusted; the paths and content
// that it prints come from a jailed command.

#include <nlohmann/json.hpp>

#include <unistd.h>

#include <set>

#include "cli/output.h"
#include "features/changes/commands/commands.h"
#include "features/changes/commands/console.h"
#include "features/changes/commands/git_console.h"
#include "features/changes/operations/list_changes.h"
#include "features/changes/operations/patch.h"
#include "features/changes/undo/git_rules.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::changes {
namespace {

constexpr const char* kKindNames[] = {"held", "record", "draft", "snapshot"};
/// Where the changes of each kind are, for JSON.
constexpr const char* kPlaceNames[] = {"held", "host", "draft", "snapshot"};

void print_patch(const Selection& selection, const Rows& rows) {
  const PatchForm form = ::isatty(STDOUT_FILENO) != 0 ? PatchForm::readable : PatchForm::exact;
  std::set<std::string> parents;
  for (const Row& row : rows) parents.insert(sys::parent_of(row.path));
  Rows in_git;
  for (const Row& row : rows) {
    const bool follows_from_its_files =
        row.is_folder() && parents.contains(row.path) &&
        (row.before.what == "nothing" || row.after.what == "nothing");
    if (!row.guarded && !undo::git_dir_around(row.path, selection.archive().project()).empty()) {
      in_git.push_back(row);
    } else if (!follows_from_its_files) {
      cli::print(patch_of(selection, row, form));
    }
  }
  for (const auto& line : sys::split(list_rows(selection, in_git), '\n'))
    cli::print("#" + line + "\n");
}

cli::Json to_json(const Selection& selection, const std::vector<ChangeSection>& sections,
                  bool patch) {
  cli::Json listed = cli::Json::array();
  for (const auto& [work, rows, git] : sections) {
    const char* place = work ? kPlaceNames[static_cast<size_t>(work->kind)] : "comparison";
    for (const Row& row : rows) {
      cli::Json& entry = listed.emplace_back(cli::Json{{"path", selection.show(row.path)},
                                                       {"change", row.kind()},
                                                       {"folder", row.is_folder()},
                                                       {"guarded", row.guarded},
                                                       {"in", place}});
      if (!row.keys.empty()) entry["keys"] = row.keys;
      if (patch) entry["patch"] = patch_of(selection, row, PatchForm::exact);
    }
  }
  return listed;
}

void list_all(const Selection& selection, bool json) {
  cli::Json listed = cli::Json::array();
  std::vector<sys::Strings> lines;
  for (const Work& work : list_work(selection)) {
    const auto& [session, name, command, started, ended] = work.label;
    const char* kind = kKindNames[static_cast<size_t>(work.kind)];
    listed.push_back({{"kind", kind},
                      {"session", session},
                      {"name", name.empty() ? cli::Json() : cli::Json(name)},
                      {"command", command},
                      {"started", started / 1000000000}});
    lines.push_back({kind, work.word(), name == work.word() ? "" : name, command});
  }
  json ? cli::print_json(listed) : cli::print(cli::table(lines));
}

}  // namespace

int changes_command(const cli::Call& call) {
  bool patch = false;
  bool json = false;
  bool all = false;
  std::string against;
  cli::Parser parser("changes [SESSION] [--patch] [--against OTHER] [-- PATH...]",
                     "Shows what a session has changed, drafted, or written to guarded paths.");
  parser.flag("--patch", "Show the content as a diff", patch);
  parser.option("--against", "OTHER", "Compare with another draft or snapshot",
                [&](const std::string& word) { against = word; });
  parser.flag("--all", "List the project's records, drafts and snapshots instead", all);
  parser.flag("--json", "Print JSON", json);
  const Selection selection = parse_selection(parser, call.words);
  if (all) {
    list_all(selection, json);
    return 0;
  }

  const auto [picked, sections] = list_changes(selection, against);
  if (json) {
    undo::GitChanges git;
    for (const ChangeSection& section : sections)
      git.insert(git.end(), section.git.begin(), section.git.end());
    cli::print_json({{"session", picked.empty() ? cli::Json() : cli::Json(picked[0].label.session)},
                     {"changes", to_json(selection, sections, patch)},
                     {"git", git_changes_to_json(selection, git)},
                     {"other_sessions", selection.waiting_besides(picked)}});
    return 0;
  }
  for (const auto& [work, rows, git] : sections) {
    const std::string title =
        work ? title_of(*work) : sys::format("Against {}:\n", sys::printable(against));
    patch ? print_patch(selection, rows) : cli::print(title + list_rows(selection, rows));
    cli::print(list_git_changes(selection, git, patch ? "#" : ""));
  }
  if (sections.empty())
    cli::print(picked.empty() && selection.word().empty()
                   ? "Nothing is held, drafted or recorded in this project.\n"
                   : "No changes.\n");
  if (against.empty()) mention_waiting(selection, picked);
  return 0;
}

}  // namespace jail::changes
