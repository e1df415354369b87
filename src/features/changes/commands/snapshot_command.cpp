#include "cli/run_options.h"
#include "features/changes/commands/commands.h"
#include "features/changes/draft/named_snapshot.h"
#include "features/changes/operations/source.h"
#include "features/changes/progress_bar.h"
#include "features/changes/undo_point.h"
#include "sys/format.h"

namespace jail::changes {

int snapshot_command(const cli::Call& call) {
  cli::Parser parser("snapshot SESSION NAME",
                     "Keeps a session's files and private home as they are now, to fork from.");
  std::string project;
  cli::add_project_option(parser, project);
  const sys::Strings words = parser.parse(call.words, 2);
  if (words.size() != 2)
    throw sys::Error("a session and a name are needed", "for example: jail snapshot dev ready");
  const Selection selection(project, words[0]);
  require_free(selection, words[1]);

  const Source source(selection, words[0]);
  const std::vector<Work>& picked = source.picked();
  if (!picked.empty() && picked[0].kind == Kind::baseline)
    throw sys::Error(words[0] + " is a snapshot already");
  const plan::PartialPlan plan = plan::begin_plan(source.restore_request().request);
  draft::NamedSnapshot baseline{label_of(plan), source.launch(), scan_rules_of(plan)};
  baseline.label.name = words[1];
  baseline.rules.skip.clear();  // A fork should find its dependencies installed.
  std::optional<draft::Draft> drafted;
  if (!picked.empty()) drafted.emplace(selection.archive(), picked[0].word());
  const sys::Strings left_out =
      draft::take_baseline(selection.archive(), baseline, drafted ? &*drafted : nullptr,
                           source.home(), ProgressBar("recording the session").progress());
  selection.archive().save(draft::NamedSnapshot::file_of(words[1]), baseline);
  report_left_out(plan, left_out);
  cli::print(
      sys::format("Kept as {0}, without what its processes had in memory. To use it: jail fork {0} "
                  "--name NEW\n",
                  words[1]));
  return 0;
}

}  // namespace jail::changes
