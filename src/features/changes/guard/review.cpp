#include "features/changes/guard/review.h"

#include "features/changes/guard/judge.h"
#include "features/changes/guard/masked_files.h"
#include "sys/format.h"

namespace jail::changes::guard {
namespace {

git::Settings changed_settings(const Change& change, const Store& store) {
  return git::changes_between(settings_in(store.load(change.before)).value_or(git::Settings()),
                              settings_in(store.load(change.after)).value_or(git::Settings()));
}

}  // namespace

sys::Strings keys_of(const Change& change, const Store& store) {
  if (change.role == Role::masked)
    return describe_losses(change.masking, store.read(change.before), store.read(change.after));
  if (change.role != Role::config) return {};
  return git::keys_between(store.read(change.before), store.read(change.after));
}

void apply(const Change& change, const Ledger& ledger, bool force) {
  const Store& store = ledger.store();
  if (change.role == Role::masked) {
    return apply_masked(
        {change.path, change.masking, store.load(change.before), store.load(change.after)},
        ledger.project(), ledger.editor(), force);
  }
  const Version now = Version::at(change.path);
  if (change.role == Role::config && now.is_file() && settings_in(now))
    return ledger.editor().overwrite(change.path,
                                     git::with_changes(now.text, changed_settings(change, store)));
  const Content present = Store::identify(now);
  if (force || present.same_as(change.before)) {
    ledger.editor().put(change.path, store.load(change.after));
  } else if (!present.same_as(change.after)) {
    throw sys::Error(sys::format("{} has changed outside the jail since", change.path),
                     "compare them, and to replace it: jail apply --force");
  }
}

}  // namespace jail::changes::guard
