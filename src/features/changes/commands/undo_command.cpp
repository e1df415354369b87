// `jail undo`, which runs in the user's terminal. Its words are trusted; the paths that it lists
// and reverts come from a jailed command.

#include "features/changes/commands/commands.h"
#include "features/changes/commands/console.h"
#include "features/changes/commands/git_console.h"
#include "features/changes/held.h"
#include "features/changes/operations/undo.h"
#include "sys/format.h"
#include "terminal/messages.h"

namespace jail::changes {
namespace {

/// Reports the paths that the undo leaves unchanged, and why.
void report_gaps(const Selection& selection, const undo::Rewrite& plan,
                 const std::string& session) {
  using terminal::Tone;
  report_names(Tone::error, "conflict: changed outside the jail since, and left alone: ",
               show_all(selection, plan.conflicts),
               {sys::format("to replace them: jail undo {} --force", session)});
  report_names(Tone::error,
               "after a conflict in its git directory, a repository only gains objects and new "
               "refs, so that it stays consistent: ",
               show_all(selection, plan.repositories));
  report_names(Tone::error, "cannot be restored, as their content was not kept: ",
               show_all(selection, plan.unrecorded));
  report_names(Tone::notice,
               "cannot be restored, as undo does not record them; rebuild or reinstall: ",
               show_all(selection, plan.skipped));
}

void print_undo_preview(const Selection& selection, const UndoPreview& preview, bool revert) {
  report_names(terminal::Tone::notice,
               "guarded, and not restored, as another run may have written them: ",
               show_all(selection, preview.withheld),
               {"see: jail changes --patch    restore: jail undo -- PATH"});
  if (preview.has_steps()) {
    cli::print(sys::format("To revert from session {} ({}):\n", preview.label.session,
                           sys::printable(preview.label.command)));
    cli::print(list_rows(selection, preview.rows) + list_git_reversal(selection, preview.git));
  }
  report_gaps(selection, preview.gaps, preview.label.session);
  report_git_gaps(selection, preview.git, preview.label.session, revert);
  if (!preview.has_steps() && preview.is_whole()) cli::print("There is nothing left to revert.\n");
}

}  // namespace

int undo_command(const cli::Call& call) {
  bool yes = false;
  bool force = false;
  bool revert = false;
  cli::Parser parser("undo [SESSION] [--yes] [--force] [--revert] [-- PATH...]",
                     "Takes back what a run, an apply or an undo has changed.");
  parser.flag("-y,--yes", "Do not ask", yes);
  parser.flag("--force", "Also revert files that have changed since", force);
  parser.flag("--revert", "Add a revert commit to a branch that you have built on", revert);
  const Selection selection = parse_selection(parser, call.words);
  std::optional<UndoPreview> preview = preview_undo(selection, force, revert);
  if (!preview) {
    terminal::print_notice(
        terminal::Tone::error, "there is nothing to undo",
        {"a run can be undone if it had --snapshot, as agents do, and changed something"});
    return 1;
  }
  print_undo_preview(selection, *preview, revert);
  if (preview->has_steps() && !confirm_these("undo", yes)) return 1;

  const UndoResult result = carry_out_undo(selection, std::move(*preview));
  report_rewritten(result.rewritten);
  if (result.failure) throw sys::Error(*result.failure);
  return result.is_whole ? 0 : 1;
}

}  // namespace jail::changes
