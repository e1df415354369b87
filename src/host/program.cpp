#include "host/program.h"

#include <unistd.h>

#include "host/search_path.h"
#include "host/shims.h"
#include "host/taint.h"
#include "sys/executable.h"
#include "sys/faults.h"
#include "sys/path.h"

namespace jail::host {
namespace {

constexpr int kMaxInterpreters = 5;  // The kernel follows no more.

/// The programs that a "#!" line starts: its interpreter, and the one that env then looks up.
sys::Strings interpreters_of(const std::string& file) {
  const sys::LoadedFiles loaded = sys::files_loaded_by(file);
  if (!loaded.is_script) return {};
  if (sys::name_of(loaded.interpreter) != "env") return {loaded.interpreter};
  return {loaded.interpreter, sys::program_of_env(sys::split_env_argument(loaded.argument))};
}

/// `program`, then whatever its "#!" line starts, and so on.
void add_chain(const std::string& program, const User& user, const HostPaths& paths, int depth,
               std::vector<sys::Resolved>& chain) {
  if (!program.starts_with('/') || depth > kMaxInterpreters) return;
  const sys::Resolved path = sys::resolve(program);
  if (!is_executable_file(path)) return;
  chain.push_back(path);
  if (paths.planted_link(path) != nullptr) return;
  for (const auto& word : interpreters_of(path.real)) {
    if (word.find('/') == std::string::npos) {
      add_chain(find_program(user, word, "/"), user, paths, depth + 1, chain);
    } else if (!paths.is_writable(path.real)) {
      // A jailed command could have chosen the interpreter of a script that it can write.
      add_chain(word, user, paths, depth + 1, chain);
    }
  }
}

}  // namespace

std::string find_program(const User& user, const std::string& name, const std::string& directory) {
  if (name.find('/') != std::string::npos) return sys::join_path(directory, name);
  for (const auto& folder : sys::split(sys::value_of(user.environment, "PATH"), ':')) {
    std::string candidate = sys::join_path(sys::join_path(directory, folder), name);
    if (!sys::can_access(candidate, X_OK)) continue;
    const sys::Resolved file = sys::resolve(candidate);
    if (is_executable_file(file) && !is_shim(file.real)) return candidate;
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

}  // namespace jail::host
