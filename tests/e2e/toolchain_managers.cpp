#include "support/catch.h"
#include "support/toolchain_lab.h"
#include "sys/format.h"

// The real managers, set up in the scratch home as a user would have them.
namespace jail::test::THIS_FILE {
namespace {

/// Leaves the manager in ~/.local/bin and takes the tests' own tools off PATH.
void install(Scene& s, const std::string& name) {
  s.link("~/.local/bin/" + name, conda_tool(name));
  s.env["PATH"] = s.path("~/.local/bin") + ":/usr/bin:/bin";
}

void adopt_environment(Scene& s, const std::string& script) {
  for (const auto& line : sys::split(s.prepare(script + "\nenv"), '\n')) {
    s.env[line.substr(0, line.find('='))] = line.substr(line.find('=') + 1);
  }
}

}  // namespace

TEST_CASE("mise's shims choose the global and the project's version") {
  Scene s;
  install(s, "mise");
  s.env["MISE_OFFLINE"] = "1";
  for (const std::string version : {"20.0.0", "22.0.0"}) {
    s.write("~/.local/share/mise/installs/node/" + version + "/bin/node",
            "#!/bin/sh\necho " + version + " $TOKEN", 0755);
  }
  s.write("~/.config/mise/config.toml", "[tools]\nnode = '20.0.0'\n[env]\nTOKEN = 'SECRET'\n");
  s.prepare("mise reshim");
  put_on_path(s, "~/.local/share/mise/shims");
  CHECK(s.host_sh("node").out == "20.0.0 SECRET\n");
  CHECK(s.jail_sh("node").out == "20.0.0\n");
  CHECK(s.jail({"node"}).out == "20.0.0\n");
  const std::string settings =
      s.write("mise.toml", "[tools]\nnode = '22.0.0'\n[env]\nTOKEN = 'none'\n");
  const Result result = s.jail_sh("node");
  CHECK(result.out == "22.0.0 none\n");
  CHECK(result.err.empty());
  s.write(settings, "[tools]\nnode = '22.0.0'\n[env]\nTOKEN = 'hunter2hunter2'\n");
  CHECK_THAT(s.jail_sh("node").out, has("22.0.0") && !has("hunter2"));
}

TEST_CASE("fnm's link for the shell works, and `fnm use` changes only the jail's") {
  Scene s;
  install(s, "fnm");
  for (const std::string version : {"v20.0.0", "v22.0.0"}) {
    s.write("~/.local/share/fnm/node-versions/" + version + "/installation/bin/node",
            "#!/bin/sh\necho " + version, 0755);
  }
  adopt_environment(s, "fnm default 20; eval \"$(fnm env --shell bash)\"");
  CHECK(s.jail_sh("node; fnm use 22 >&2; node").out == "v20.0.0\nv22.0.0\n");
  CHECK(s.host_sh("node").out == "v20.0.0\n");
  CHECK(s.jail_sh("node").out == "v20.0.0\n");
}

TEST_CASE("uv's tools run, and uv installs from its configured index into a private cache") {
  Scene s;
  install(s, "uv");
  const Mirror mirror(s);
  s.write("~/.config/uv/uv.toml", sys::format("[[index]]\nurl = '{}/simple'\ndefault = true\n",
                                              mirror.url_with_password()));
  s.prepare("uv tool install --no-cache greet");
  CHECK_THAT(mirror.take_requests(), has("Basic"));
  CHECK(s.jail_sh("greet").out == "hello from pip\n");

  CHECK(s.jail_sh("uv venv && uv pip install greet && .venv/bin/greet", {"-p", "python"}).out ==
        "hello from pip\n");
  CHECK_THAT(mirror.take_requests(), has(".whl anonymous") && !has("Basic"));
  CHECK(s.jail_sh("uv tool run --offline --isolated greet").out == "hello from pip\n");
  CHECK(!s.exists("~/.cache/uv"));
}

TEST_CASE("pnpm's global programs run, and its store is private and outside the project") {
  Scene s;
  conda_tool("pnpm");
  const Mirror mirror(s);
  s.write("~/.npmrc", sys::format("registry={}/npm/\nupdate-notifier=false\n", mirror.url()));
  s.env["PNPM_HOME"] = s.path("~/.local/share/pnpm");
  put_on_path(s, "~/.local/share/pnpm");
  s.write("~/tool/package.json", R"({"name": "tool", "version": "1.0.0", "bin": "cli.js"})");
  s.write("~/tool/cli.js", "#!/usr/bin/env node\nconsole.log('ran')", 0755);
  s.prepare("cd ~/tool && pnpm pack && pnpm add --global ~/tool/tool-1.0.0.tgz");
  CHECK(s.jail_sh("tool").out == "ran\n");

  s.write("package.json", "{}");
  CHECK(s.jail_sh("pnpm add greet >&2 && node -r greet -e 0", {"-p", "node"}).out ==
        "hello from npm\n");
  CHECK(!s.exists(".pnpm-store"));
  CHECK(!s.host_sh("grep -r 'hello from npm' $PNPM_HOME/store"));
  CHECK(s.jail_sh("grep -r 'hello from npm' $PNPM_HOME/store"));
}

TEST_CASE("Yarn installs from the registry that it names itself") {
  const Scene s;
  conda_tool("yarn");
  const Mirror mirror(s);
  s.write("~/.yarnrc", sys::format("registry \"{}/npm/\"\n", mirror.url_with_password()));
  s.write("package.json", "{}");
  CHECK(s.jail_sh("yarn add greet >&2 && node -r greet -e 0", {"-p", "node"}).out ==
        "hello from npm\n");
  CHECK_THAT(mirror.take_requests(), has(".tgz anonymous") && !has("Basic"));
}

TEST_CASE("pipx's programs run") {
  Scene s;
  s.env["PATH"] = s.path("~/.local/bin") + ":/usr/bin:/bin";
  const Mirror mirror(s);
  s.env["PIP_TRUSTED_HOST"] = "mirror.corp.test";
  s.env["PIP_FIND_LINKS"] = "/usr/share/python-wheels";  // For the pip that pipx installs first.
  s.prepare(sys::format("pipx install --index-url {}/simple greet", mirror.url()));
  CHECK(s.jail_sh("greet").out == "hello from pip\n");
  check_hidden(s, s.write("~/.local/pipx/logs/install.log", "SECRET"));
}

TEST_CASE("a Nix profile's programs run, through its chain of links") {
  Scene s;
  // The real Nix, on a store of the test's own.
  for (const std::string name : {"STORE", "STATE", "LOG", "CONF"}) {
    s.env["NIX_" + name + "_DIR"] = s.root + "/nix/" + sys::lower(name);
  }
  s.write(s.root + "/nix/conf/nix.conf", "sandbox = false\nbuild-users-group =\nsubstituters =\n");
  install_echo(s, "~/tool-1.0/bin/tool");
  s.prepare("nix-env --install $(nix-store --add ~/tool-1.0)");
  put_on_path(s, "~/.nix-profile/bin");
  CHECK(s.jail_sh("tool ran").out == "ran\n");
  check_hidden(s, s.write("~/.config/nix/nix.conf", "access-tokens = SECRET"));
}

}  // namespace jail::test::THIS_FILE
