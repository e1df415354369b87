#include <csignal>

#include "support/agent_scene.h"
#include "support/apt_lab.h"
#include "support/catch.h"
#include "support/org_policy.h"
#include "support/scoped_mount.h"
#include "support/sessions.h"

namespace jail::test::THIS_FILE {
namespace {

const std::string kInstall = "sudo apt-get -qq update && sudo apt-get install -y -qq ";

/// The folder in jail's state that has the project's layers.
std::string layers_of(const Scene& s) {
  return std::string(
      sys::trim(s.prepare(std::string(kJail) + " explain -p apt | grep -o '/srv/[^ ]*/systems'")));
}

}  // namespace

TEST_CASE("system: an agent installs packages and uses them, and the host has no trace") {
  AgentScene s("claude");
  const AptLab lab(s);
  s.write("main.c", "#include <acme.h>\nint main(void) { return acme(); }\n");
  const std::string host_before = s.prepare("dpkg -l; cat /etc/shells /etc/passwd /etc/acme.conf");
  const std::string use =
      "cc main.c -lacme -o /tmp/main; /tmp/main; echo main=$?; server; acme-tool; "
      "cat /etc/acme.conf /var/lib/acme/installer; tail -1 /etc/shells";
  const std::string works = "main=42\nserving\ntool 2\nsetting 2\nroot\n/usr/bin/acme-server";
  const MockModel model =
      s.model(kInstall + "libacme-dev acme-server acme-tool >/dev/null; " + use);
  const Result turn = s.jail(kApt + s.on_loopback(s.agent.host) + s.turn());
  CAPTURE(turn);
  CHECK_THAT(tool_output(turn), has(works));
  CHECK_THAT(model.requests(), has("`sudo apt-get install` works"));
  CHECK_THAT(s.jail_sh(use, kApt).out, has(works));
  CHECK(s.jail(kApt + Strings{"acme-server"}).out == "serving\n");

  CHECK(s.prepare("dpkg -l; cat /etc/shells /etc/passwd /etc/acme.conf") == host_before);
  CHECK_THAT(s.host_sh(use).out, has("tool 1") && !has("main=42") && !has("serving"));
  CHECK_THAT(s.jail_sh(use).out, has("tool 1") && !has("main=42"));
  CHECK_THAT(s.jail(Strings{"explain"} + kApt).out,
             has("libacme-dev 1") && has("libacme1 1") && has("acme-tool 2") &&
                 has("packages.test:8099") && !has("commented.test") && !has("disabled.test"));

  CHECK_THAT(s.jail({"clean", "--system", "--yes"}).out, has("system"));
  CHECK(s.jail_sh("acme-tool; server", kApt).out == "tool 1\n");
}

TEST_CASE("system: sudo takes its usual options, streams and signals") {
  Scene s;
  const AptLab lab(s);
  s.prepare("cp " + AptLab::loose("acme-local_1") + " " + AptLab::loose("acme-tool_3") + " .");
  s.write("lines", "one\ntwo\n");
  const Result result = s.jail_sh(R"sh(
      sudo dpkg -i acme-tool_3.deb >log 2>&1; acme-tool; grep -c 'Setting up' log
      apt install -y ./acme-local_1.deb >/dev/null 2>&1; acme-local
      sudo -n true; sudo -v; sudo sh -c 'exit 7'; echo $?
      export MINE=kept; sudo sh -c 'echo [$MINE]'; sudo -E A=b sh -c 'echo $MINE $A $(sudo id -u)'
      echo added | sudo tee -a /etc/acme.conf >/dev/null; sudo sed -i s/setting/edited/ /etc/acme.conf
      cat /etc/acme.conf
      { sudo true; sudo cat; } <lines
      timeout 0.1 sudo sleep 600; echo $?
      sudo mkdir -p /opt/a /usr/local/share/a /var/log/a && sudo chmod 600 /usr/bin/yes && echo made
      sudo -u nobody true || sudo - || sudo missing-program || echo $?)sh",
                                  kApt);
  CHECK(result.out ==
        "tool 3\n1\nlocal\n7\n[]\nkept b 0\nedited 3\nadded\none\ntwo\n124\nmade\n127\n");
  CHECK_THAT(result.err,
             has("cannot become nobody") && has("cannot run -:") && has("missing-program"));
}

