#include "features/containers/subordinate_ids.h"

#include <array>

#include "host/exec.h"
#include "host/program.h"
#include "sys/files.h"
#include "sys/format.h"

namespace jail::containers {
namespace {

/// The program that maps the user's first range of `kind`, "uid" or "gid", for `pid`.
host::HostProgram id_mapper(const host::HostPaths& paths, const std::string& kind, pid_t pid) {
  const host::Account& me = paths.user().account;
  const std::string own = std::to_string(kind == "uid" ? me.ids.uid : me.ids.gid);
  for (const auto& line : sys::split(sys::read_file("/etc/sub" + kind).value_or(""), '\n')) {
    const sys::Strings fields = sys::split(sys::trim(line), ':');
    if (fields.size() != 3 || (fields[0] != me.name && fields[0] != std::to_string(me.ids.uid)))
      continue;
    const std::string name = "new" + kind + "map";
    const std::string path = host::find_program(paths.user(), name, "/");
    const sys::Strings command = {path, std::to_string(pid), own,       own,
                                  "1",  fields[1],           fields[1], fields[2]};
    // It needs no variable and starts no program. Checking either takes longer than a whole start.
    const sys::Environment variables = {{"PATH", "/nonexistent"}};
    auto program = path == name ? std::nullopt : host::HostProgram::find(command, paths, variables);
    if (program) return std::move(*program);
    throw sys::Error(name + " is not installed",
                     "install it; on Debian: sudo apt-get install uidmap");
  }
  throw sys::Error(sys::format("/etc/sub{} has no range for {}", kind, me.name),
                   "add one that is free: sudo usermod --add-subuids 100000-165535 --add-subgids "
                   "100000-165535 " +
                       me.name);
}

}  // namespace

void require_subordinate_ids(const host::HostPaths& paths) {
  for (const char* kind : {"uid", "gid"}) id_mapper(paths, kind, 0);
}

bool map_subordinate_ids(const host::HostPaths& paths, pid_t pid) {
  std::vector<sys::Spawn> mappers;
  try {
    for (const char* kind : {"uid", "gid"})
      mappers.push_back(id_mapper(paths, kind, pid).to_spawn());
  } catch (const sys::Error&) {
    return false;  // The engine names the cause when it starts.
  }
  const std::array children = {sys::spawn(mappers[0]), sys::spawn(mappers[1])};
  const bool has_uids = sys::wait_for(children[0]) == 0;
  const bool has_gids = sys::wait_for(children[1]) == 0;
  if (has_uids == has_gids) return has_uids;
  const host::Ids own = paths.user().account.ids;
  if (!has_gids) sys::write_file(sys::format("/proc/{}/setgroups", pid), "deny");
  sys::write_file(sys::format("/proc/{}/{}_map", pid, has_uids ? "gid" : "uid"),
                  sys::format("{0} {0} 1\n", has_uids ? own.gid : own.uid));
  return true;
}

}  // namespace jail::containers
