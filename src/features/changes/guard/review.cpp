#include "features/changes/guard/review.h"

#include <fcntl.h>

#include <algorithm>

#include "features/changes/guard/git_files.h"
#include "sys/format.h"

namespace jail::changes::guard {
namespace {

git::Settings changed_settings(const Change& change, const Store& store) {
  return git::changes_between(settings_in(store, change.before).value_or(git::Settings()),
                              settings_in(store, change.after).value_or(git::Settings()));
}

}  // namespace

sys::Strings keys_of(const Change& change, const Store& store) {
  if (change.role != Role::config) return {};
  return git::keys_between(store.read(change.before), store.read(change.after));
}

void apply(const Change& change, const Ledger& ledger, bool force) {
  const Store& store = ledger.store();
  const Content now = store.capture(change.path);
  if (change.role == Role::config && now.is_file() && settings_in(store, now)) {
    ledger.editor().overwrite(
        change.path, git::with_changes(store.read(now).value(), changed_settings(change, store)));
  } else if (force || now.same_as(change.before)) {
    ledger.editor().put(store, change.path, change.after);
  } else if (!now.same_as(change.after)) {
    throw sys::Error(sys::format("{} has changed on the host since", change.path),
                     "compare them, and to replace it: jail apply --force");
  }
  accept_on_host(ledger, {change.path});
}

void accept_on_host(const Ledger& ledger, const sys::Strings& paths) {
  auto baseline = ledger.baseline();
  if (!baseline) return;
  for (const auto& path : paths) {
    File& file = baseline->inventory.files[path];
    file.content = ledger.store().capture(path);
    if (!file.content.exists()) baseline->inventory.files.erase(path);
  }
  ledger.save(*baseline);
}

void release(const Ledger& ledger, const std::string& session, const std::vector<Change>& changes) {
  for (Held& held : ledger.held()) {
    if (held.session != session) continue;
    std::erase_if(held.changes, [&](const Change& kept) {
      return std::any_of(changes.begin(), changes.end(), [&](auto& gone) {
        return gone.path == kept.path && gone.after.same_as(kept.after);
      });
    });
    ledger.save(held);
  }
}

}  // namespace jail::changes::guard