TEST_CASE("system: without the profile, sudo and apt-get name it, and dpkg lists packages") {
  Scene s;
  const AptLab lab(s);
  for (const char* line : {"sudo true", "apt-get install -y acme-server", "apt update"}) {
    const Result result = s.jail_sh(line);
    CHECK_FALSE(result);
    CHECK_THAT(result.err, has("jail -p apt"));
  }
  const Strings briefed = {"-p", s.write("~/p.toml", "briefing.files = ['~/AGENTS.md']")};
  CHECK_THAT(s.jail_sh("dpkg -l acme-tool; apt-get --version; cat ~/AGENTS.md", briefed).out,
             has("ii  acme-tool") && has("Supported modules") && has("`jail -p apt`"));
  CHECK_THAT(s.jail(kApt + Strings{"--isolation", "landlock", "true"}).err,
             has("cannot mount a system layer"));
}

TEST_CASE("system: system.packages needs trust and the ceiling's leave, and installs once") {
  Scene s;
  const AptLab lab(s);
  s.write(".jail.toml", "system.packages = ['acme-server', 'libacme-any-dev', 'acme-tool=1']\n");
  CHECK(s.jail({"acme-server"}).code == 127);
  REQUIRE(s.jail({"trust", "--yes"}));
  const Result first = s.jail_sh("acme-server; acme-tool; sudo true");
  CHECK(first.out == "serving\ntool 1\n");
  CHECK_THAT(first.err, has("installing acme-server, libacme-any-dev\n") && has("-p apt"));
  const Result second = s.jail({"--offline", "acme-server"});
  CHECK(second.out == "serving\n");
  CHECK_THAT(second.err, !has("installing"));

  const auto with = [&](const std::string& name) {
    return s.jail_sh("echo ran", {"-p", s.write("~/p.toml", "system.packages = ['" + name + "']")});
  };
  const Result unknown = with("acme-none");
  CHECK(unknown.code == 125);
  CHECK_THAT(unknown.err, has("Unable to locate package acme-none") && has("p.toml:1"));
  CHECK_THAT(with("-oAPT::x=y").err, has("not the name of a package"));

  const OrgPolicy org("[ceiling]\nnetwork.allow = ['packages.test:8099']\n");
  CHECK_THAT(s.jail({"true"}).err, has("beyond your organisation's policy"));
  s.prepare("rm .jail.toml");
  CHECK_THAT(s.jail(kApt + Strings{"true"}).err, has("beyond your organisation's policy"));
  OrgPolicy::write("policy.toml", "[ceiling]\nsystem.apt = true\n");
  CHECK(s.jail(kApt + Strings{"sudo", "true"}));
  OrgPolicy::write("policy.toml", "[ceiling]\nsystem.apt = true\naudit.programs = true\n");
  CHECK_THAT(s.jail(kApt + Strings{"true"}).err, has("requires a log of every program"));
}

TEST_CASE("system: two runs share the layer, and a snapshot and a fork get their own") {
  Scene s;
  const AptLab lab(s);
  s.prepare("git init -q");
  const Sessions sessions(s);
  sessions.start("one", kApt + Strings{"sleep", "600"});
  CHECK_FALSE(sessions.sh("one", "acme-server"));
  REQUIRE(sessions.sh("one", "sudo apt-get update"));
  Process other(s.jailed(kApt + Strings{"sh", "-c", "sudo apt-get install -y acme-server"}));
  CHECK(sessions.sh("one", "sudo apt-get install -y acme-tool && sudo rm /usr/bin/yes"));
  CHECK(other.finish());
  CHECK(sessions.sh("one", "acme-server; acme-tool").out == "serving\ntool 2\n");
  CHECK_THAT(s.jail({"clean", "--system", "--yes"}).err, has("a run is using it"));

  REQUIRE(s.jail({"snapshot", "one", "kept"}));
  REQUIRE(sessions.sh("one", "sudo apt-get remove -y acme-tool"));
  const auto fork = [&](const std::string& from) {
    const std::string name = "of-" + from;
    const Result started =
        s.jail({"fork", from, "--name", name, "--", "sh", "-c",
                "{ server; acme-tool; ls /usr/bin/yes; } >seen; sudo touch /etc/forked"});
    CAPTURE(started);
    CHECK(s.jail({"wait", name}));
    return s.jail(kApt + Strings{"--draft", "--name", name, "cat", "seen", "/etc/forked"}).out;
  };
  CHECK(fork("kept") == "serving\ntool 2\n");
  CHECK(fork("one") == "serving\n");
  CHECK(sessions.sh("one", "test ! -e /etc/forked"));
}

