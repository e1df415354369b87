// The View of a jail with mounts.
#include <fcntl.h>

#include "features/changes/after_rename.h"
#include "features/changes/guard/exclusions.h"
#include "features/changes/guard/judge.h"
#include "features/changes/guard/placeholder.h"
#include "git/config_files.h"
#include "git/keys.h"
#include "sys/files.h"
#include "sys/hash.h"
#include "sys/path.h"
#include "sys/writers.h"

namespace jail::changes::guard {
namespace {

class MountedView : public View {
 public:
  MountedView(RunFolder& run, const Rules& rules, Mounter mounter, std::set<std::string> filtered,
              Recorder record, const MaskedFiles* masked)
      : run_(run),
        rules_(rules),
        mounter_(std::move(mounter)),
        filtered_(std::move(filtered)),
        masked_(masked),
        exclusions_(run, rules, mounter_, std::move(record)) {}

  Version original(const std::string& path) const override {
    if (is_masked(path)) return masked_->copy_of(path);
    Version version = Version::at(path);
    // After a kill, nothing says which other clones' configurations were filtered.
    const bool is_filtered =
        filtered_.contains(path) ||
        (masked_ == nullptr && rules_.role_of(path, Rules::Type::file) == Role::config);
    if (is_filtered && version.is_text())
      version.text = git::config_without_credentials(version.text);
    return version;
  }

  Masking masking_of(const std::string& path) const override { return masked_->masking_of(path); }

  void filter(const std::string& path) override {
    filtered_.insert(path);
    always_filtered_.insert(path);
  }

  bool filters(const std::string& path) const override {
    if (is_masked(path) || (always_filtered_.contains(path) && filtered_.contains(path)))
      return true;
    const std::string text = filtered_.contains(path) ? Version::at(path).text : "";
    return git::config_without_credentials(text) != text;
  }

  void show(Shadow& shadow, const Version& version) override {
    MountPoint& point = points_[shadow.id];
    if (shadow.role == Role::masked) return show_masked(shadow, version, point);
    const bool stands = point.is_mounted() && point.is_at(shadow.path);
    if (stands && shadow.role == Role::config && version.is_text() && !shadow.copy.empty() &&
        run_.version_of(shadow).is_text()) {
      run_.editor().overwrite(run_.path_of(shadow.copy), version.text);
      point.note_state();
      return run_.save(shadow);
    }

    // A mount cannot show that a name is gone. An empty file that git ignores comes closest: git
    // then checks the file out again when it should, and does not add it back.
    const bool shows_empty = !version.exists() && shadow.role == Role::plain &&
                             !rules_.is_in_dependencies(shadow.path) &&
                             rules_.git_dir_around(shadow.path).empty();
    // The disk may be full, and a shadow whose copy is missing would stand for a removal.
    Shadow next = shadow;
    next.is_removed = shows_empty;
    if (shadow.is_removed && !shows_empty) exclusions_.remove(shadow.path);
    if (stands && shadow.is_removed && version.is_text() && version.text.empty()) {
      sys::check(::chmod(run_.path_of(shadow.copy).c_str(), version.mode), "create", shadow.path);
      run_.save(next);
      shadow = std::move(next);
      return;
    }

    run_.open();
    const Version shown = shows_empty ? Version{FileType::file, 0644} : version;
    next.copy = shown.exists() ? sys::random_hex(8) : "";
    if (shown.exists()) run_.editor().put(run_.path_of(next.copy), shown);
    run_.save(next);
    const std::string old_copy = std::exchange(shadow, std::move(next)).copy;
    if (!old_copy.empty()) ::unlink(run_.path_of(old_copy).c_str());

    if (!stands || !filters(shadow.path)) point.unmount(mounter_);
    if (!point.is_at(shadow.path) || !point.exists()) point = find_point(shadow, version);
    if (shown.exists() && point.exists()) point.mount(mounter_, run_.path_of(shadow.copy));
    if (shows_empty) exclusions_.add(shadow.path, Exclusions::For::command);
    point.note_state();
  }

  void keep(Shadow& shadow) override {
    MountPoint& point = points_[shadow.id];
    run_.save(shadow);
    exclusions_.remove(shadow.path);
    if (!point.is_at(shadow.path))
      (point = MountPoint::at(shadow.path)).mount(mounter_, run_.path_of(shadow.copy));
    point.note_state();
  }

  std::string open(Shadow& shadow) override {
    shadow.is_open = true;
    return run_.path_of(shadow.copy);
  }

  bool close(Shadow& shadow, bool has_command_ended) override {
    if (shadow.is_open && !has_command_ended && !shadow.copy.empty()) {
      const sys::Fd file = sys::try_open(AT_FDCWD, run_.path_of(shadow.copy), O_RDONLY);
      if (!file || sys::has_writers(file.get()) != false) return false;
    }
    shadow.is_open = false;
    return true;
  }

  bool follow_host(Shadow& shadow) override {
    if (shadow.role == Role::masked) return follow_masked(shadow);
    const auto known = points_.find(shadow.id);
    const bool stands =
        known != points_.end() && known->second.is_at(shadow.path) &&
        (known->second.is_mounted() || shadow.copy.empty() || !known->second.exists());
    if (stands && known->second.is_unchanged(shadow.path)) return true;
    // The git that holds the lock has read the copy, and its change is relative to that.
    if (stands && shadow.role == Role::config && sys::stat_at(AT_FDCWD, shadow.path + ".lock"))
      return true;

    const Version host = original(shadow.path);
    const Version before = run_.store().load(shadow.before);
    if (!mounter_.mount && host.same_as(before)) return true;
    if (stands && host.same_as(before)) {
      known->second.note_state();
      return true;
    }
    if (shadow.role == Role::config && host.is_text()) {
      const auto old_settings = settings_in(before);
      const auto own_settings = settings_in(run_.version_of(shadow));
      if (old_settings && own_settings && settings_in(host) && !shadow.is_removal()) {
        shadow.before = run_.store().save(host);
        const Version merged = host.with_text(
            git::with_changes(host.text, git::changes_between(*old_settings, *own_settings)));
        mounter_.mount ? show(shadow, merged)
                       : run_.editor().put(run_.path_of(shadow.copy), merged);
        return true;
      }
    }
    withdraw(shadow);
    return false;
  }

