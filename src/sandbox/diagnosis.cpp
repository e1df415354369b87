#include "sandbox/diagnosis.h"

#include <cerrno>

#include "sys/format.h"
#include "sys/text.h"

namespace jail::sandbox {
namespace {

using Container = Machine::Container;

bool is_selinux_container(const Machine& machine) {
  return machine.label.find(":container_t:") != std::string::npos;
}

bool is_labelled(const Machine& machine) {
  return machine.label.ends_with("(enforce)") || is_selinux_container(machine);
}

/// Names every option that this container lacks at once, since the user has to restart the
/// container for each change.
std::string container_fix(const Machine& machine, bool filter) {
  const bool pod = machine.container == Container::kubernetes;
  sys::Strings options;
  const auto add = [&](const char* field, const std::string& option) {
    options.push_back(pod ? field : "--security-opt " + option);
  };
  if (filter) add("seccompProfile: {type: Unconfined}", "seccomp=unconfined");
  if (is_selinux_container(machine)) {
    add("seLinuxOptions: {type: spc_t}", "label=disable");
  } else if (is_labelled(machine)) {
    add("appArmorProfile: {type: Unconfined}", "apparmor=unconfined");
  }
  if (machine.proc_is_masked) {
    add("procMount: Unmasked",
        machine.container == Container::podman ? "unmask=ALL" : "systempaths=unconfined");
  }
  if (!pod) return "start the container with: " + sys::join(options, " ");
  return sys::format("give the {}container securityContext: {{{}}}",
                     machine.proc_is_masked ? "pod hostUsers: false, and the " : "",
                     sys::join(options, ", "));
}

Diagnosis blame_filter(const Machine& machine, std::string_view what) {
  return {"seccomp",
          sys::format("a seccomp filter forbids {}; {}{}", what,
                      machine.container == Container::none
                          ? "drop a service's RestrictNamespaces= and SystemCallFilter=, or "
                          : "",
                      container_fix(machine, true))};
}

Diagnosis blame_label(const Machine& machine) {
  return {"label", sys::format("the security label \"{}\" forbids it; {}", machine.label,
                               machine.container == Container::none
                                   ? "start jail from a terminal that it does not confine"
                                   : container_fix(machine, false))};
}

/// Follows the naming in /etc/apparmor.d: the profile for /usr/bin/jail is usr.bin.jail.
std::string profile_name(const std::string& binary) {
  std::string name;
  for (const char c : sys::join(sys::split(binary, '/'), "."))
    name += std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '.' ? c : '-';
  return name;
}

Diagnosis blame_apparmor(const Machine& machine) {
  const std::string why = "AppArmor restricts user namespaces; ";
  if (machine.container != Container::none) {
    return {"apparmor", why +
                            "on the container's host: sudo sysctl -w "
                            "kernel.apparmor_restrict_unprivileged_userns=0"};
  }
  return {"apparmor", why + sys::format("allow them for jail: {0} doctor --apparmor-profile | sudo "
                                        "tee {1} && sudo apparmor_parser -r {1}",
                                        sys::shell_quote(machine.binary),
                                        "/etc/apparmor.d/" + profile_name(machine.binary))};
}

Diagnosis blame_sysctl(const std::string& setting) {
  return {"sysctl", sys::format("a sysctl turns namespaces off; change it: echo {} | sudo tee -a "
                                "/etc/sysctl.d/90-jail.conf && sudo sysctl --system",
                                setting)};
}

Diagnosis diagnose_namespace(Feature feature, int error, const Machine& machine) {
  const bool first = feature == Feature::user_namespace;
  if (machine.filter_refuses_namespaces) return blame_filter(machine, "namespaces");
  if (error == ENOSPC && !machine.zero_limit.empty())
    return blame_sysctl(machine.zero_limit + "=16384");
  if (error == ENOSPC)
    return {"sysctl", "too many namespaces are in use; see their limits with: sysctl user"};
  if (error == EINVAL && feature == Feature::mounts)
    return {"root",
            "the root folder is a RAM disk, which pivot_root cannot leave; move off it with "
            "switch_root"};
  if (error == EINVAL)
    return {"kernel",
            "this kernel lacks a kind of namespace; use one with CONFIG_USER_NS and the others"};
  if (first && machine.unprivileged_clone_off && !machine.is_root)
    return blame_sysctl("kernel.unprivileged_userns_clone=1");
  if (first && machine.in_chroot)
    return {"root",
            "no user namespace can be made in a chroot; enter the folder with systemd-nspawn or "
            "pivot_root"};
  // Security modules refuse with EACCES, and filters with EPERM or ENOSYS.
  if (error == EACCES && is_labelled(machine)) return blame_label(machine);
  if (error != ENOSYS && machine.apparmor_restricts && machine.label == "unconfined")
    return blame_apparmor(machine);
  if (feature == Feature::proc && machine.proc_is_masked)
    return {"proc", "parts of /proc are masked, so no new one can be mounted; " +
                        container_fix(machine, false)};
  if (machine.has_filter) return blame_filter(machine, "it");
  if (error == ENOSYS) return {"kernel", "this kernel is too old; use Linux 5.19 or later"};
  if (is_labelled(machine)) return blame_label(machine);
  return {"unknown",
          "something forbids user namespaces here; the kernel's log may name it: sudo dmesg"};
}

Diagnosis diagnose_landlock(int error, const Machine& machine) {
  if (error == EPERM && machine.has_filter) return blame_filter(machine, "Landlock");
  if (error == ENOSYS)
    return {"landlock",
            "this kernel has no Landlock; use Linux 5.19 or later with CONFIG_SECURITY_LANDLOCK"};
  return {"landlock", "Landlock is turned off; boot with: lsm=landlock," +
                          (machine.modules.empty() ? "MODULES, as in /sys/kernel/security/lsm"
                                                   : machine.modules)};
}

Diagnosis diagnose_listener(const Machine& machine) {
  return {"listener",
          machine.is_wsl
              ? "WSL's mirrored networking holds the only seccomp listener; in .wslconfig, set: "
                "networkingMode=nat"
              : "another program holds the only seccomp listener; start jail outside that program"};
}

}  // namespace

Diagnosis diagnose(Feature feature, int error, const Machine& machine) {
  if (machine.in_jail)
    return {"nested",
            "this is already inside a jail, and jails do not nest; run the command directly"};
  if (feature == Feature::minimum_kernel) return {"kernel", kUseNewerKernel};
  if (feature == Feature::landlock) return diagnose_landlock(error, machine);
  if (feature == Feature::listener && error == EBUSY) return diagnose_listener(machine);
  if (feature != Feature::seccomp && feature != Feature::listener)
    return diagnose_namespace(feature, error, machine);
  if (machine.has_filter) return blame_filter(machine, "further filters");
  return {"kernel", "this kernel has no seccomp filters; use one with CONFIG_SECCOMP_FILTER"};
}

std::string apparmor_profile(const std::string& binary) {
  std::string path;
  for (const char c : binary) {
    const auto byte = static_cast<unsigned char>(c);
    const bool special = std::string_view("\\\"*?[]{}^@,").find(c) != std::string_view::npos;
    path += special      ? std::string{'\\', c}
            : byte < ' ' ? sys::format("\\{:03o}", byte)
                         : std::string{c};
  }
  return sys::format(
      R"(# Lets jail use user namespaces where AppArmor restricts them. It confines nothing.
abi <abi/4.0>,
include <tunables/global>

profile {0} "{1}" flags=(unconfined) {{
  userns,

  include if exists <local/{0}>
}}
)",
      profile_name(binary), path);
}

}  // namespace jail::sandbox
