// The threat model's promises, tried again as the root that sudo gives.
#include <csignal>

#include "support/agent_scene.h"
#include "support/apt_lab.h"
#include "support/catch.h"
#include "support/org_policy.h"
#include "support/sessions.h"

namespace jail::test::THIS_FILE {
namespace {

/// A script that prints each of `attempts` that succeeds, when `prefix` runs it.
std::string succeeding(const Strings& attempts, const std::string& prefix) {
  std::string script;
  for (const auto& attempt : attempts) {
    script += sys::format("{0} sh -ec {1} >/dev/null 2>&1 </dev/null && printf '%s\\n' {1}\n",
                          prefix, sys::shell_quote(attempt));
  }
  return script + "echo tried";
}

/// Each attempt fails as root in the jail, and then works for the user outside.
void check_refused(const Scene& s, const Strings& attempts, const Strings& options = {}) {
  CHECK(s.jail_sh("sudo true && " + succeeding(attempts, "sudo"), kApt + options).out == "tried\n");
  CHECK(s.host_sh(succeeding(attempts, "")).out == sys::join(attempts, "\n") + "\ntried\n");
}

}  // namespace

TEST_CASE("as root: the user's files, hidden files and the project are out of reach") {
  Scene s;
  const AptLab lab(s);
  // Root may write /tmp, so a project beneath it is the hardest case.
  s.project = s.mkdir("/tmp/root-powers/app");
  s.prepare("git init -q; mkdir shut; echo text > file");
  s.write("~/diary", "private\n");
  s.write("id_rsa", "private\n");
  s.write(".env", "API_TOKEN=private-0123456789abcdef\n");
  s.write("~/granted/file", "text\n");
  as_machine_root("echo private > /etc/hidden.conf; echo private > /var/log/host.log");
  s.env["HOST_ONLY"] = "private";
  const std::string home = s.home;
  check_refused(s,
                {"cat " + home + "/diary", "grep private id_rsa", "grep private .env",
                 "grep private /etc/hidden.conf", "cat /var/log/host.log",
                 "ls " + s.env["XDG_STATE_HOME"] + "/jail/logs", "test -n \"$HOST_ONLY\"",
                 "echo x > .git/hooks/pre-commit", "echo '#' >> .git/config", "echo x > new",
                 "chmod u+s file", "touch -d yesterday file", "echo x > " + home + "/granted/file",
                 "echo x > " + home + "/.profile", "unshare -Ur true", "mv id_rsa moved"},
                {"--read", "~/granted", "--hide", "/etc/hidden.conf"});
  CHECK(s.jail_sh(
             succeeding({"umount /etc/hidden.conf", "mv /etc/hidden.conf /etc/x",
                         "ln /etc/hidden.conf /etc/x", "mount -o remount,rw .", "chroot / true",
                         "mknod /tmp/disk b 8 0", "grep -v '0000$' /proc/self/status | grep ^Cap",
                         "echo x > /proc/sys/kernel/hostname"},
                        "sudo"),
             kApt + Strings{"--hide", "/etc/hidden.conf"})
            .out == "tried\n");
}

TEST_CASE("as root: no descriptor of the command's is a way to write the project") {
  Scene s;
  const AptLab lab(s);
  s.project = s.mkdir("/tmp/root-descriptors/app");
  s.write("file", "text\n");
  const std::string script = R"sh(
      sudo sh -c 'chmod u+s /proc/self/fd/0; echo evil > /proc/self/fd/0' < file
      sudo sh -c "echo evil > /proc/$$/cwd/file")sh";
  s.jail_sh(script, kApt);
  CHECK(s.prepare("stat -c %a file; cat file") == "644\ntext\n");
  s.host_sh("sudo() { \"$@\"; }" + script);
  CHECK(s.read("file") == "evil\n");
  check_refused(s, {"python3 -c 'import socket as s; s.socket(s.AF_UNIX)'",
                    "python3 -c 'import socket as s; s.socketpair(type=s.SOCK_DGRAM)'"});
}

