#include "features/containers/engine_config.h"

#include <nlohmann/json.hpp>

#include "sys/files.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::containers {
namespace {

constexpr const char* kAuthorities = "/run/jail/ca-bundle.pem";

// Podman leaves health checks to systemd's timers, so this runs them. The API's socket is
// descriptor 3.
constexpr const char* kStartScript = R"(
check_health() {
  sleep 1
  interval=$(podman inspect --type container --format \
    '{{if .Config.Healthcheck}}{{.Config.Healthcheck.Interval.Seconds}}{{end}}' "$1")
  [ -n "$interval" ] && mkdir "/run/engine/health-$1" || return
  [ "$interval" = 0 ] && interval=30
  while podman healthcheck run "$1"; [ $? -le 1 ]; do sleep "$interval"; done
  rmdir "/run/engine/health-$1"
}
follow_starts() {
  sleep 1
  podman events --since 1 --filter type=container --filter event=start --format '{{.ID}}' |
    while read -r id; do check_health "$id" & done
}
follow_starts >/dev/null 2>&1 3>&- &
LISTEN_PID=$$ LISTEN_FDS=1 exec podman system service --time 0
)";

// The engine can make no cgroup. If podman knew that, it would refuse --pid host, so this tells
// only crun. It also edits each container's config.json with the file `edits`.
constexpr const char* kRuntimeScript = R"(#!/bin/sh
for word; do
  [ "$last" = --bundle ] && sed -i -f /run/engine/edits "$word/config.json"
  shift
  [ "$last $word" = "kill --all" ] || set -- "$@" "$word"
  last=$word
done
exec {} --cgroup-manager=disabled "$@"
)";

// sed commands for a container's config.json. The engine cannot mount a new sysfs, which would show
// more than the command sees, so /sys is bind-mounted. Group 5, for terminals, does not exist
// without subordinate ids.
constexpr const char* kEdits = R"(
s|"type":"sysfs","source":"sysfs","options":\[|"type":"bind","source":"/sys","options":["rbind",|
s|,"gid=5"||
)";

constexpr const char* kContainersConf = R"([containers]
cgroups = "no-conmon"
pids_limit = 0
cgroupns = "host"
keyring = false
label = false
apparmor_profile = "unconfined"
default_sysctls = ["net.ipv4.ip_unprivileged_port_start=0"]
http_proxy = false
log_driver = "k8s-file"
env = {env}
volumes = {volumes}

[network]
network_backend = "netavark"
network_config_dir = "/run/engine/store/networks"
firewall_driver = "{firewall}"

[engine]
cgroup_manager = "cgroupfs"
events_logger = "file"
lock_type = "file"
runtime = "crun"
conmon_path = {conmon}
helper_binaries_dir = {helpers}
tmp_dir = "/run/engine/libpod"
image_copy_tmp_dir = "/run/engine/store/tmp"

[engine.runtimes]
crun = ["/run/engine/crun"]
)";

constexpr const char* kStorageConf = R"([storage]
driver_priority = ["overlay", "vfs"]
graphroot = "/run/engine/store/storage"
runroot = "/run/engine/storage"

[storage.options]
ignore_chown_errors = "true"
)";

// As for Docker, a registry on loopback needs no TLS.
constexpr const char* kRegistriesConf = R"(unqualified-search-registries = ["docker.io"]

[[registry]]
location = "localhost"
insecure = true

[[registry]]
location = "127.0.0.1"
insecure = true
)";

/// A JSON list of strings is valid TOML too.
std::string toml_list(const sys::Strings& items) {
  return nlohmann::json(items).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

sys::Strings trust_variables() {
  sys::Strings variables;
  for (const char* name : {"SSL_CERT_FILE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO",
                           "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"})
    variables.push_back(sys::format("{}={}", name, kAuthorities));
  return variables;
}

/// A sed command that sets those variables in the steps of a build, which get the volumes of
/// containers.conf, but not its variables.
std::string trust_edits() {
  return sys::format(R"(/"SSL_CERT_FILE=/!s|"env":\[|&"{}",|)",
                     sys::join(trust_variables(), R"(",")"));
}

std::string containers_conf(const Programs& programs, const sys::Strings& folders, bool opens_tls) {
  const sys::Strings variables = opens_tls ? trust_variables() : sys::Strings();
  sys::Strings volumes;
  if (opens_tls) volumes.push_back(sys::format("{0}:{0}:ro", kAuthorities));
  const std::map<std::string, std::string> values = {
      {"{env}", toml_list(variables)},
      {"{volumes}", toml_list(volumes)},
      {"{firewall}", programs.path("nft").empty() ? "iptables" : "nftables"},
      {"{conmon}", toml_list({programs.path("conmon")})},
      {"{helpers}", toml_list(folders)}};
  std::string text = kContainersConf;
  for (const auto& [mark, value] : values) text.replace(text.find(mark), mark.size(), value);
  return text;
}

}  // namespace

void configure_engine(const Programs& programs, const std::string& authorities,
                      StartEngine& order) {
  sys::Strings folders;
  for (const char* name : {"podman", "netavark", "aardvark-dns", "catatonit", "nft", "iptables"}) {
    const std::string path = programs.path(name);
    if (!path.empty() && !sys::contains(folders, sys::parent_of(path)))
      folders.push_back(sys::parent_of(path));
  }
  order.environment = {"PATH=" + sys::join(folders, ":") + ":/usr/sbin:/usr/bin:/sbin:/bin",
                       sys::format("HOME={}", kEngineFolder),
                       sys::format("TMPDIR={}/tmp", kStoreMount)};
  auto& made = order.files.made;
  const auto add = [&](const char* variable, const std::string& name, const std::string& text) {
    const std::string path = sys::join_path(kEngineFolder, name);
    made[path] = text;
    order.environment.push_back(sys::format("{}={}", variable, path));
  };
  add("CONTAINERS_CONF", "containers.conf",
      containers_conf(programs, folders, !authorities.empty()));
  add("CONTAINERS_STORAGE_CONF", "storage.conf", kStorageConf);
  made[sys::join_path(kEngineFolder, ".config/containers/registries.conf")] = kRegistriesConf;
  if (!authorities.empty()) add("SSL_CERT_FILE", kAuthorities, authorities);
  made[sys::join_path(kEngineFolder, ".config/containers/policy.json")] =
      sys::read_file("/etc/containers/policy.json")
          .value_or(R"({"default": [{"type": "insecureAcceptAnything"}]})");
  made[sys::join_path(kEngineFolder, "crun")] =
      sys::format(kRuntimeScript, sys::shell_quote(programs.path("crun")));
  made[sys::join_path(kEngineFolder, "edits")] =
      kEdits + (authorities.empty() ? "" : trust_edits());
  made[kEngineScript] = kStartScript;
  made[kResolverSettings] = sys::format("nameserver {}\n", kJailAddress);
}

}  // namespace jail::containers
