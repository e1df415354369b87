// The View of a jail without mounts.
#include <fcntl.h>

#include "features/changes/guard/judge.h"
#include "features/changes/guard/view.h"
#include "features/changes/undo/disk.h"
#include "features/changes/undo/merge.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/hash.h"
#include "sys/path.h"
#include "sys/writers.h"

namespace jail::changes::guard {
namespace {

class InPlaceView : public View {
 public:
  InPlaceView(RunFolder& run, sys::Strings& problems) : run_(run), problems_(problems) {}

  Version original(const std::string& path) const override {
    const auto other = other_runs_shadow(path);
    return other ? run_.store().load(other->before) : Version::at(path);
  }

  void show(Shadow& shadow, const Version& version) override {
    shadow.after = run_.store().save(version);
    shadow.is_open = true;
    run_.save(shadow);
    run_.editor_at(shadow.path).put(shadow.path, version);
    shadow.is_open = false;
    run_.save(shadow);
  }

  std::string open(Shadow& shadow) override {
    shadow.is_open = true;
    run_.save(shadow);
    return shadow.path;
  }

  /// From then on the command cannot change the file unseen, so a change is the user's.
  bool close(Shadow& shadow, bool has_command_ended) override try {
    if (!shadow.is_open) return true;
    const sys::Fd file = has_command_ended ? sys::Fd() : undo::open_file(shadow.path);
    if (file && sys::has_writers(file.get()) != false) return false;
    shadow.after = run_.store().save(Version::at(shadow.path));
    shadow.is_open = false;
    run_.save(shadow);
    return true;
  } catch (const sys::Error&) {
    shadow.is_open = true;  // The stored shadow says so too.
    return false;
  }

  bool follow_host(Shadow& shadow) override {
    if (shadow.is_open) return true;
    const Version now = Version::at(shadow.path);
    const Version own = run_.store().load(shadow.after);
    if (now.same_as(own) || (now.large && run_.store().save(now).same_as(shadow.after)))
      return true;
    if (other_runs_shadow(shadow.path)) return true;

    const Version before = run_.store().load(shadow.before);
    const auto users = without_own_part(shadow.role, before, own, now);
    if (users && !users->same_as(now)) {
      shadow.before = run_.store().save(*users);
      shadow.after = run_.store().save(now);
      run_.save(shadow);
      return true;
    }
    if (!users && shares_a_line(before, own, now))
      problems_.push_back(
          shadow.path +
          " was edited outside the jail too, and still has lines that the command wrote; check it");
    return false;
  }

  void withdraw(Shadow& shadow) override {
    if (shadow.is_open) return move_aside(shadow);
    if (run_.was_applied({shadow.path, shadow.role, shadow.before, shadow.after})) return;
    // If another run has written there since, that one puts it back.
    if (run_.store().save(Version::at(shadow.path)).same_as(shadow.after)) put_back(shadow);
  }

 private:
  /// The user's version `now`, less what the command had changed from `before` to `own`.
  static std::optional<Version> without_own_part(Role role, const Version& before,
                                                 const Version& own, const Version& now) {
    if (!now.is_text() || !own.is_text() || (before.exists() && !before.is_text())) return {};
    const auto old_settings = role == Role::config ? settings_in(before) : std::nullopt;
    const auto own_settings = old_settings ? settings_in(own) : std::nullopt;
    if (const auto settings = own_settings ? settings_in(now) : std::nullopt)
      return now.with_text(
          git::with_changes(before.text, git::changes_between(*own_settings, *settings)));
    const auto merged = undo::merge_text(own.text, now.text, before.text);
    return merged ? std::optional(now.with_text(*merged)) : std::nullopt;
  }

  static bool shares_a_line(const Version& before, const Version& own, const Version& now) {
    const auto lines_of = [](const Version& version) {
      const sys::Strings lines = sys::split(version.text, '\n');
      return std::set<std::string>(lines.begin(), lines.end());
    };
    const auto old_lines = lines_of(before);
    const auto new_lines = lines_of(now);
    return std::ranges::any_of(lines_of(own), [&](const std::string& line) {
      return new_lines.contains(line) && !old_lines.contains(line);
    });
  }

  void put_back(const Shadow& shadow) {
    const Version before = run_.store().load(shadow.before);
    try {
      run_.editor_at(shadow.path).put(shadow.path, before);
    } catch (const sys::Error&) {
      run_.editor().put(shadow.path, {});  // The disk may be full of it.
      run_.editor_at(shadow.path).put(shadow.path, before);
    }
  }

  /// For a file that there is no room to keep. Under another name nothing runs it.
  void move_aside(Shadow& shadow) {
    const std::string aside = sys::format("{}.held-{}", shadow.path, sys::random_hex(4));
    const sys::Fd folder = sys::open_directory(sys::parent_of(shadow.path));
    if (::renameat(folder.get(), sys::name_of(shadow.path).c_str(), folder.get(),
                   sys::name_of(aside).c_str()) == 0)
      problems_.push_back(sys::format(
          "cannot hold the command's {} for review, so it was renamed to {}", shadow.path, aside));
    shadow.after = shadow.before;
    shadow.is_open = false;
    put_back(shadow);
  }

  /// Runs merge git's configuration key by key, so each can take the other's for the user's.
  std::optional<Shadow> other_runs_shadow(const std::string& path) const {
    for (const RunFolder& other : RunFolder::all(run_.user(), run_.project())) {
      if (!other.run().is_in_place || other.run().session == run_.run().session) continue;
      for (Shadow& shadow : other.shadows()) {
        if (shadow.path == path && shadow.role != Role::config) return std::move(shadow);
      }
    }
    return {};
  }

  RunFolder& run_;
  sys::Strings& problems_;
};

}  // namespace

std::unique_ptr<View> make_in_place_view(RunFolder& run, sys::Strings& problems) {
  return std::make_unique<InPlaceView>(run, problems);
}

}  // namespace jail::changes::guard
