#include "host/program.h"

#include <fcntl.h>

#include <algorithm>
#include <array>

#include "host/search_path.h"
#include "sys/faults.h"
#include "sys/files.h"
#include "sys/path.h"

namespace jail::host {
namespace {

constexpr int kMaxInterpreters = 5;  // The kernel follows no more.

bool is_program(const sys::Resolved& path) {
  return path.kind == sys::Resolved::Kind::file && sys::can_access(path.real, X_OK);
}

std::string first_line(const std::string& file) {
  std::array<char, 512> start;
  const sys::Fd fd = sys::try_open(AT_FDCWD, file, O_RDONLY | O_NONBLOCK);
  const ssize_t size = fd ? ::read(fd.get(), start.data(), start.size()) : 0;
  const std::string_view text(start.data(), std::max<ssize_t>(size, 0));
  return std::string(text.substr(0, text.find('\n')));
}

/// The programs that a "#!" line starts: its interpreter, and the one that env then looks up.
sys::Strings interpreters_in(std::string line) {
  if (!line.starts_with("#!")) return {};
  std::replace(line.begin(), line.end(), '\t', ' ');
  const sys::Strings words = sys::split(sys::trim(line.substr(2)), ' ');
  if (words.empty()) return {};
  sys::Strings found = {words[0]};
  for (size_t i = 1; i < words.size() && sys::name_of(words[0]) == "env"; ++i) {
    if (words[i] == "-u" || words[i] == "-C") {
      ++i;
    } else if (!words[i].starts_with('-') && words[i].find('=') == std::string::npos) {
      found.push_back(words[i]);
      break;
    }
  }
  return found;
}

/// `program`, then whatever its "#!" line starts, and so on.
void add_chain(const std::string& program, const User& user, const HostPaths& paths, int depth,
               std::vector<sys::Resolved>& chain) {
  if (!program.starts_with('/') || depth > kMaxInterpreters) return;
  const sys::Resolved path = sys::resolve(program);
  if (!is_program(path)) return;
  chain.push_back(path);
  if (paths.planted_link(path) != nullptr) return;
  for (const auto& word : interpreters_in(first_line(path.real))) {
    if (word.find('/') == std::string::npos) {
      add_chain(find_program(user, word, "/"), user, paths, depth + 1, chain);
    } else if (!paths.is_writable(path.real)) {
      // Otherwise a jailed command could have chosen it.
      add_chain(word, user, paths, depth + 1, chain);
    }
  }
}

}  // namespace

std::string find_program(const User& user, const std::string& name, const std::string& directory) {
  if (name.find('/') != std::string::npos) return sys::join_path(directory, name);
  for (const auto& folder : sys::split(sys::value_of(user.environment, "PATH"), ':')) {
    std::string candidate = sys::join_path(sys::join_path(directory, folder), name);
    if (sys::can_access(candidate, X_OK) && is_program(sys::resolve(candidate))) {
      return candidate;
    }
  }
  return name;
}

std::vector<Grant> program_grants(const HostPaths& paths, const std::string& program,
                                  Effort effort) {
  std::vector<sys::Resolved> chain;
  add_chain(program, paths.user(), paths, 0, chain);
  std::vector<Grant> grants;
  const auto grant = [&](const sys::Resolved& path) {
    const bool plain = path.is_directory() || path.kind == sys::Resolved::Kind::file;
    if (plain && paths.planted_link(path) == nullptr && !is_shared(path.real, paths)) {
      grants.push_back({path, Access::read, {"the command"}});
    }
  };
  for (const auto& path : chain) {
    grant(path);
    if (paths.is_tainted(path)) continue;
    for (const auto& part : installation_of(path, paths, effort)) grant(part);
  }
  return grants;
}

bool is_out_of_reach(const std::string& program, const User& user, const HostPaths& paths) {
  std::vector<sys::Resolved> chain;
  add_chain(program, user, paths, 0, chain);
  return !chain.empty() && std::none_of(chain.begin(), chain.end(),
                                        [&](const auto& path) { return paths.is_tainted(path); });
}

}  // namespace jail::host
