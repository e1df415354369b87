#pragma once

#include <string>
#include <vector>

#include "features/profiles/import.h"

/// What each of another sandbox's settings becomes.
namespace jail::profiles {

/// A scalar, or one entry of a list.
struct ForeignSetting {
  std::string path;  ///< Such as "network.allowedDomains".
  std::string name;  ///< Its last part.
  std::string value;
};

struct ForeignFile {
  std::string name;
  std::string home;
  std::string project;
  bool writes_project;  ///< Without being told to.
};

/// True for the lists of hosts and paths that are imported.
bool is_foreign_list(const std::string& name);
Imported translate(const std::vector<ForeignSetting>& settings, const ForeignFile& file);

}  // namespace jail::profiles