TEST_CASE("system: an install that was killed is finished at the next start") {
  Scene s;
  const AptLab lab(s);
  Process killed(
      s.jailed(kApt + Strings{"sh", "-c", "touch /tmp/hang; " + kInstall + "acme-slow >&2"}));
  killed.await_error_text("hanging");
  killed.signal(SIGKILL);
  killed.finish();
  CHECK(eventually([] { return processes_with("__root").empty(); }));
  const Result next = s.jail_sh("acme-slow; ls /etc/acme-slow; dpkg --audit", kApt);
  CHECK(next.out == "whole\n/etc/acme-slow\n");
  CHECK_THAT(next.err, has("finishing an install"));
  CHECK_THAT(s.jail_sh("true", kApt).err, !has("finishing"));
}

TEST_CASE("system: a layer that a crash may have torn is rebuilt") {
  Scene s;
  const AptLab lab(s);
  const Result first = s.jail_sh(kInstall + "acme-server", kApt);
  REQUIRE(first);
  const std::string current = "cd " + layers_of(s) + "/host; cd $(cat current); ";
  CHECK(eventually([&] { return static_cast<bool>(s.host_sh(current + "test ! -e unsynced")); }));
  s.prepare(current + ": > upper/usr/bin/acme-server; echo another-boot > unsynced");
  const Result next = s.jail_sh("acme-server", kApt);
  CHECK(next.out == "serving\n");
  CHECK_THAT(next.err, has("restoring the system layer: acme-server"));
}

TEST_CASE("system: a broken layer and a full disk are named, with the fix") {
  Scene s;
  const AptLab lab(s);
  REQUIRE(s.jail_sh("sudo rm /usr/bin/dpkg", kApt));
  CHECK_THAT(s.jail_sh("true", kApt).err,
             has("/usr/bin/dpkg is gone") && has("jail clean --system"));
  REQUIRE(s.jail({"clean", "--system", "--yes"}));

  const std::string layer = layers_of(s);
  const ScopedTmpfs small(layer, "20m");
  const Result install = s.jail_sh(kInstall + "acme-big", kApt);
  CHECK_FALSE(install);
  CHECK_THAT(install.err, has("is full") && has("jail clean"));
  REQUIRE(s.jail({"clean", "--system", "--yes"}));
  s.host_sh("cat /dev/zero > " + layer + "/filler");
  CHECK_THAT(s.jail_sh("true", kApt).err, has("No space left") && has("is full"));
}

TEST_CASE("system: after an upgrade of the host, the layer is rebuilt and hides nothing") {
  Scene s;
  const AptLab lab(s);
  s.prepare("cp " + AptLab::loose("acme-local_1") + " .");
  REQUIRE(s.jail_sh(kInstall + "libacme-dev acme-tool && sudo dpkg -i acme-local_1.deb && "
                               "sudo cp acme-local_1.deb /usr/local/share/mine && "
                               "echo a | sudo tee -a /etc/acme.conf /var/lib/data",
                    kApt));
  as_machine_root("dpkg -i " + AptLab::loose("acme-tool_3"));
  const std::string look = "acme-tool; ls /usr/include/acme.h /usr/bin/acme-local";
  const Result offline = s.jail_sh(look, kApt + Strings{"--offline"});
  const Result online = s.jail_sh(look, kApt);
  const Result later = s.jail_sh("true", kApt);
  as_machine_root("dpkg -i " + AptLab::loose("acme-tool_1"));
  CHECK(offline.out == "tool 3\n");
  CHECK_THAT(offline.err,
             has("belong to no package: /etc/acme.conf, /usr/local/share/mine, /var/lib/data\n") &&
                 has("tries again"));
  CHECK(online.out == "tool 3\n/usr/include/acme.h\n");
  CHECK_THAT(online.err,
             has("no package source has: acme-local") && has("restoring the system layer"));
  CHECK_THAT(later.err, !has("restor"));
}

}  // namespace jail::test::THIS_FILE
