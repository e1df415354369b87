#include "features/changes/roots.h"

#include <fcntl.h>

#include <algorithm>

#include "features/changes/after_rename.h"
#include "sys/files.h"
#include "sys/path.h"

namespace jail::changes {

void Roots::add(const std::string& path) {
  const auto place =
      std::ranges::find_if(roots_, [&](const Root& root) { return root.in_jail >= path; });
  roots_.insert(
      place, {path, on_host(path), sys::try_open(AT_FDCWD, on_host(path), O_PATH | O_DIRECTORY)});
}

std::vector<Roots::Move> Roots::find_moves() {
  std::vector<Move> moves;
  for (const Root& root : roots_) {
    const std::string now =
        root.file ? sys::read_link(AT_FDCWD, sys::proc_path(root.file.get())) : "";
    if (now.empty() || now == root.on_host || sys::stat_of(root.file.get()).st_nlink == 0) continue;
    const Move& move = moves.emplace_back(Move{root.on_host, now});
    for (Root& inner : roots_) inner.on_host = after_rename(inner.on_host, move.from, move.to);
  }
  return moves;
}

std::vector<std::string> Roots::paths() const {
  std::vector<std::string> paths;
  paths.reserve(roots_.size());
  for (const Root& root : roots_) paths.push_back(root.on_host);
  return paths;
}

std::string Roots::translate(const std::string& path, std::string Root::*from,
                             std::string Root::*to) const {
  const Root* deepest = nullptr;
  for (const Root& root : roots_) {
    const bool is_deeper = deepest == nullptr || (root.*from).size() > (deepest->*from).size();
    if (is_deeper && sys::is_within(path, root.*from)) deepest = &root;
  }
  return deepest == nullptr ? path : sys::rebase(path, deepest->*from, deepest->*to);
}

std::string Roots::on_host(const std::string& path_in_jail) const {
  return translate(path_in_jail, &Root::in_jail, &Root::on_host);
}

std::string Roots::in_jail(const std::string& path_on_host) const {
  return translate(path_on_host, &Root::on_host, &Root::in_jail);
}

}  // namespace jail::changes