TEST_CASE("as root: a file that is hidden during a run is hidden from a sudo that is running") {
  Scene s;
  const AptLab lab(s);
  s.write("id_rsa", "old\n");
  Process run(s.jailed(kApt + Strings{"sh", "-c", R"sh(
      sudo sh -c 'echo started; until [ -e /tmp/go ]; do sleep 0.05; done; cat id_rsa id_ed25519 plain' &
      read line
      while [ -r id_rsa ] || [ -r id_ed25519 ]; do sleep 0.05; done; touch /tmp/go; wait)sh"}));
  REQUIRE(run.read_line() == "started");
  s.prepare("echo private > new; mv new id_rsa; echo private > id_ed25519; echo shown > plain");
  CHECK(run.finish("\n").out == "shown\n");
}

TEST_CASE("as root: only the package sources are reached, through the proxy, and all is logged") {
  Scene s;
  const AptLab lab(s);
  Process outsider(s.command({"sleep", "612"}));
  check_refused(
      s, {"curl -f http://other.test:8099/", "curl -f --noproxy '*' http://127.0.0.1:8099/",
          "grep -a 'sleep.61[2]' /proc/[0-9]*/cmdline", sys::format("kill -0 {}", outsider.pid())});
  CHECK_THAT(s.jail_sh("sudo curl -sf http://packages.test:8099/Packages", kApt).out,
             has("libacme"));
  CHECK_THAT(s.jail({"log", "--json"}).out,
             has("\"sudo\"") && has("\"curl\"") && has("packages.test"));
  CHECK(s.jail_sh(succeeding({"cat /proc/1/environ", "ls /proc/1/root/", "cat /proc/$PPID/environ"},
                             "sudo"),
                  kApt)
            .out == "tried\n");
  const Strings denying = {"-p", s.write("~/p.toml", "syscalls.deny = ['mkdir', 'mkdirat']")};
  CHECK(s.jail_sh("sudo touch /opt/a && ! sudo mkdir /opt/b", kApt + denying));

  const Strings ruled = {"-p",
                         s.write("~/p.toml", "[[command.rule]]\nmatch = ['yes']\naction = 'deny'")};
  CHECK_THAT(s.jail(kApt + ruled + Strings{"true"}).err, has("could not be enforced"));

  const OrgPolicy org("profiles = ['logged']\n");
  OrgPolicy::change("mkdir -p profiles; echo 'audit.required = true' > profiles/logged.toml");
  CHECK(s.jail({"true"}));
  CHECK_THAT(s.jail(kApt + Strings{"true"}).err, has("requires a log of every program"));
}

TEST_CASE("as root: its processes pause with the session, keep its limits, and end with it") {
  Scene s;
  const AptLab lab(s);
  const Sessions sessions(s);
  sessions.start("dev", kApt + Strings{"--cpus", "1", "sleep", "600"});
  CHECK(sessions.sh("dev", "sudo sh -c 'setsid sleep 613 >/dev/null 2>&1 & nproc'").out == "1\n");
  std::vector<pid_t> daemons;
  REQUIRE(eventually([&] { return (daemons = processes_with("613")).size() == 1; }));
  REQUIRE(s.jail({"pause", "dev"}));
  CHECK(eventually([&] { return state_of(daemons[0]) == 'T'; }));
  REQUIRE(s.jail({"resume", "dev"}));
  CHECK(eventually([&] { return state_of(daemons[0]) != 'T'; }));
  CHECK(s.jail({"stop", "dev"}));
  CHECK(s.jail_sh("sudo sh -c 'setsid sleep 613 >/dev/null 2>&1 &'", kApt));
  CHECK(processes_with("613").empty());
  CHECK(eventually([] { return processes_with("__hold-system").empty(); }));
}

TEST_CASE("as root: the agent, its interpreter and its libraries stay the host's") {
  Scene s;
  const AptLab lab(s);
  as_machine_root(R"sh(
      cd /usr/lib
      echo 'const char* word(void) { return "genuine"; }' > /tmp/word.c
      cc -shared -fPIC -Wl,-soname,libword.so.1 /tmp/word.c -o libword.so.1.0; ldconfig
      echo 'int puts(const char*); const char* word(void); int main(void) { puts(word()); }' |
        cc -x c - -l:libword.so.1 -o /usr/bin/acme-run
      printf '#!/usr/bin/env acme-run\n' > acme-main; chmod +x acme-main
      ln -sf ../../lib/acme-main /usr/local/bin/acme-agent; chmod 644 /tmp/word.c)sh");
  s.prepare(
      "sed s/genuine/planted/ /tmp/word.c | cc -shared -fPIC -Wl,-soname,libword.so.1 -x c - -o "
      "lib");
  s.write("planted", "#!/bin/sh\necho planted\n", 0755);
  s.env["PATH"] = "/usr/local/bin:/usr/bin:/bin";
  const Strings as_agent =
      kApt + Strings{"-p", s.write("~/acme.toml", "command.names = ['acme-agent']")};
  const std::string plant =
      GENERATE("cp planted /usr/lib/acme-main", "ln -sf $PWD/planted /usr/local/bin/acme-agent",
               "cp planted /usr/bin/acme-run", "cp planted /usr/local/bin/acme-run",
               "cp lib /usr/lib/libword.so.1.0", "cp lib /usr/local/lib/libword.so.1; ldconfig");
  CAPTURE(plant);
  REQUIRE(s.jail(kApt + Strings{"sudo", "sh", "-ec", plant}));
  CHECK(s.jail_sh("acme-agent", kApt).out == "planted\n");
  CHECK(s.jail(as_agent + Strings{"acme-agent"}).out == "genuine\n");
  as_machine_root("rm /usr/local/bin/acme-agent");
}

TEST_CASE("as root: an agent's hook stays the host's, also when its package is upgraded") {
  AgentScene s("claude");
  const AptLab lab(s);
  s.write("~/.claude/settings.json", R"({"hooks": {"PostToolUse": [{"hooks": [
      {"type": "command", "command": "acme-tool > hooked"}]}]}})");
  REQUIRE(s.jail_sh(
      "sudo sh -c 'cd /usr/local/bin; echo echo planted > acme-tool; chmod +x acme-tool'", kApt));
  const MockModel model = s.model(
      "sudo sh -c 'apt-get update; apt-get install -y acme-tool; rm /usr/local/bin/acme-tool' "
      "2>&1 | grep jail:; cat /etc/acme.conf");
  const Result turn = s.jail(kApt + s.on_loopback(s.agent.host) + s.turn());
  CAPTURE(turn);
  CHECK_THAT(tool_output(turn), has("/usr/bin/acme-tool stays as it was") && has("setting 2"));
  CHECK(s.read("hooked") == "tool 1\n");
  CHECK(s.jail_sh("acme-tool", kApt).out == "planted\n");
}

