#include "features/changes/commands/console.h"

#include <algorithm>
#include <map>
#include <memory>
#include <set>

#include "cli/output.h"
#include "cli/run_options.h"
#include "features/changes/held.h"
#include "features/changes/progress_bar.h"
#include "features/changes/undo/git_rules.h"
#include "features/changes/undo_point.h"
#include "sys/format.h"
#include "sys/path.h"
#include "terminal/messages.h"

namespace jail::changes {
namespace {

using terminal::Tone;

constexpr size_t kMaxListedInAFolder = 20;

class ConsoleObserver : public Observer {
 public:
  undo::Progress begin_step(const std::string& step) override {
    const auto bar = std::make_shared<ProgressBar>(step);
    undo::Progress draw = bar->progress();
    if (!draw) return {};
    return [bar, draw = std::move(draw)](double share) { draw(share); };
  }
  void on_settled(const host::User& user, const std::string& project,
                  const guard::Settlement& settlement) override {
    report_settlement(user, project, settlement, /*after_crash=*/true);
  }
  void on_recovered(const undo::Recovered& recovered) override { report_recovered(recovered); }
  void on_variables_lost(const sys::Strings& names) override {
    terminal::print_notice(
        Tone::notice,
        "not set in the fork, as jail keeps no values of --env: " + sys::join(names, ", "),
        {"give them to jail fork again"});
  }
};

/// The row's line in a list: its own path, or that of a folder which stands for it.
std::string line_for(const Selection& selection, const Row& row,
                     const std::map<std::string, const Row*>& whole_folders) {
  if (row.guarded) return row.path;
  std::string line = undo::git_dir_around(row.path, selection.archive().project());
  if (!line.empty()) return line;
  line = row.path;
  for (auto top = sys::parent_of(row.path); whole_folders.contains(top); top = sys::parent_of(top))
    line = top;
  return line;
}

}  // namespace

Observer& console_observer() {
  static ConsoleObserver observer;
  return observer;
}

Selection parse_selection(cli::Parser& parser, const sys::Strings& words) {
  SelectionRequest request;
  cli::add_project_option(parser, request.project);
  const auto dashes = std::find(words.begin(), words.end(), "--");
  for (const auto& word : parser.parse({words.begin(), dashes}, 1)) request.word = word;
  if (dashes != words.end()) request.paths.assign(dashes + 1, words.end());
  return {request, console_observer()};
}

bool confirm_these(const std::string& verb, bool yes) {
  if (yes) return true;
  if (!terminal::can_ask())
    throw sys::Error("there is no terminal to ask on", "to go ahead, add --yes");
  return terminal::confirm(verb + " these?");
}

std::string title_of(const Work& work) {
  constexpr const char* kTitles[] = {"Held from session", "Changed by session", "In the draft",
                                     "In the snapshot"};
  return sys::printable(sys::format("{} {} ({}):", kTitles[static_cast<size_t>(work.kind)],
                                    work.word(), work.label.command)) +
         "\n";
}

std::string list_rows(const Selection& selection, Rows rows) {
  std::stable_sort(rows.begin(), rows.end(),
                   [](const Row& a, const Row& b) { return a.path < b.path; });
  std::map<std::string, const Row*> whole_folders;
  std::set<std::string> parents;
  for (const Row& row : rows) {
    if (row.is_folder() && row.before.what != row.after.what) whole_folders[row.path] = &row;
    parents.insert(sys::parent_of(row.path));
  }
  std::map<std::string, size_t> counts;
  for (const Row& row : rows)
    counts[line_for(selection, row, whole_folders)] += row.is_folder() ? 0 : 1;

  std::vector<sys::Strings> lines;
  std::set<std::string> summed;
  for (const Row& row : rows) {
    const std::string line = line_for(selection, row, whole_folders);
    const size_t count = counts[line];
    if (!row.guarded && (count > kMaxListedInAFolder || line.ends_with(".git"))) {
      const auto whole = whole_folders.find(line);
      if (summed.insert(line).second)
        lines.push_back({whole == whole_folders.end() ? "changed" : whole->second->kind(),
                         selection.show(line) + "/",
                         sys::format("{} file{}", count, count == 1 ? "" : "s")});
    } else if (!whole_folders.contains(row.path) || !parents.contains(row.path)) {
      const std::string keys = row.keys.empty() ? "" : ": " + sys::join(row.keys, ", ");
      lines.push_back({row.kind(), selection.show(row.path) + (row.is_folder() ? "/" : ""),
                       row.guarded ? "guarded" + keys : ""});
    }
  }
  return cli::table(lines);
}

sys::Strings show_all(const Selection& selection, const sys::Strings& paths) {
  sys::Strings names;
  for (const auto& path : paths) names.push_back(selection.show(path));
  return names;
}

void report_rewritten(const Rewritten& rewritten) {
  for (const auto& problem : rewritten.problems) terminal::print_notice(Tone::error, problem);
  if (!rewritten.undo_id.empty())
    cli::print(sys::format("Done. To take it back: jail undo {}\n", rewritten.undo_id));
}

void mention_waiting(const Selection& selection, const std::vector<Work>& picked) {
  report_names(Tone::notice, "also waiting for review: ", selection.waiting_besides(picked));
}

}  // namespace jail::changes
