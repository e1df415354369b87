#include "features/containers/programs.h"

#include <unistd.h>

#include "host/program.h"
#include "sys/path.h"

namespace jail::containers {
namespace {

std::string first_executable(const sys::Strings& folders, const std::string& name) {
  for (const auto& folder : folders) {
    if (std::string path = sys::join_path(folder, name); ::access(path.c_str(), X_OK) == 0)
      return path;
  }
  return "";
}

}  // namespace

Programs Programs::find(const host::User& user) {
  Programs found;
  const auto add = [&](const std::string& name, const sys::Strings& preferred) {
    std::string path = first_executable(preferred, name);
    if (path.empty()) path = host::find_program(user, name, "/");
    if (!path.starts_with('/')) path = first_executable({"/usr/sbin", "/sbin"}, name);
    if (!path.empty()) found.paths[name] = path;
  };
  for (const char* name : {"podman", "docker", "nft", "iptables"}) add(name, {});

  sys::Strings plugins = {user.home.real + "/.docker/cli-plugins"};
  if (const std::string client = found.path("docker"); !client.empty())
    plugins.push_back(sys::parent_of(client));
  for (const char* folder : {"/usr/local/lib", "/usr/local/libexec", "/usr/lib", "/usr/libexec"})
    plugins.push_back(sys::join_path(folder, "docker/cli-plugins"));
  add("docker-compose", plugins);

  // Helpers that were installed with podman come first, as they have the matching version.
  const std::string podman = found.path("podman");
  const std::string prefix =
      podman.empty() ? "/usr" : sys::parent_of(sys::parent_of(sys::resolve(podman).real));
  for (const char* name : {"crun", "conmon", "netavark", "aardvark-dns", "catatonit"}) {
    add(name, {prefix + "/bin", prefix + "/libexec/podman", prefix + "/lib/podman",
               "/usr/libexec/podman", "/usr/lib/podman"});
  }
  return found;
}

std::string Programs::path(const std::string& name) const {
  const auto found = paths.find(name);
  return found == paths.end() ? "" : found->second;
}

void Programs::require_engine() const {
  sys::Strings missing;
  for (const char* name : {"podman", "crun", "conmon", "netavark", "aardvark-dns"}) {
    if (!paths.contains(name)) missing.emplace_back(name);
  }
  if (!paths.contains("nft") && !paths.contains("iptables")) missing.emplace_back("nftables");
  if (missing.empty()) return;
  throw sys::Error("containers need programs that are not installed: " + sys::join(missing, ", "),
                   "install them, from your distribution or from conda-forge; on Debian: "
                   "sudo apt-get install " +
                       sys::join(missing, " "));
}

}  // namespace jail::containers
