// What the search for secrets keeps of a folder, and how it tells that the folder is unchanged. The
// process that makes the plan uses it. The names are untrusted, and a stored listing may be
// damaged.
#pragma once

#include <sys/stat.h>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace jail::secret_files {

/// A listing is a series of entries: one of these, a name and a NUL, and for a file whose content
/// decides, the stamp that it had then. It leaves out whatever cannot matter.
enum class Listed : char {
  folder = 'd',
  dot_git = 'g',
  marker = 'm',
  link = 'l',
  tracked_file = 't',
  secret_name = 'n',
  harmless_file = 'f',
  secret_file = 's',
};

struct ListedEntry {
  Listed kind;
  std::string_view name;  ///< A NUL follows it.
  uint64_t stamp = 0;
};

enum class Filesystem {
  reliable,    ///< Every change gives a new ctime at once.
  unreliable,  ///< Network and FUSE filesystems may report an old ctime, or none of their own.
  kernel,      ///< It has no files of the user's, and reading one may block.
};

bool has_stamp(Listed kind);
/// Takes the first entry off `listing`. Empty at its end, or where it is damaged.
std::optional<ListedEntry> take_entry(std::string_view& listing);
void put_entry(std::string& listing, const ListedEntry& entry);
Filesystem filesystem_of(int folder);

/// Stands for one version of a file or folder. It is 0 for one that was changed just before
/// `started`, since another change within the same tick of the kernel's clock would keep its ctime.
uint64_t version_stamp(const struct stat& info, int64_t started, std::string_view name = "");
/// The time to pass as `started`.
int64_t time_of_search();

}  // namespace jail::secret_files
