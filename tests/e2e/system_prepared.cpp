#include "support/agent_scene.h"
#include "support/apt_lab.h"
#include "support/catch.h"
#include "support/scoped_mount.h"

namespace jail::test::THIS_FILE {

TEST_CASE("--root: a folder or an archive is the system, and apt installs on a layer over it") {
  Scene s;
  const AptLab lab(s);
  const Strings root = {"--root", prepared_system() + GENERATE("", ".tar.gz")};
  CAPTURE(root);
  CHECK(s.jail(root + Strings{"cat", "/etc/system-name"}).out == "prepared\n");
  CHECK(s.jail_sh("acme-tool || python3 -V || echo none > /usr/file || echo none > file", root));
  CHECK(s.read("file") == "none\n");
  CHECK(s.jail_sh("sudo apt-get update && sudo apt-get install -y acme-tool", root + kApt));
  CHECK(s.jail(root + kApt + Strings{"acme-tool"}).out == "tool 2\n");
  CHECK(s.jail(root + Strings{"acme-tool"}).code == 127);
  CHECK_FALSE(s.exists(prepared_system() + "/usr/bin/acme-tool"));
}

TEST_CASE("--root: its sources open no private address, and no port of the host's") {
  Scene s;
  const AptLab lab(s);
  const std::string folder = prepared_system() + "/etc/apt/sources.list.d";
  as_machine_root("mkdir " + folder +
                  "; printf 'deb http://%s/ a b\\n' localhost:6379 10.1.2.3 mirror.test > " +
                  folder + "/more.list");
  const Result plan =
      s.jail(Strings{"explain", "--root", prepared_system()} + kApt + Strings{"true"});
  as_machine_root("rm -r " + folder);
  CHECK_THAT(plan.out,
             has("mirror.test") && !has("mirror.test:80") && !has(":6379") && !has("10.1.2.3"));
}

TEST_CASE("--root: the user's agent and settings arrive") {
  AgentScene s("claude");
  const AptLab lab(s);
  s.write("~/.claude/CLAUDE.md", "Always write own-marker.\n");
  as_machine_root(R"sh(mkdir -p /etc/claude-code
      echo '{"env": {"MANAGED": "by-the-company"}}' > /etc/claude-code/managed-settings.json
      printf '#!/usr/bin/env cat\nthe agent\n' > /usr/local/bin/acme-agent
      chmod +x /usr/local/bin/acme-agent)sh");
  const Strings root = {"--root", prepared_system()};
  const MockModel model = s.model("cat /etc/system-name; echo $MANAGED");
  const Result turn = s.jail(root + s.on_loopback(s.agent.host) + s.turn());
  as_machine_root("rm -r /etc/claude-code");
  CAPTURE(turn);
  CHECK_THAT(tool_output(turn), has("prepared") && has("by-the-company"));
  CHECK_THAT(model.requests(), has("own-marker"));
  const Strings profile = {"-p", s.write("~/acme.toml", "command.names = ['acme-agent']")};
  CHECK_THAT(s.jail(root + profile + Strings{"acme-agent"}).out, has("the agent"));
}

TEST_CASE("--root: what cannot be a system is refused, and a machine without apt is told of it") {
  Scene s;
  const AptLab lab(s);
  const auto error_of = [&](const std::string& root) {
    return s.jail({"--root", root, "true"}).err;
  };
  CHECK_THAT(error_of("~/missing"), has("No such file") && has("mmdebstrap"));
  CHECK_THAT(error_of(s.mkdir("~/empty")), has("holds no system"));
  CHECK_THAT(error_of(s.write("~/text.tar", "no archive\n")), has("cannot unpack"));
  CHECK_THAT(error_of(s.mkdir("rootfs")), has("a jailed command could change"));

  as_machine_root("mv /usr/bin/apt-get /usr/bin/apt-gone");
  const Result with_profile = s.jail(kApt + Strings{"true"});
  const Result without = s.jail_sh("sudo true");
  as_machine_root("mv /usr/bin/apt-gone /usr/bin/apt-get");
  CHECK_THAT(with_profile.err, has("this machine has no apt") && has("--root"));
  CHECK_THAT(without.err, has("-p apt --root"));
}

TEST_CASE("system: a layer works over folders that have mounts in them") {
  Scene s;
  const AptLab lab(s);
  const std::string root = prepared_system();
  as_machine_root("mkdir -p " + root + "/usr/lib/drivers " + root + "/etc/mounted");
  const ScopedTmpfs drivers(root + "/usr/lib/drivers", "1m");
  const ScopedTmpfs mounted(root + "/etc/mounted", "1m");
  s.write(root + "/usr/lib/drivers/one", "driver\n");
  const Strings options = kApt + Strings{"--root", root};
  for (const std::string text : {"first\n", "second\n"}) {
    s.write(root + "/etc/mounted/file", text);
    const Result result = s.jail_sh(
        "{ sudo apt-get update && sudo apt-get install -y acme-tool; } >&2\n"
        "acme-tool; cat /usr/lib/drivers/one /etc/mounted/file",
        options);
    CAPTURE(result);
    CHECK(result.out == "tool 2\ndriver\n" + text);
  }
}

}  // namespace jail::test::THIS_FILE
