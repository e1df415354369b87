// Reads dpkg's database, and keeps a layer's lists of packages. The supervisor and sudo's helper
// run it. A layer's database is not trusted: a name that is not valid is left out.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "sys/text.h"

namespace jail::system_layer {

/// dpkg's database, from the root of a system.
constexpr const char* kDpkgStatus = "var/lib/dpkg/status";

/// True for NAME, NAME=VERSION and NAME:ARCHITECTURE.
bool is_package(std::string_view word);

/// NAME, from NAME:ARCHITECTURE.
std::string bare_name(const std::string& name);

struct Installed {
  std::string version;
  sys::Strings provides;
};
/// The installed packages in the text of dpkg's status file, by NAME:ARCHITECTURE.
std::map<std::string, Installed> parse_status(std::string_view text);

/// True if a package in that text is between two states, or waits for its triggers.
bool has_unfinished_package(std::string_view text);

/// How a layer differs from the system beneath it, in one package.
struct PackageChange {
  std::string name;     ///< NAME:ARCHITECTURE.
  std::string version;  ///< For one that was removed, the version beneath.
  std::string state;    ///< "installed", "upgraded", "dependency" or "removed".
};

/// Writes the lists in the folder `generation`, from the system whose root folder is `root`. The
/// first call also notes that system as the one beneath the layer.
void record_packages(int generation, int root);
std::vector<PackageChange> changed_packages(int generation);
/// Those of `wanted` that are not installed, nor provided by a package that is.
sys::Strings missing_packages(int generation, sys::Strings wanted);

/// Each path that a package has, according to the files in dpkg's folder `info`, and that starts
/// with `prefix`.
sys::Strings packaged_paths(const std::string& info, std::string_view prefix);

}  // namespace jail::system_layer
