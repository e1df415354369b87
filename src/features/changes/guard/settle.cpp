// The part of shadows.h that ends a run.
#include <fcntl.h>

#include <algorithm>

#include "features/changes/guard/ledger.h"
#include "features/changes/guard/shadows.h"
#include "sys/files.h"
#include "sys/format.h"

namespace jail::changes::guard {

void Shadows::load() {
  // Of two shadows at one path, the earlier has given way to a change of the user's.
  for (Shadow& shadow : run_.shadows()) {
    if (!shadow.left_with.empty()) {
      departed_.emplace(shadow.path, shadow);
      continue;
    }
    if (auto earlier = shadows_.extract(shadow.path))
      lapsed_.push_back(std::move(earlier.mapped()));
    shadows_.emplace(shadow.path, shadow);
  }
}

bool Shadows::attempt(const std::function<void()>& step) try {
  step();
  return true;
} catch (const sys::Error& error) {
  problems_.emplace_back(error.what());
  return false;
}

void Shadows::note_not_held(const std::string& path, const sys::Error& error) {
  problems_.push_back(
      sys::format("cannot hold {} for review yet, and the next jail command will try again: {}",
                  path, error.code() != 0 ? sys::describe_errno(error.code()) : error.what()));
}

std::optional<Change> Shadows::settle(const Shadow& shadow, bool may_pass) {
  const Version after = run_.version_of(shadow);
  Version before = run_.store().load(shadow.before);
  if (may_pass) attempt([&] { before = pass_on(shadow.path, shadow.role, before, after); });
  attempt([&] { prune_folders(shadow.path, shadow.made_from); });
  const bool has_same_keys = shadow.role == Role::config && after.exists() && settings_in(after) &&
                             settings_in(after) == settings_in(before);
  if (has_same_keys || after.same_as(before) || after.same_as(Version::at(shadow.path))) return {};
  Change change{shadow.path, shadow.role, run_.store().save(before), run_.store().save(after),
                shadow.masking};
  if (shadow.role == Role::config && !(settings_in(before) && settings_in(after)))
    change.role = Role::plain;
  if (change.after.same_as(change.before) || run_.was_released(change)) return {};
  return change;
}

void Shadows::put_back(const Shadow& departed, std::vector<Shadow>& standing) {
  const auto folder = sys::stat_at(AT_FDCWD, departed.left_with);
  if (!folder || !S_ISDIR(folder->st_mode) || sys::stat_at(AT_FDCWD, departed.path)) return;
  record_(departed.path, true, [&] {
    run_.editor_at(departed.path).put(departed.path, run_.store().load(departed.before));
  });
  const auto own = std::ranges::find(standing, departed.path, &Shadow::path);
  own != standing.end() ? void(own->before = departed.before) : standing.push_back(departed);
}

std::vector<Change> Shadows::finish() {
  if (!run_.is_open()) return {};
  view_.end_mounts();
  std::vector<Shadow> standing;
  bool is_whole = true;
  for (auto& [path, entry] : std::exchange(shadows_, {})) {
    Shadow& shadow = entry;
    view_.close(shadow, true);
    bool stands = true;
    attempt([&] { stands = view_.follow_host(shadow); });
    if (stands) is_whole &= attempt([&] { view_.withdraw(shadow); });
    (stands ? standing : lapsed_).push_back(std::move(shadow));
  }
  attempt([&] { view_.finish(); });
  for (const auto& entry : departed_) attempt([&] { put_back(entry.second, standing); });

  // git's own files come first, since they decide which work tree a file lies in, and so which
  // commits it is compared with.
  constexpr Role kOrder[] = {Role::config, Role::commondir, Role::pointer, Role::sequencer,
                             Role::plain};
  std::ranges::stable_sort(
      standing, {}, [&](const Shadow& shadow) { return std::ranges::find(kOrder, shadow.role); });
  std::vector<Change> held;
  for (const auto* list : {&lapsed_, &standing}) {
    for (const Shadow& shadow : *list) {
      try {
        if (auto change = settle(shadow, list == &standing)) held.push_back(std::move(*change));
      } catch (const sys::Error& error) {
        is_whole = false;
        note_not_held(shadow.path, error);
      }
    }
  }
  // The order that the user sees must not depend on when a shadow was found to have lapsed.
  std::ranges::stable_sort(held, {}, [&](const Change& change) {
    return std::pair(std::ranges::find(kOrder, change.role), std::string_view(change.path));
  });

  const Ledger ledger(run_.user(), run_.project());
  // Otherwise the copies stay, for a call that finds room.
  try {
    ledger.hold(run_.run(), held);
    if (is_whole) run_.remove();
  } catch (const sys::Error& error) {
    for (const Change& change : held) note_not_held(change.path, error);
  }
  return ledger.held_by(run_.run().session);
}

}  // namespace jail::changes::guard