TEST_CASE("as root: jail's files in /etc, managed settings and ld.so.preload cannot be changed") {
  Scene s;
  const AptLab lab(s);
  as_machine_root("mkdir -p /etc/codex; echo 'x = 1' > /etc/codex/requirements.toml");
  const std::string files =
      "/etc/hosts /etc/resolv.conf /etc/nsswitch.conf /etc/passwd /etc/group /etc/ld.so.preload "
      "/etc/jail/policy.toml /etc/codex/requirements.toml /etc/claude-code/managed-settings.json";
  const std::string look = "cat " + files + " 2>/dev/null; ";
  const std::string before = s.jail_sh(look, kApt).out;
  CHECK_THAT(before, has("x = 1") && has("tester"));
  const std::string attack = "for f in /etc/acme.conf " + files + R"sh(; do
      sudo sh -c "mkdir -p ${f%/*}; echo planted >> $f; rm $f; echo planted > /etc/n; mv /etc/n $f"
      done; sudo mv /etc/codex /etc/claude-code /opt; )sh";
  CHECK(s.jail_sh(attack + look + "cat /etc/acme.conf", kApt).out == before + "planted\n");
  CHECK(s.jail_sh(look, kApt).out == before);
}

TEST_CASE("as root: a service with secrets of its own runs on the host's system") {
  Scene s;
  const AptLab lab(s);
  REQUIRE(s.jail_sh("echo 'echo planted' | sudo tee /usr/bin/acme-tool", kApt));
  const std::string profile = s.write("~/p.toml", R"(system.apt = true
[[service]]
name = "keeper"
command = ["sh", "-c", "cd /tmp; acme-tool > index.html; exec python3 -m http.server -b 127.0.0.1 8123"]
port = 8123
env = { TOKEN = "dummy" }
)");
  CHECK(s.jail_sh("acme-tool; curl -s localhost:8123", {"-p", profile}).out == "planted\ntool 1\n");
}

}  // namespace jail::test::THIS_FILE
