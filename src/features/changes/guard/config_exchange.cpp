#include "features/changes/guard/config_exchange.h"

#include <fcntl.h>

#include <cstdio>
#include <thread>

#include "features/changes/guard/git_files.h"
#include "git/keys.h"
#include "sys/path.h"

namespace jail::changes::guard {
namespace {

/// The file that git holds from before it reads a configuration until it has replaced it.
std::string lock_of(const std::string& path) { return path + ".lock"; }

/// Keeps the user's git from writing a configuration. A lock that stays is taken for a dead one.
class GitLock {
 public:
  explicit GitLock(const std::string& path)
      : folder_(sys::open_directory(sys::parent_of(path))), name_(lock_of(sys::name_of(path))) {
    constexpr int kMaxMilliseconds = 200;
    for (int waited = 0; waited < kMaxMilliseconds; ++waited) {
      held_ = ::mknodat(folder_.get(), name_.c_str(), S_IFREG, 0) == 0;
      if (held_ || errno != EEXIST) return;
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    // git's own have a mode. This one is a killed jail's, and would stop every `git config`.
    const auto stale = sys::stat_at(folder_.get(), name_);
    held_ = stale && stale->st_mode == S_IFREG;
  }
  GitLock(const GitLock&) = delete;
  GitLock& operator=(const GitLock&) = delete;
  ~GitLock() {
    if (held_) ::unlinkat(folder_.get(), name_.c_str(), 0);
  }

 private:
  sys::Fd folder_;
  std::string name_;
  bool held_ = false;
};

/// Returns what the host's file holds afterwards; empty if that is no configuration.
std::optional<std::string> send_out(const git::Settings& changes, const std::string& path,
                                    const Editor& editor) {
  std::optional<GitLock> lock;
  if (!changes.empty()) lock.emplace(path);
  const auto before = sys::read_file_at(AT_FDCWD, path);
  if (!git::settings_in(before)) return {};
  std::string after = git::with_changes(*before, changes);
  if (after != *before) editor.overwrite(path, after);
  return after;
}

/// Replaces the copy if it still holds `before`. git does not wait for a lock but fails, so none is
/// taken. True only if no git can go on to write the file from its old content.
bool bring_in(const std::string& before, const std::string& after, const std::string& copy,
              const Ledger& ledger) {
  const std::string next = copy + ".next";
  ledger.editor().put(ledger.store(), next, ledger.store().save(after));
  const sys::Fd folder = sys::open_directory(sys::parent_of(copy));
  const auto holds = [](const std::string& path, const std::string& text) {
    return sys::read_file_at(AT_FDCWD, path) == text;
  };
  const auto rests_with = [&](const std::string& text) {
    return !sys::stat_at(AT_FDCWD, lock_of(copy)) && holds(copy, text);
  };
  const auto rename = [&](unsigned flags) {
    return ::renameat2(folder.get(), sys::name_of(next).c_str(), folder.get(),
                       sys::name_of(copy).c_str(), flags) == 0;
  };
  if (!rests_with(before)) return false;
  if (!rename(RENAME_EXCHANGE)) return rename(0) && rests_with(after);  // NFS cannot exchange.
  if (holds(next, before)) return rests_with(after);
  rename(RENAME_EXCHANGE);
  return false;
}

}  // namespace

Exchanged exchange_config(Shadow& shadow, const Ledger& ledger, const Rules& rules,
                          bool command_runs) {
  const Store& store = ledger.store();
  Content& given_content = shadow.given[shadow.path].content;
  const auto given_text = store.read(given_content);
  const auto copy_text = sys::read_file_at(AT_FDCWD, shadow.copy);
  const auto given = git::settings_in(given_text);
  const auto copy = git::settings_in(copy_text);
  if (!given || !copy) return {};

  const git::Settings outward =
      harmless_part(git::changes_between(*given, *copy), shadow.path, rules, ledger.user());
  const auto host_text = send_out(outward, shadow.path, ledger.editor());
  if (!host_text) return {};

  std::string new_given = git::config_without_credentials(*host_text);
  git::Settings inward = git::changes_between(*given, git::settings_in(new_given).value());
  Exchanged result{.shadow_changed = !inward.empty()};
  std::erase_if(inward, [&](const auto& change) { return outward.contains(change.first); });
  if (!inward.empty()) {
    const std::string new_copy = git::with_changes(*copy_text, inward);
    if (!command_runs) ledger.editor().put(store, shadow.copy, store.save(new_copy));
    result.unfinished = command_runs && !bring_in(*copy_text, new_copy, shadow.copy, ledger);
  }
  // A key that counted as given and never arrived would look as if the command had deleted it.
  if (result.unfinished) new_given = git::with_changes(*given_text, outward);
  if (result.shadow_changed) given_content = store.save(new_given);
  return result;
}

}  // namespace jail::changes::guard
