// The other machine for --on: a real sshd in a second network namespace, behind a veth pair.
#pragma once

#include <fcntl.h>
#include <sched.h>

#include <csignal>

#include "support/root_script.h"
#include "support/ssh_server.h"
#include "sys/files.h"
#include "sys/format.h"

namespace jail::test {

/// It has a home and an /etc/jail of its own, and does not see the scene's home. The scene's `ssh`
/// knows it as "far", and is set to forward its agent.
class FarMachine {
 public:
  /// Unless `has_jail`, no jail is on its PATH. It trusts the authorities that the scene does now.
  explicit FarMachine(Scene& scene, bool has_jail = true)
      : folder(scene.mkdir(scene.root + "/far")),
        home(scene.mkdir(folder + "/home")),
        bin(scene.mkdir(folder + "/bin")),
        scene_(scene) {
    if (has_jail) scene.link(bin + "/jail", kJail);
    Command holder = scene.command({"sh", "-c", "echo up; exec cat"});
    holder.directory = "/";
    holder.before = [] {
      const AsRoot powers;
      sys::check(::unshare(CLONE_NEWNET | CLONE_NEWNS), "make namespaces");
    };
    holder_.emplace(holder).read_line();
    as_machine_root(sys::format(R"(
        mkdir -p /etc/jail
        ip link add near{0} type veth peer name far netns {0}
        ip address add 192.0.2.1/30 dev near{0}; ip link set near{0} up
        nsenter -t {0} -n -m sh -ec '
          ip link set lo up; ip address add 192.0.2.2/30 dev far; ip link set far up
          echo 0 >/proc/sys/net/ipv4/ip_unprivileged_port_start
          mount -t tmpfs -o mode=755 none /etc/jail; mount -t tmpfs none {1}')",
                                holder_->pid(), scene.home));
    start_sshd();
    scene.write(
        folder + "/ssh_config",
        sys::format("Host far\nHostName 192.0.2.2\nHost *\nIdentityFile {}\nForwardAgent yes\n"
                    "KexAlgorithms curve25519-sha256\nUserKnownHostsFile {}/known_hosts\n",
                    ssh_user_key(scene), folder));
    scene.write(folder + "/known_hosts", "192.0.2.2 " + scene.read(folder + "/key.pub"));
    // ssh finds its configuration through /etc/passwd, and not through HOME.
    scene.write(scene.root + "/bin/ssh",
                sys::format("#!/bin/sh\n[ -e {0}/down ] && exit 255\necho $$ >{0}/ssh.pid\n"
                            "exec /usr/bin/ssh -F {0}/ssh_config \"$@\"\n",
                            folder),
                0755);
    scene.env["PATH"] = scene.root + "/bin:" + scene.env["PATH"];
  }
  ~FarMachine() {
    try {
      as_machine_root(
          sys::format("ip link delete near{}; rmdir /etc/jail || true", holder_->pid()));
    } catch (const sys::Error&) {
      return;
    }
  }
  FarMachine(const FarMachine&) = delete;
  FarMachine& operator=(const FarMachine&) = delete;

  static Strings on() { return {"--on", "ssh://far"}; }
  /// `command`, in that machine's namespaces.
  Command there(Command command) const {
    command.directory = "/";
    command.before = [pid = holder_->pid()] {
      const AsRoot powers;
      for (const char* kind : {"net", "mnt"}) {
        const sys::Fd space(::open(sys::format("/proc/{}/ns/{}", pid, kind).c_str(), O_RDONLY));
        sys::check(::setns(space.get(), 0), "enter a namespace");
      }
    };
    return command;
  }
  /// Makes the scene's port 443 that machine's too, as a service on the internet would be.
  void share_https() {
    const std::string socket = folder + "/https";
    relays_[0].emplace(
        scene_.command({"socat", "UNIX-LISTEN:" + socket + ",fork", "TCP:127.0.0.1:443"}));
    relays_[1].emplace(there(scene_.command(
        {"socat", "-d", "-d", "TCP-LISTEN:443,bind=127.0.0.1,fork,backlog=64", "UNIX:" + socket})));
    relays_[1]->await_error_text("listening");
    eventually([&] { return scene_.exists(socket); });
  }
  void set_policy(const std::string& text) const {
    as_machine_root(sys::format("nsenter -t {} -m install -m 644 {} /etc/jail/policy.toml",
                                holder_->pid(), scene_.write(folder + "/policy", text)));
  }
  /// Ends the latest connection, and refuses new ones until mend().
  void cut() const {
    scene_.write(folder + "/down", "");
    ::kill(std::stoi(scene_.read(folder + "/ssh.pid")), SIGKILL);
  }
  void mend() const { ::unlink((folder + "/down").c_str()); }
  /// The files there that hold `text`.
  std::string files_with(const std::string& text) const {
    return scene_.host({"grep", "-rlF", "--", text, home}).out;
  }
  std::string state() const { return home + "/.local/state/jail-remote"; }

  const std::string folder;
  const std::string home;
  const std::string bin;  ///< The first folder on its PATH.

 private:
  void start_sshd() {
    scene_.prepare("ssh-keygen -q -N '' -C dummy -t ed25519 -f " + folder + "/key");
    std::string variables = sys::format("HOME={} PATH={}:{}", home, bin, scene_.env.at("PATH"));
    if (scene_.env.contains("SSL_CERT_FILE"))
      variables += " SSL_CERT_FILE=" + scene_.env.at("SSL_CERT_FILE");
    const std::string settings = sys::format(
        "ListenAddress 192.0.2.2\nHostKey {}/key\nAuthorizedKeysFile {}.pub\nSetEnv {}\nPidFile "
        "none\n"
        "StrictModes no\nUsePAM no\nPermitUserRC no\nAuthenticationMethods publickey\n",
        folder, ssh_user_key(scene_), variables);
    sshd_.emplace(there(scene_.command({"/usr/sbin/sshd", "-D", "-E", folder + "/log", "-f",
                                        scene_.write(folder + "/config", settings)})));
    if (!eventually([&] { return !scene_.read(folder + "/log").empty(); }) ||
        scene_.read(folder + "/log").find("Server listening") == std::string::npos)
      throw sys::Error("sshd did not start: " + scene_.read(folder + "/log"));
  }

  const Scene& scene_;
  std::optional<Process> holder_;
  std::optional<Process> sshd_;
  std::optional<Process> relays_[2];
};

}  // namespace jail::test
