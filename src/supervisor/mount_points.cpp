#include "supervisor/mount_points.h"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <map>

#include "host/state.h"
#include "sys/files.h"
#include "sys/path.h"

namespace jail::supervisor {
namespace {

using Kind = plan::Mount::Kind;

constexpr const char* kFile = "mount-points";

/// A file that each run writes anew, such as the briefing.
constexpr const char* kWritten = "!";

/// By path from the home. The value is kWritten, or else "=" and, for a link, its target.
using Points = std::map<std::string, std::string>;

Points points_of(const plan::LaunchSpec& spec) {
  Points points;
  for (const auto& mount : spec.mounts) {
    if (!mount.make_target) continue;
    const plan::Mount* outer = plan::enclosing(spec.mounts, sys::parent_of(mount.target));
    if (outer == nullptr || outer->kind != Kind::home) continue;
    std::string made = mount.kind == Kind::link ? "=" + mount.source : "=";
    if (mount.kind == Kind::file) made = kWritten;
    for (auto path = mount.target; path != outer->target; path = sys::parent_of(path))
      points[sys::relative_to(path, outer->target)] = std::exchange(made, "=");
  }
  return points;
}

Points read_points(int lease) {
  const sys::Strings fields = sys::split(sys::read_file_at(lease, kFile).value_or(""), '\0');
  Points points;
  for (size_t i = 0; i + 1 < fields.size(); i += 2) points[fields[i]] = fields[i + 1];
  return points;
}

void write_points(int lease, const Points& points) {
  std::string text;
  for (const auto& [path, made] : points) text += path + '\0' + made + '\0';
  sys::replace_file(lease, kFile, text);
}

/// A mount point that a command has filled or replaced since is kept.
void remove_if_unchanged(int home, const std::string& path, const std::string& made) {
  const sys::Fd parent = sys::try_open(home, sys::parent_of("./" + path), O_PATH | O_DIRECTORY);
  const std::string name = sys::name_of(path);
  const auto info = parent ? sys::stat_at(parent.get(), name) : std::nullopt;
  if (!info) return;
  if (S_ISDIR(info->st_mode)) {
    ::unlinkat(parent.get(), name.c_str(), AT_REMOVEDIR);
  } else if (S_ISLNK(info->st_mode)
                 ? "=" + sys::read_link(parent.get(), name) == made
                 : S_ISREG(info->st_mode) && (info->st_size == 0 || made == kWritten)) {
    ::unlinkat(parent.get(), name.c_str(), 0);
  }
}

/// Does nothing while another run uses the home, since removing a mount point would detach that
/// run's mount.
void remove_unwanted(const Points& wanted, int home, int lease) {
  if (::flock(lease, LOCK_EX | LOCK_NB) == 0) {
    Points points = read_points(lease);
    for (auto point = points.rbegin(); point != points.rend(); ++point) {
      if (!wanted.contains(point->first)) remove_if_unchanged(home, point->first, point->second);
    }
    std::erase_if(points, [&](const auto& point) { return !wanted.contains(point.first); });
    write_points(lease, points);
  }
  // Take the shared lock again even if the upgrade failed, since flock(2) released it first.
  sys::check(sys::retry([&] { return ::flock(lease, LOCK_SH); }), "lock the private home");
}

}  // namespace

void update_mount_points(const plan::LaunchSpec& spec, int home, int lease) {
  Points wanted = points_of(spec);
  const Points known = read_points(lease);
  if (std::ranges::any_of(known, [&](const auto& point) { return !wanted.contains(point.first); }))
    remove_unwanted(wanted, home, lease);

  std::erase_if(wanted, [&](const auto& point) {
    return known.contains(point.first) || sys::stat_at(home, point.first).has_value();
  });
  if (wanted.empty()) return;
  const sys::Fd lock = host::lock_directory(lease);
  wanted.merge(read_points(lease));
  write_points(lease, wanted);
}

}  // namespace jail::supervisor
