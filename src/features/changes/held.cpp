#include "features/changes/held.h"

#include "features/changes/guard/review.h"
#include "sys/format.h"
#include "sys/path.h"
#include "terminal/messages.h"

namespace jail::changes {
namespace {

using terminal::Tone;

/// Names each path once; for git's configuration, with the keys.
sys::Strings describe(const host::User& user, const std::string& project,
                      const std::vector<guard::Change>& changes) {
  const guard::Ledger ledger(user, project);
  sys::Strings names;
  for (const auto& change : changes) {
    const sys::Strings keys = guard::keys_of(change, ledger.store());
    std::string name = show_path(user, project, change.path) +
                       (keys.empty() ? "" : " (" + terminal::abridged_list(keys) + ")");
    if (!sys::contains(names, name)) names.push_back(std::move(name));
  }
  return names;
}

/// Asks whether to restore the changes that were reverted. Returns those that stay held.
std::vector<guard::Change> offer_to_restore(const host::User& user, const std::string& project,
                                            const guard::Settlement& settlement) {
  std::vector<guard::Change> reverted;
  std::vector<guard::Change> rest;
  for (const auto& change : settlement.held) (change.reverted ? reverted : rest).push_back(change);
  // Only what the question names may be accepted by its answer.
  if (reverted.empty() || reverted.size() > terminal::kMaxNamed ||
      !terminal::confirm(sys::format(
          "{} changed during the run, and the host runs such files by itself. Keep the changes?",
          terminal::abridged_list(describe(user, project, reverted))))) {
    return settlement.held;
  }
  const guard::Ledger ledger(user, project);
  for (const auto& change : reverted) guard::apply(change, ledger, false);
  guard::release(ledger, settlement.session, reverted);
  return rest;
}

}  // namespace

std::string show_path(const host::User& user, const std::string& project, const std::string& path) {
  return sys::is_within(path, project) ? sys::relative_to(path, project) : user.show(path);
}

void report_committed(const sys::Strings& names) {
  if (names.empty()) return;
  terminal::print_notice(Tone::notice,
                         "new commits change guarded paths: " + terminal::abridged_list(names),
                         {"review them before you check out, merge or pop them outside the jail"});
}

sys::Strings report_settlement(const host::User& user, const std::string& project,
                               const guard::Settlement& settlement, Occasion occasion) {
  const auto shown = [&](const sys::Strings& paths) {
    sys::Strings names;
    for (const auto& path : paths) names.push_back(show_path(user, project, path));
    return names;
  };
  for (const auto& problem : settlement.problems) terminal::print_notice(Tone::error, problem);
  const auto held = occasion.may_ask && !occasion.quiet
                        ? offer_to_restore(user, project, settlement)
                        : settlement.held;
  sys::Strings paths;
  for (const auto& change : held) {
    if (!sys::contains(paths, change.path)) paths.push_back(change.path);
  }
  // Held changes and new commits are reported even under --quiet: the first may be the user's own
  // work, and the second may run code outside the jail.
  if (!held.empty()) {
    terminal::print_notice(
        Tone::notice,
        sys::format("held for review{}: {}",
                    occasion.after_crash ? ", from a run that was killed" : "",
                    terminal::abridged_list(describe(user, project, held))),
        {"see: jail changes --patch    accept: jail apply    drop: jail discard"});
  }
  sys::Strings whole = settlement.unknown_before;
  std::erase_if(whole, [&](const std::string& path) { return !sys::contains(paths, path); });
  if (!whole.empty()) {
    terminal::print_notice(Tone::notice,
                           "held whole, as jail had not seen the old content: " +
                               terminal::abridged_list(shown(whole)),
                           {"jail discard would delete your part too; read them, apply, and edit"});
  }
  report_committed(shown(settlement.committed));
  if (!settlement.replaced.empty() && !occasion.quiet) {
    terminal::print_notice(
        Tone::notice,
        "replaced on the host during the run, and open to the command for a moment: " +
            terminal::abridged_list(shown(settlement.replaced)));
  }
  return shown(paths);
}

}  // namespace jail::changes
