#include "features/changes/unmonitored.h"

#include <fcntl.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "features/changes/delivery_report.h"
#include "features/changes/draft/bases.h"
#include "features/changes/draft/deliver.h"
#include "features/changes/draft/later_rounds.h"
#include "features/changes/draft/masked_layers.h"
#include "features/changes/draft/merge_files.h"
#include "features/changes/draft/sorter.h"
#include "features/changes/guard/ledger.h"
#include "features/changes/held.h"
#include "features/changes/monitoring.h"
#include "features/changes/shared_folders.h"
#include "features/changes/undo/config_credentials.h"
#include "features/changes/undo/disk.h"
#include "features/changes/undo_point.h"
#include "host/state.h"
#include "plan/mounts.h"
#include "sys/append.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/hash.h"
#include "sys/path.h"
#include "terminal/messages.h"

namespace jail::changes {
namespace {

/// A FIFO, a socket or a device keeps nothing, so it needs no layer.
bool needs_layer(const plan::Mount& mount) {
  if (!mount.shows_host() || !mount.writable || !mount.layer.root.empty()) return false;
  const undo::Item item = undo::look_at(mount.source);
  return item.is_folder() || item.is_file();
}

/// Puts the guarded changes on the guard's record, as a run with a monitor would have.
std::vector<guard::Change> hold_guarded(const draft::Draft& draft,
                                        const draft::Sorter::Sorted& sorted,
                                        const draft::Changes& masked) {
  if (sorted.guarded.empty() && masked.empty()) return {};
  const undo::Archive& archive = draft.archive();
  const guard::Ledger ledger(archive.user(), archive.project().root.real);
  std::vector<guard::Change> held;
  for (const undo::Change& change : sorted.guarded) {
    const bool is_config = sorted.merged.contains(change.path);
    // If the user has changed the file since, `jail apply` must see that.
    const bool has_base = draft::base_content_of(archive, change, draft::kMaxKeptSize).has_value();
    guard::Change one{change.path, is_config ? guard::Role::config : guard::Role::plain};
    if (is_config || undo::find(sorted.plain, change.path) != nullptr) {
      guard::Version host = guard::Version::at(change.path);
      if (is_config && host.is_text()) host.text = undo::config_to_keep(host.text);
      one.before = ledger.store().save(host);
    } else if (has_base || !change.before.is_file()) {
      one.before = ledger.store().save(draft::guarded_version_of(archive, change.before));
    }
    one.after = ledger.store().save(draft::guarded_version_of(archive, change.after));
    if (one.before.exists() || one.after.exists() || change.before.is_file())
      held.push_back(std::move(one));
  }
  for (const undo::Change& change : masked) {
    const guard::MaskedChange edit = draft::masked_change_of(draft, change);
    held.push_back({change.path, guard::Role::masked, ledger.store().save(edit.before),
                    ledger.store().save(edit.after), edit.masking});
  }
  const draft::State& state = draft.state();
  guard::Run run{state.label.session, state.label.command, state.roots, state.guarding};
  std::erase(run.roots, archive.project().root.real);
  run.roots.insert(run.roots.begin(), archive.project().root.real);
  ledger.hold(run, held);
  return held;
}

}  // namespace

std::optional<DraftChoice> choose_unmonitored_draft(const plan::Plan& plan) {
  const bool has_draft =
      plan.project && plan.policy.project_mode.value == policy::ProjectMode::draft;
  const sys::Strings drafted = has_draft ? undo::roots_of(*plan.project) : sys::Strings();
  plan::LaunchSpec spec;
  plan::plan_mounts(plan, {}, spec);
  DraftChoice choice{.name = plan.session + (has_draft ? "-write" : ""), .applies_at_exit = true};
  for (const plan::Mount& mount : spec.mounts) {
    if (needs_layer(mount) && !sys::contains(drafted, mount.source) &&
        !sys::contains(choice.roots, mount.source))
      choice.roots.push_back(mount.source);
  }
  return choice.roots.empty() ? std::nullopt : std::optional(std::move(choice));
}

std::optional<DraftChoice> choose_shared_draft(const plan::Plan& plan, plan::Additions& additions) {
  plan::LaunchSpec spec;
  DraftChoice choice{.name = plan.session + "-shared", .applies_at_exit = true};
  for (const auto& folder : plan.found<SharedFolders>().paths) {
    if (spec.mounts.empty()) plan::plan_mounts(plan, {}, spec);
    // What is hidden or read-only for the command stays so.
    const plan::Mount* around = plan::enclosing(spec.mounts, folder);
    if (around == nullptr || !around->shows_host() || !around->writable) continue;
    const std::string& project = plan.paths.project();
    sys::make_directories_at(sys::open_directory(project).get(), sys::relative_to(folder, project));
    additions.grants.push_back(
        {{folder, sys::Resolved::Kind::directory}, host::Access::write, {"jail"}});
    choice.roots.push_back(folder);
  }
  return choice.roots.empty() ? std::nullopt : std::optional(std::move(choice));
}

void require_layers(const plan::Plan& plan) {
  for (const plan::Mount& mount : plan.spec.mounts) {
    if (needs_layer(mount))
      throw sys::Error(
          sys::format("{} cannot be made writable without the write monitor", mount.source),
          "see: jail doctor");
  }
}

void announce_unmonitored(const plan::Plan& plan) {
  // Under a second kernel every run is like this, so only a person is reminded.
  if (plan.is_quiet() || (plan.backend->can().own_kernel && ::isatty(STDERR_FILENO) == 0)) return;
  terminal::print_notice(
      terminal::Tone::notice,
      sys::format("writes go to a draft, which is applied when the run ends ({})",
                  why_unmonitored(plan)),
      {"to apply them sooner: jail apply " + plan.session});
}

void apply_at_exit(draft::Draft& draft, ExitReport report, supervisor::Outcome& outcome) {
  const undo::Archive& archive = draft.archive();
  const draft::State& state = draft.state();
  draft::Changes all = draft.changes();
  if (all.empty()) return draft.remove();
  const draft::Changes masked = draft::take_masked(draft, all);
  draft.save();

  draft::Sorter sorter(archive, state.guarding, all, state.roots);
  draft::Sorter::Sorted sorted = sorter.sort(all);
  draft::Changes wanted = sorted.plain;
  sys::Strings withheld;
  for (const undo::Change& change : sorted.guarded) {
    withheld.push_back(change.path);
    // A folder goes only if it is empty.
    if (change.before.is_folder() && !change.after.exists()) wanted.push_back(change);
  }
  undo::sort_by_path(wanted);
  draft::drop_empty_folders(wanted, withheld);
  undo::Record record{.label = state.label, .launch = state.launch};
  record.label.name = state.session_name;
  record.label.ended = 0;
  // Beside SharedFolders, the monitor has recorded the run's other writes under the same name.
  auto monitored = archive.load<undo::Record>(undo::Archive::record_file(record.label.session));
  if (monitored) record.label.session = sys::random_hex(6);
  const draft::Delivery delivery = draft::deliver(draft, wanted, sorted.merged, false, record);
  if (delivery.is_whole()) {
    const draft::Changes cleared =
        draft::deliver_cleared(draft, sorter, all, sorted.guarded, record);
    const auto is_cleared = [&](const undo::Change& change) {
      return undo::find(cleared, change.path) != nullptr;
    };
    std::erase_if(sorted.guarded, is_cleared);
    std::erase_if(wanted, is_cleared);
    sys::append(wanted, cleared);
  }
  if (monitored && !record.changes.empty()) draft::join_records(archive, *monitored, record);
  report_delivery(archive.user(), archive.project(), state.label.name, delivery);

  guard::Settlement settlement{.committed = sorter.note_applied(), .skip = state.guarding.skip};
  if (delivery.is_whole()) {
    settlement.held = hold_guarded(draft, sorted, masked);
    draft.remove();
  } else {
    draft.save();
    terminal::print_notice(terminal::Tone::notice,
                           "the run's work waits in the draft " + state.label.name,
                           {"see: jail changes --patch    drop: jail discard"});
  }
  draft::keep_delivered(draft, record, !delivery.is_whole());
  sys::append(outcome.held_paths, report_settlement(archive.user(), archive.project().root.real,
                                                    settlement, report.after_crash));
  if (delivery.has_conflict() || (record.changes.empty() && record.git.empty())) return;
  const std::string summary = summarize(archive.project(), std::move(wanted), outcome);
  if (report.quiet) return;
  terminal::print_notice(
      terminal::Tone::notice,
      sys::format("{}{} (see: jail changes; revert: jail undo)",
                  report.after_crash ? "from a run that was killed: " : "", summary));
}

void apply_after_crashes(const host::User& user, const host::Project& project) {
  if (sys::list_directory(AT_FDCWD, host::project_state(user, project.root.real) + "/drafts")
          .empty())
    return;
  const undo::Archive archive(user, project);
  for (const undo::Label& label : draft::Draft::list(archive)) {
    if (label.ended != 0 || !label.name.starts_with(label.session)) continue;
    draft::Draft draft(archive, label.name);
    const sys::Fd occupied = draft.state().applies_at_exit ? draft.occupy() : sys::Fd();
    if (!occupied) continue;
    try {
      draft.refresh();
      draft.state().label.ended = undo::clock_now();
      supervisor::Outcome unused;
      apply_at_exit(draft, {.after_crash = true}, unused);
    } catch (const sys::Error& error) {
      terminal::print_notice(
          terminal::Tone::error,
          sys::format("cannot apply the writes of a run that was killed: {}", error.what()),
          {"they are kept; try: jail apply " + label.name});
    }
  }
}

}  // namespace jail::changes
