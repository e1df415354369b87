#include "host/options.h"

namespace jail::host {

std::vector<FoundOption> find_options(const sys::Strings& argv, const sys::Strings& names,
                                      bool is_flag) {
  std::vector<FoundOption> found;
  for (size_t index = 1; index < argv.size() && argv[index] != "--"; ++index) {
    const std::string& word = argv[index];
    for (const auto& name : names) {
      if (!word.starts_with(name)) continue;
      const std::string rest = word.substr(name.size());
      if (rest.starts_with('=')) {
        found.push_back({name, rest.substr(1), index, {word}});
      } else if (is_flag ? rest.empty() : !rest.empty() && name.size() == 2) {
        found.push_back({name, rest, index, {word}});
      } else if (rest.empty() && index + 1 < argv.size()) {
        found.push_back({name, argv[index + 1], index, {word, argv[index + 1]}});
        ++index;
        break;
      }
    }
  }
  return found;
}

}  // namespace jail::host
