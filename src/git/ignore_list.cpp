#include "git/ignore_list.h"

#include "host/project.h"
#include "policy/pattern.h"
#include "sys/path.h"

namespace jail::git {

std::string ignore_line(const std::string& path, const std::string& top) {
  std::string pattern =
      policy::literal_pattern(sys::relative_to(path, host::work_tree_of(path, top)));
  for (char& c : pattern) c = c == '\n' || c == ' ' ? '?' : c;
  return "/" + pattern + "\n";
}

}  // namespace jail::git