  void withdraw(Shadow& shadow) override {
    // Whatever is mounted over a secret file stays there.
    if (shadow.role == Role::masked) return void(points_.erase(shadow.id));
    std::string place = shadow.path;
    if (auto entry = points_.extract(shadow.id)) {
      MountPoint& point = entry.mapped();
      if (std::string location = point.location(); !location.empty()) place = std::move(location);
      point.unmount(mounter_);
    }
    if (const auto info = sys::stat_at(AT_FDCWD, place); info && is_placeholder(*info))
      remove_placeholder(place, run_.editor_at(place));
    if (mounter_.mount) exclusions_.remove(shadow.path);
  }

  bool make_way(const std::string& path) override { return exclusions_.lift(path); }

  void move(const std::string& from, const std::string& to) override {
    for (const auto& path : std::exchange(filtered_, {}))
      filtered_.insert(after_rename(path, from, to));
    exclusions_.move(from, to);
  }

  void refresh() override { exclusions_.refresh(); }
  void end_mounts() override { mounter_ = {}; }
  void finish() override { exclusions_.clear(); }

 private:
  bool is_masked(const std::string& path) const { return masked_ != nullptr && masked_->has(path); }

  /// Nothing is unmounted, so that the command never sees the user's file. A removed file shows as
  /// empty.
  void show_masked(Shadow& shadow, const Version& version, MountPoint& point) {
    if (version.exists() && !version.is_text())
      throw sys::Error("a masked file", {}, version.large ? EFBIG : EPERM);
    shadow.is_removed = !version.exists();
    const Version shown = version.exists() ? version : Version{FileType::file, 0600};
    run_.open();
    const bool is_new = shadow.copy.empty();
    if (is_new) shadow.copy = sys::random_hex(8);
    const std::string copy = run_.path_of(shadow.copy);
    if (is_new) {
      run_.editor().put(copy, shown);
    } else {
      ::chmod(copy.c_str(), S_IRUSR | S_IWUSR);
      run_.editor().overwrite(copy, shown.text, shown.mode | S_IRUSR);
    }
    run_.save(shadow);
    if (is_new) point = MountPoint::at(shadow.path);
    mount_copy(shadow);
  }

  /// When the user replaces the file, a new mask may get on top of the copy.
  void mount_copy(const Shadow& shadow) {
    const std::string copy = run_.path_of(shadow.copy);
    MountPoint point = MountPoint::at(shadow.path);
    if (point.exists() && !mounter_.shows(copy, shadow.path)) point.mount(mounter_, copy);
  }

  /// The command sees the user's new lines beside its own, unless they conflict.
  bool follow_masked(Shadow& shadow) {
    const auto known = points_.find(shadow.id);
    if (!mounter_.mount || known == points_.end()) return true;
    if (known->second.is_unchanged(shadow.path)) {
      mount_copy(shadow);
      return true;
    }
    known->second = MountPoint::at(shadow.path);  // First, so that a later change shows.
    const Version host = original(shadow.path);
    const Version before = run_.store().load(shadow.before);
    const Version own = run_.version_of(shadow);
    // An editor empties the file, or moves it away, before it writes the new text.
    if (host.same_as(before) || host.text.empty()) {
      mount_copy(shadow);
      return true;
    }
    const auto merged = host.is_text() && own.is_text()
                            ? merge_masked(shadow.masking, before.text, host.text, own.text)
                            : std::nullopt;
    if (!merged) {
      withdraw(shadow);
      if (host.exists()) cover_with(shadow.path, host);
      return false;
    }
    shadow.before = run_.store().save(host);
    show_masked(shadow, own.with_text(*merged), known->second);
    return true;
  }

  void cover_with(const std::string& path, const Version& version) {
    const std::string copy = run_.path_of(sys::random_hex(8));
    run_.editor().put(copy, version);
    MountPoint::at(path).mount(mounter_, copy);
  }

  MountPoint find_point(const Shadow& shadow, const Version& version) {
    MountPoint point = MountPoint::at(shadow.path);
    if (point.exists() && !point.is_placeholder()) return point;
    // Whatever a placeholder of that name held, it would stop the user's git.
    if (!version.exists() || shadow.role == Role::commondir) return point;
    exclusions_.add(shadow.path, Exclusions::For::user);
    return MountPoint(take_placeholder(shadow.path, run_.editor_at(shadow.path)));
  }

  RunFolder& run_;
  const Rules& rules_;
  Mounter mounter_;
  std::set<std::string> filtered_;
  std::set<std::string> always_filtered_;
  const MaskedFiles* masked_;
  Exclusions exclusions_;
  std::map<uint64_t, MountPoint> points_;
};

}  // namespace

std::set<std::string> own_configs(const host::Project& project) {
  return project.repository ? git::config_files(*project.repository) : std::set<std::string>();
}

std::unique_ptr<View> make_mounted_view(RunFolder& run, const Rules& rules, Mounter mounter,
                                        std::set<std::string> filtered, Recorder record,
                                        const MaskedFiles* masked) {
  return std::make_unique<MountedView>(run, rules, std::move(mounter), std::move(filtered),
                                       std::move(record), masked);
}

}  // namespace jail::changes::guard
