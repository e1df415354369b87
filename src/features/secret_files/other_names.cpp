#include "features/secret_files/other_names.h"

#include <dirent.h>
#include <fcntl.h>

#include <map>
#include <set>

#include "features/secret_files/search.h"
#include "features/secret_files/search_cache.h"
#include "features/secret_files/search_listing.h"
#include "features/secret_files/search_tracked.h"
#include "host/state.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::secret_files {
namespace {

struct LinkedFile {
  const policy::Origin* origin;
  nlink_t unseen;
};
using LinkedFiles = std::map<std::pair<dev_t, ino_t>, LinkedFile>;

uint64_t fingerprint_of(const LinkedFiles& files) {
  std::string text;
  for (const auto& file : files)
    text += sys::format("{} {}\n", file.first.first, file.first.second);
  return stable_hash(text);
}

/// The folders in `folder`, and its names for any of `files`. A link that is made, moved or removed
/// changes the folder's ctime, so until then the stored listing is right.
std::string list_links(const std::string& folder, const LinkedFiles& files, ListingCache& cache,
                       int64_t started) {
  const auto info = sys::stat_at(AT_FDCWD, folder);
  if (!info) return "";
  const uint64_t key = stable_hash(folder);
  const uint64_t stamp = version_stamp(*info, started);
  if (const auto* slot = cache.find(key); slot != nullptr && stamp != 0 && slot->stamp == stamp) {
    cache.keep(*slot);
    return std::string(cache.listing(*slot));
  }
  const sys::Fd opened = sys::try_open(AT_FDCWD, folder, O_RDONLY | O_DIRECTORY);
  const Filesystem filesystem = filesystem_of(opened.get());
  if (filesystem == Filesystem::kernel) return "";
  std::string listing;
  const auto entries = sys::read_directory(opened.get());
  for (const auto& [name, type] : entries) {
    if (type == DT_DIR && name != ".git") put_entry(listing, {Listed::folder, name});
    const auto file = type == DT_REG ? sys::stat_at(opened.get(), name) : std::nullopt;
    if (file && files.contains({file->st_dev, file->st_ino}))
      put_entry(listing, {Listed::secret_name, name});
  }
  if (filesystem == Filesystem::reliable) cache.add(key, stamp, listing, entries.size() + 1);
  return listing;
}

}  // namespace

policy::List<sys::Resolved> other_names_of_hidden(const plan::Plan& plan) {
  LinkedFiles wanted;
  std::set<std::string> passed;
  for (const auto& [path, origin] : plan.facts.hidden) {
    if (!passed.insert(path.real).second || path.kind != sys::Resolved::Kind::file) continue;
    const auto info = sys::stat_at(AT_FDCWD, path.real);
    if (!info || info->st_nlink < 2 || info->st_size == 0) continue;
    const auto file =
        wanted.try_emplace({info->st_dev, info->st_ino}, LinkedFile{&origin, info->st_nlink}).first;
    if (--file->second.unseen == 0) wanted.erase(file);
  }
  policy::List<sys::Resolved> names;
  if (wanted.empty()) return names;

  const Secrets& secrets = plan.found<Secrets>();
  passed.insert(secrets.skipped().begin(), secrets.skipped().end());
  sys::Strings pending;
  for (const Root& root : secrets.roots()) {
    if (passed.insert(root.path).second) pending.push_back(root.path);
  }
  if (pending.empty()) return names;

  // If a file has a hard link elsewhere, as in a backup, the search never ends early. The stored
  // listings keep that quick.
  const sys::Fd store = sys::try_open(AT_FDCWD, search_store(plan.user), O_PATH | O_DIRECTORY);
  ListingCache cache(store.get(), host::project_state_name(pending.front()) + "-links",
                     fingerprint_of(wanted));
  const int64_t started = time_of_search();
  for (size_t incomplete = wanted.size(); !pending.empty() && incomplete > 0;) {
    const std::string folder = std::move(pending.back());
    pending.pop_back();
    const std::string listing = list_links(folder, wanted, cache, started);
    std::string_view rest = listing;
    while (const auto entry = take_entry(rest)) {
      const std::string path = sys::join_path(folder, entry->name);
      if (passed.contains(path)) continue;
      if (entry->kind == Listed::folder) {
        pending.push_back(path);
        continue;
      }
      const auto info = sys::stat_at(AT_FDCWD, path);
      const auto file = info ? wanted.find({info->st_dev, info->st_ino}) : wanted.end();
      if (file == wanted.end()) continue;
      if (secrets.would_hide(plan, path))
        names.push_back({sys::resolve(path), *file->second.origin});
      if (--file->second.unseen == 0) --incomplete;
    }
  }
  cache.save();
  return names;
}

}  // namespace jail::secret_files
