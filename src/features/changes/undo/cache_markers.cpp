#include "features/changes/undo/cache_markers.h"

#include "features/changes/undo/history.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::changes::undo {
namespace {

using host::kMarkerNames;
using host::kPackageMarker;
using host::lies_among_packages;

/// The marker that `path` could be, also in a folder that ignores case, or "".
std::string marker_name_of(const std::string& path) {
  const std::string name = sys::lower(sys::name_of(path));
  if (name == kPackageMarker && lies_among_packages(path)) return "";
  for (const char* marker : kMarkerNames) {
    if (name == sys::lower(marker)) return marker;
  }
  return "";
}

}  // namespace

sys::Strings CacheMarkers::names() {
  sys::Strings names;
  for (const char* marker : kMarkerNames) names.push_back(sys::lower(marker));
  return names;
}

void CacheMarkers::before(const sandbox::monitor::Write& write) {
  using enum sandbox::monitor::Write::Kind;
  if (write.kind == chmod || write.kind == mkdir || write.kind == rmdir) return;
  note_write(write.path, write.kind != unlink);
  if (write.kind != rename && write.kind != exchange) return;
  note_write(write.source, write.kind == exchange);
  note_moved_folder(write.source, write.path);
  if (write.kind == exchange) note_moved_folder(write.path, write.source);
}

void CacheMarkers::note_moved_folder(const std::string& from, const std::string& to) {
  if (from.empty() || !observe(from).is_folder()) return;
  // A folder that is given the name of a cache is none.
  if (to.ends_with(host::kPackagesFolder) && !lies_among_packages(to))
    distrust(sys::parent_of(to), kPackageMarker);
  const auto is_unsearched = [&](const std::string& folder) {
    return sys::contains(unsearched_, sys::name_of(folder));
  };
  // Under its new name, a cache may be where the user keeps secrets.
  if (is_unsearched(to) || proves_cache(from)) distrust(from, host::kAlwaysSearched);
  for (std::string above = sys::parent_of(to); !sys::is_within(from, above);
       above = sys::parent_of(above)) {
    if (is_unsearched(above) || proves_cache(above)) distrust(above, host::kAlwaysSearched);
  }
}

void CacheMarkers::note_write(const std::string& path, bool gives_content) {
  const std::string name = marker_name_of(path);
  if (name.empty()) return;
  const std::string place = sys::format("{} {}", observe(sys::parent_of(path)).inode, path);
  if (host::is_marker(path, name)) found_.insert(place);
  if (gives_content && !found_.contains(place)) distrust(sys::parent_of(path), name);
}

void CacheMarkers::note_applied(const std::string& path, bool is_new) {
  const std::string name = marker_name_of(path);
  if (name == host::kCacheTag || (is_new && !name.empty())) distrust(sys::parent_of(path), name);
}

void CacheMarkers::distrust(const std::string& folder, const std::string& name) {
  proof_.distrust(observe(folder).inode, name);
}

}  // namespace jail::changes::undo
