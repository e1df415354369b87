// The files of a system layer that jail reads, and that root in a jail can write.
#include "features/system_layer/host_files.h"
#include "features/system_layer/packages.h"
#include "fuzz/fuzz.h"

namespace jail::fuzz::THIS_FILE {
namespace {

bool dpkg_status(std::string_view input) {
  system_layer::has_unfinished_package(input);
  const auto packages = system_layer::parse_status(input);
  // The names become lines of a list, and arguments for apt-get.
  for (const auto& [name, package] : packages)
    HOLDS(!name.starts_with('-') &&
          (name + package.version).find_first_of(" \n") == std::string::npos);
  return !packages.empty();
}
const Target kStatus(
    "dpkg_status", dpkg_status,
    {"Package: a\nStatus: install ok installed\nArchitecture: all\nVersion: 1:2~b\n"
     "Provides: b (= 1), c\nDescription: x\n more\n\n"});

bool loader_cache(std::string_view input) {
  return !system_layer::libraries_in_cache(input).empty();
}
const Target kCache("loader_cache", loader_cache,
                    {"glibc-ld.so.cache1.1\1"s + std::string(31, '\0') + "\x49\0\0\0\x48"s +
                     std::string(15, '\0') + "/libc.so.6\0"s});

}  // namespace
}  // namespace jail::fuzz::THIS_FILE
