// Says whether a folder is proven to be a cache, which undo need not record and the search for
// secrets need not enter. A command can write the files that prove it, so those that any run has
// made are listed in the state folder, and prove nothing. It runs outside the jail. The folders are
// untrusted.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <unordered_set>

#include "host/user.h"

namespace jail::host {

constexpr const char* kCacheTag = "CACHEDIR.TAG";
constexpr const char* kVenvMarker = "pyvenv.cfg";
/// This file marks the node_modules folder beside it as a cache.
constexpr const char* kPackageMarker = "package.json";
constexpr std::string_view kPackagesFolder = "/node_modules";
inline constexpr std::array<const char*, 3> kMarkerNames = {kCacheTag, kVenvMarker, kPackageMarker};
/// Pass this to distrust() in place of a marker's name, and the search for secrets will enter that
/// folder whatever its name and its markers.
constexpr const char* kAlwaysSearched = "searched";

/// True for a path beneath a node_modules folder. Only the outermost one counts as a cache, or each
/// package in it would have to be remembered.
bool lies_among_packages(const std::string& path);
/// True if the file at `path` is a valid marker of the kind `name`, whoever has made it.
bool is_marker(const std::string& path, const std::string& name);

class CacheProof {
 public:
  explicit CacheProof(const User& user) : user_(user) {}

  bool proves_cache(const std::string& folder);
  bool is_always_searched(const std::string& folder);

  /// From now on the marker `name` proves nothing in the folder with this inode.
  void distrust(uint64_t inode, const std::string& name);
  /// Stores what a full disk has kept distrust() from storing. Throws if it still cannot.
  void save();

 private:
  bool has_trusted(const std::string& folder, const std::string& name);
  bool is_listed(const std::string& folder, const std::string& name);
  /// Reads what any run has added to the stored list since the last call.
  void read_distrusted();

  const User& user_;
  std::string file_;  ///< Empty until it is first needed.
  std::unordered_set<std::string> distrusted_;
  std::string unsaved_;
  off_t bytes_read_ = 0;
};

}  // namespace jail::host
