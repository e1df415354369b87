// Maps each setting of another sandbox to a profile key, or to the reason why it is left out. It
// runs in `jail profiles import`. The values are untrusted, and are checked like options on the
// command line.
#pragma once

#include <string>
#include <vector>

#include "features/profiles/import.h"

namespace jail::profiles {

/// A scalar, or one entry of a list.
struct ForeignSetting {
  std::string path;  ///< Such as "network.allowedDomains".
  std::string name;  ///< The last key of `path`.
  std::string value;
};

struct ForeignFile {
  std::string name;
  std::string home;
  std::string project;
  bool writes_project;  ///< True if that sandbox lets commands write the project by default.
};

/// True for the names of the lists of domains and paths that are imported.
bool is_foreign_list(const std::string& name);
/// True for a name that tells those two formats from any other tool's.
bool is_foreign_key(const std::string& name);
Imported translate(const std::vector<ForeignSetting>& settings, const ForeignFile& file);

}  // namespace jail::profiles
