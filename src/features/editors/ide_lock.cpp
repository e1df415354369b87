#include "features/editors/ide_lock.h"

#include <fcntl.h>

#include <algorithm>
#include <csignal>

#include "features/editors/rpc.h"
#include "features/editors/settings.h"
#include "host/distrust.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::editors {
namespace {

constexpr std::string_view kLockSuffix = ".lock";

struct IdeLock {
  Ide ide;
  std::string name;
  sys::Resolved file;
  /// The IDE in whose terminal jail runs comes first, and then the newest.
  std::pair<bool, time_t> rank;
};

bool has_project_open(const Json& lock, const std::string& project) {
  return std::ranges::any_of(entries(member(lock, "workspaceFolders")), [&](const Json& folder) {
    if (!folder.is_string() || !folder.get<std::string>().starts_with('/')) return false;
    const std::string real = sys::resolve(folder.get<std::string>()).real;
    return sys::is_within(project, real) || sys::is_within(real, project);
  });
}

/// An IDE that has crashed leaves its file behind.
bool has_ended(const Json& lock) {
  const Json& pid = member(lock, "pid");
  return pid.is_number_unsigned() && ::kill(pid.get<pid_t>(), 0) != 0 && errno == ESRCH;
}

std::optional<IdeLock> best_lock(const plan::PartialPlan& plan, const std::string& own_port) {
  const std::string& folder = plan.settings<Editor>().ide_locks.value;
  const sys::Resolved real = plan.paths.host_copy(folder);
  std::optional<IdeLock> best;
  if (!real.is_directory()) return best;
  for (const auto& entry : sys::list_directory(AT_FDCWD, real.real)) {
    if (!entry.name.ends_with(kLockSuffix)) continue;
    const std::string number = entry.name.substr(0, entry.name.size() - kLockSuffix.size());
    const auto port = policy::parse_port(number);
    const sys::Resolved file = plan.paths.host_copy(sys::join_path(folder, entry.name));
    const auto info = sys::stat_at(AT_FDCWD, file.real);
    const Json lock = parse_json(sys::read_file_at(AT_FDCWD, file.real).value_or(""));
    if (!port || !info || text_at(lock, "transport") != "ws" || has_ended(lock)) continue;
    if (number != own_port && !has_project_open(lock, plan.paths.project())) continue;
    IdeLock found{.name = text_at(lock, "ideName"), .file = file};
    found.ide = {*port, text_at(lock, "authToken")};
    found.rank = {number == own_port, info->st_mtime};
    if (!best || best->rank < found.rank) best = std::move(found);
  }
  return best;
}

/// Why this IDE cannot be bridged, or "".
std::string obstacle_to(const IdeLock& lock, const plan::PartialPlan& plan) {
  if (!plan.backend->can().own_network)
    return sys::format("--isolation {} has no loopback of its own for it", plan.backend->name());
  if (const auto changed = host::Distrust(plan.paths).of(lock.file)) return changed->what();
  return sys::printable(lock.ide.token) == lock.ide.token ? "" : "its token is not plain text";
}

}  // namespace

plan::Contribution find_ide(const plan::PartialPlan& plan) {
  const Editor& editor = plan.settings<Editor>();
  const auto& [folder, origin] = editor.ide_locks;
  plan::Contribution out;
  if (folder.empty() || !plan.project || plan.request.side_jail) return out;
  const std::string& variable = editor.ide_port_variable.value;
  const std::string own_port = sys::value_of(plan.user.environment, variable);
  const bool is_wanted = !own_port.empty() || find_word(editor.ide_words, plan.request.argv);

  const auto lock = editor.ide.value ? best_lock(plan, own_port) : std::nullopt;
  const std::string obstacle = lock               ? obstacle_to(*lock, plan)
                               : editor.ide.value ? "no running IDE has this project open"
                                                  : "editor.ide is false";
  if (!lock || !obstacle.empty()) {
    if (is_wanted) out.set_up.push_back({{"IDE", "connection", obstacle}, origin});
    return out;
  }

  out.findings.edit<Ide>() = lock->ide;
  out.set_up.push_back({{"IDE", lock->name + ", for diffs, selections and diagnostics"}, origin});
  const Json inside = {{"workspaceFolders", Json::array({plan.paths.project()})},
                       {"ideName", lock->name},
                       {"transport", "ws"},
                       {"authToken", "jail"}};
  const std::string port = std::to_string(lock->ide.port);
  const std::string path = sys::format("{}/{}{}", plan.user.expand(folder, ""), port, kLockSuffix);
  out.files.push_back({{sys::normalize(path), print_json(inside)}, origin});
  if (is_wanted && !variable.empty()) out.env.set.push_back({{variable, port}, origin});
  return out;
}

}  // namespace jail::editors
