// `jail apply`, which runs in the user's terminal. Its words are trusted; the changes that it shows
// and applies were made by a jailed command.

#include "features/conversations/apply_command.h"

#include <algorithm>

#include "features/changes/commands/commands.h"
#include "features/changes/commands/console.h"
#include "features/changes/delivery_report.h"
#include "features/changes/held.h"
#include "features/changes/operations/apply.h"
#include "features/changes/operations/patch.h"
#include "sys/format.h"
#include "terminal/messages.h"

namespace jail::changes {
namespace {

void report_too_large(const Work& work, const sys::Strings& names) {
  report_names(
      terminal::Tone::notice,
      "not applied, as these guarded files are too large to review here: ", names,
      {sys::format("see: jail changes {0} --patch -- PATH    accept: jail apply {0} -- PATH",
                   work.word())});
}

bool confirm_apply(const Selection& selection, const Work& work, const ApplyPreview& preview,
                   bool yes) {
  report_too_large(work, show_all(selection, preview.too_large));
  if (preview.rows.empty()) {
    if (work.kind == Kind::draft) cli::print("The draft has no changes.\n");
    return true;
  }
  cli::print(title_of(work) + list_rows(selection, preview.rows));
  return confirm_these("apply", yes);
}

void report_applied(const Selection& selection, const ApplyRequest& request,
                    const ApplyResult& result) {
  const Work& work = request.work;
  for (const auto& error : result.errors) terminal::print_notice(error);
  report_too_large(work, show_all(selection, result.too_large));
  report_delivery(selection.user(), selection.archive().project(), work.word(), result.delivery);
  if (!request.branch.empty() && result.is_whole) {
    cli::print(sys::printable(
                   sys::format("The draft is on the branch {}. To drop the draft: jail discard {}",
                               request.branch, work.word())) +
               "\n");
  }
  report_rewritten(result.rewritten);
  report_committed(show_all(selection, result.committed));
  if (result.failure) throw sys::Error(*result.failure);
  report_names(
      terminal::Tone::notice,
      "guarded, and still in the draft: ", show_all(selection, result.withheld),
      {sys::format("accept: jail apply {0} -- PATH    drop: jail discard {0}", work.word())});
}

}  // namespace

int apply_command(const cli::Call& call) {
  bool yes = false;
  bool conversation = false;
  ApplyRequest request{};
  cli::Parser parser(
      "apply [SESSION] [--yes] [--force] [--branch NAME] [--conversation] [-- PATH...]",
      "Puts a draft, or a run's held changes, into the project.");
  parser.flag("-y,--yes", "Do not ask", yes);
  parser.flag("--force", "Replace your files that conflict, or drop a secret value", request.force);
  parser.option("--branch", "NAME", "Put a draft on a new branch, and leave the work tree alone",
                [&](const std::string& name) {
                  if (name.empty())
                    throw sys::Error("--branch needs a name", "write: --branch NAME");
                  request.branch = name;
                });
  parser.flag("--conversation", "Pass on the agent's conversation and memory instead",
              conversation);
  const Selection selection = parse_selection(parser, call.words);
  if (conversation) {
    if (!request.branch.empty() || !selection.paths().empty())
      throw sys::Error("--conversation takes neither --branch nor paths", "apply those separately");
    return conversations::apply_conversation(selection.user(),
                                             {selection.project(), selection.word(), request.force},
                                             [&] { return confirm_these("apply", yes); });
  }
  request.confirm = [&](const ApplyPreview& preview) {
    return confirm_apply(selection, request.work, preview, yes);
  };
  if (!yes) {
    request.confirm_guarded = [&](const Row& row) {
      cli::print(patch_of(selection, row));
      return terminal::confirm(sys::format("apply {} too?", selection.show(row.path)));
    };
  }

  std::vector<Work> picked = pick_to_apply(selection);
  const auto is_held = [](const Work& work) { return work.kind == Kind::held; };
  if (!request.branch.empty() && !std::ranges::all_of(picked, is_held))
    std::erase_if(picked, is_held);
  bool is_whole = true;
  for (const Work& work : picked) {
    request.work = work;
    const ApplyResult result = apply_work(selection, request);
    report_applied(selection, request, result);
    is_whole &= result.is_whole;
  }
  if (picked.empty()) cli::print("There is nothing to apply.\n");
  mention_waiting(selection, picked);
  return is_whole ? 0 : 1;
}

}  // namespace jail::changes
