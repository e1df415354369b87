// The host's folders that the command can write. The jail knows each by the path that it had at the
// start, but the user may rename it during the run. It runs in the supervisor, and the paths of the
// roots are trusted.
#pragma once

#include <string>
#include <vector>

#include "sys/fd.h"

namespace jail::changes {

class Roots {
 public:
  struct Move {
    std::string from;
    std::string to;
  };

  void add(const std::string& path);
  /// The renames since the last call, an outer folder's first.
  std::vector<Move> find_moves();

  /// As they are now, on the host.
  std::vector<std::string> paths() const;
  std::string on_host(const std::string& path_in_jail) const;
  std::string in_jail(const std::string& path_on_host) const;

 private:
  struct Root {
    std::string in_jail;
    std::string on_host;
    sys::Fd file;
  };

  std::string translate(const std::string& path, std::string Root::*from,
                        std::string Root::*to) const;

  std::vector<Root> roots_;
};

}  // namespace jail::changes
