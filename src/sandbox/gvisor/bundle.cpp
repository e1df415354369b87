#include "sandbox/gvisor/bundle.h"

#include <algorithm>
#include <map>
#include <set>

#include "sandbox/gvisor/guest.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::sandbox::gvisor {
namespace {

using MountKind = plan::Mount::Kind;

/// The host's /usr and its like are the sandbox's root, whose metadata gVisor may cache.
constexpr const char* kSystemFolders[] = {"/bin",   "/etc", "/lib",  "/lib32",
                                          "/lib64", "/opt", "/sbin", "/usr"};

std::string json_string(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) {
    const bool is_plain = c != '"' && c != '\\' && static_cast<unsigned char>(c) >= ' ';
    quoted += is_plain ? std::string(1, c) : sys::format("\\u{:04x}", static_cast<int>(c));
  }
  return quoted + '"';
}

bool is_guest_tmpfs(const plan::Mount& mount) {
  return mount.kind == MountKind::tmpfs && mount.writable;
}

bool is_in_any(std::string_view path, std::span<const char* const> folders) {
  return std::ranges::any_of(folders, [&](auto folder) { return sys::is_within(path, folder); });
}

std::string bind_entry(const std::string& path) {
  return sys::format(R"({{"type":"bind","source":{0},"destination":{0},"options":["rbind"]}})",
                     json_string(path));
}

/// The entry of `folder` that holds `path`.
std::string child_towards(const std::string& folder, const std::string& path) {
  return path.substr(0, path.find('/', folder.size() + 1));
}

/// The folder or file that gVisor mounts for `mount`, and checks for changes at each use; "" if the
/// root or another one serves. runsc takes only about 200, and an agent's packages can be more, so
/// one stands for all the mounts beneath it.
std::string volume_for(const plan::LaunchSpec& spec, const plan::Mount& mount) {
  constexpr const char* kOwnedByGvisor[] = {"/dev", "/proc", "/sys"};
  constexpr const char* kNotShown[] = {kRunsc, kGrantedSockets};
  const std::string& target = mount.target;
  if (mount.kind == MountKind::link || is_guest_tmpfs(mount) || is_in_any(target, kNotShown))
    return "";
  // A path in these two is resolved faster from a volume of their own.
  if (mount.kind == MountKind::home || !mount.layer.root.empty()) return target;
  const plan::Mount* outer = plan::enclosing(spec.mounts, sys::parent_of(target));
  if (outer != nullptr && is_guest_tmpfs(*outer)) return child_towards(outer->target, target);
  if (is_in_any(target, kOwnedByGvisor) || !mount.shows_host()) return "";
  if (is_in_any(target, kSystemFolders)) return mount.writable ? target : "";
  return outer == nullptr ? child_towards("/", target) : "";
}

std::set<std::string> volumes_of(const plan::LaunchSpec& spec) {
  std::set<std::string> volumes = {plan::kRunFolder};
  for (const auto& mount : spec.mounts) volumes.insert(volume_for(spec, mount));
  volumes.erase("");
  return volumes;
}

}  // namespace

bool has_runsc(const plan::LaunchSpec& spec) {
  return std::ranges::any_of(spec.mounts, [](const plan::Mount& mount) {
    return mount.target == kRunsc && mount.origin.source == "jail";
  });
}

bool is_in_guest_memory(const plan::LaunchSpec& spec, std::string_view path) {
  const plan::Mount* mount = plan::enclosing(spec.mounts, path);
  return mount != nullptr && is_guest_tmpfs(*mount) &&
         !volumes_of(spec).contains(child_towards(mount->target, std::string(path)));
}

std::string oci_config(const plan::LaunchSpec& spec) {
  std::map<std::string, std::string> by_target;
  for (const auto& volume : volumes_of(spec)) by_target[volume] = bind_entry(volume);
  for (const auto& mount : spec.mounts) {
    if (!is_guest_tmpfs(mount) || plan::enclosing(spec.mounts, mount.target) != &mount) continue;
    by_target[mount.target] = sys::format(
        R"({{"type":"tmpfs","source":"tmpfs","destination":{},"options":["mode={}","size={}"]}})",
        json_string(mount.target), mount.source, mount.size);
  }
  sys::Strings entries;
  for (const auto& [target, entry] : by_target) entries.push_back(entry);
  // Those of the guest relay, which hold only in gVisor.
  constexpr const char* kCapabilities =
      R"(["CAP_NET_ADMIN","CAP_NET_BIND_SERVICE","CAP_KILL","CAP_SYS_RESOURCE","CAP_SYS_ADMIN","CAP_SETFCAP"])";
  return sys::format(
      R"({{"ociVersion":"1.0.2","hostname":{0},"root":{{"path":"root","readonly":true}},"mounts":[{1}],)"
      R"("process":{{"user":{{"uid":0,"gid":0}},"cwd":"/","args":["{2}","{3}"],"env":["HOME=/"],)"
      R"("capabilities":{{"bounding":{4},"effective":{4},"permitted":{4}}},)"
      R"("rlimits":[{{"type":"RLIMIT_NOFILE","soft":1048576,"hard":1048576}}]}},)"
      R"("linux":{{"namespaces":[{{"type":"pid"}},{{"type":"mount"}},{{"type":"network"}}]}}}})",
      json_string(spec.hostname), sys::join(entries, ","), plan::kOwnBinary, kGuestSubcommand,
      kCapabilities);
}

}  // namespace jail::sandbox::gvisor
