#include "support/catch.h"
#include "support/toolchain_lab.h"
#include "sys/path.h"

namespace jail::test::THIS_FILE {
namespace {

/// A manager's documented layout. A script on PATH reads `needs`, then starts a real program.
struct Layout {
  std::string root;
  std::string variable;  ///< Moves the root, or "".
  std::string shim;
  std::string program;
  Strings needs;
  Strings secrets;
};

std::vector<Layout> layouts() {
  // clang-format off
  return {
    {".nvm", "NVM_DIR", "versions/node/v22.0.0/bin/tool", "versions/node/v20.0.0/bin/node",
     {"nvm.sh", "alias/default"}, {"versions/node/v22.0.0/etc/npmrc", ".cache/file"}},
    {".local/share/fnm", "FNM_DIR", "node-versions/v22.0.0/installation/bin/tool", "fnm",
     {"aliases/default"}, {"node-versions/v22.0.0/installation/etc/npmrc"}},
    {".volta", "VOLTA_HOME", "bin/tool", "tools/image/node/22.0.0/bin/node",
     {"layout.v4", "tools/user/platform.json"}, {"log/error.log", "hooks.json"}},
    {".local/share/pnpm", "PNPM_HOME", "tool", "global/5/node_modules/tool/cli", {}, {"store/v10/file"}},
    {".local/share/mise", "MISE_DATA_DIR", "shims/tool", "installs/node/22.0.0/bin/node",
     {"plugins/node/bin/exec-env"}, {"installs/node/22.0.0/etc/npmrc", "downloads/file"}},
    {".asdf", "ASDF_DATA_DIR", "shims/tool", "installs/nodejs/22.0.0/bin/node",
     {"plugins/nodejs/bin/list-bin-paths"}, {"installs/nodejs/22.0.0/etc/npmrc"}},
    {".pyenv", "PYENV_ROOT", "shims/tool", "versions/3.12.0/bin/python",
     {"version", "libexec/pyenv"}, {"cache/file"}},
    {".sdkman", "SDKMAN_DIR", "candidates/java/21/bin/tool", "candidates/maven/3.9/bin/mvn", {}, {"var/history"}},
    {"miniforge3", "", "condabin/tool", "envs/web/bin/python",
     {"conda-meta/history", "etc/profile.d/conda.sh"}, {".condarc", "pkgs/urls.txt"}},
    {"sdk/go1.22", "", "bin/tool", "pkg/tool/linux_amd64/compile", {"src/fmt/print.go", "VERSION"}, {"../notes"}},
    {".jdks/21", "", "bin/tool", "lib/jspawnhelper", {"lib/jvm.cfg", "conf/net.properties"}, {"../notes"}},
    {".linuxbrew", "", "bin/tool", "Cellar/jq/1.7/bin/jq",
     {"opt/jq/file", "lib/ld.so"}, {"var/postgres/table", "etc/homebrew/brew.env"}},
    {"envs/web", "", "bin/tool", "lib/helper", {"pyvenv.cfg"}, {"pip.conf", "../other/key"}},
    {"opt/acme", "", "bin/tool", "libexec/helper", {"share/acme/data"}, {"etc/key", "src/main.c"}},
    {"go", "", "bin/tool", "bin/gopls", {}, {"src/private/main.go", "pkg/mod/private/go.mod"}},
  };
  // clang-format on
}

void check_layout(const Layout& layout, bool moved) {
  CAPTURE(layout.root, moved);
  Scene s;
  const std::string root = moved ? s.root + "/else where[1]" : s.home + "/" + layout.root;
  if (moved) s.env[layout.variable] = root;
  const auto in_root = [&](const std::string& name) { return sys::join_path(root, name); };
  const std::string program = sys::shell_quote(install_echo(s, in_root(layout.program)));
  std::string shim = "#!/bin/sh -e\n";
  for (const auto& name : layout.needs) {
    shim += "cat " + sys::shell_quote(s.write(in_root(name), "")) + "\n";
  }
  put_on_path(s, sys::parent_of(s.write(in_root(layout.shim), shim + program + " ran", 0755)));

  const Result result = s.jail_sh("tool && touch " + program);
  CHECK(result.out == "ran\n");
  CHECK_THAT(result.err, has("Read-only file system"));
  CHECK(s.host_sh("tool && touch " + program));
  if (!layout.variable.empty()) CHECK(s.jail({"printenv", layout.variable}).out == root + "\n");
  for (const auto& name : layout.secrets) {
    check_hidden(s, s.write(sys::normalize(in_root(name)), "SECRET"));
  }
}

}  // namespace

TEST_CASE("each manager's layout runs read-only, without its credentials") {
  for (const auto& layout : layouts()) {
    check_layout(layout, false);
    if (!layout.variable.empty()) check_layout(layout, true);
  }
}

TEST_CASE("rustup's toolchains are shown; Cargo's registry is private and persists") {
  Scene s;
  const std::string cargo = GENERATE("~/.cargo", "~/moved");
  if (cargo == "~/moved") s.env["CARGO_HOME"] = s.path(cargo);
  install_echo(s, "~/.rustup/toolchains/stable/bin/cargo");
  s.write("~/.rustup/settings.toml", "stable");
  s.write(cargo + "/bin/rustup",
          "#!/bin/sh\nexec ~/.rustup/toolchains/$(cat ~/.rustup/settings.toml)/bin/${0##*/} ran",
          0755);
  s.link(cargo + "/bin/cargo", "rustup");
  put_on_path(s, cargo + "/bin");
  for (const char* name : {"credentials.toml", "config.toml", "registry/cache/private.crate"}) {
    check_hidden(s, s.write(sys::join_path(cargo, name), "SECRET"));
  }
  CHECK(
      s.jail_sh("cargo && mkdir -p ~/.cargo && echo kept > ${CARGO_HOME:-~/.cargo}/.package-cache")
          .out == "ran\n");
  CHECK(s.jail_sh("cat ~/.cargo/.package-cache").out == "kept\n");
  CHECK(!s.exists(cargo + "/.package-cache"));
  check_hidden(s, cargo + "/credentials.toml", {"--read", s.path(cargo)});
}

TEST_CASE("conda's settings read as empty, as it stops at a file that it cannot read") {
  Scene s;
  s.mkdir("~/conda/conda-meta");
  s.write("~/conda/.condarc", "SECRET");
  put_on_path(s, s.mkdir("~/conda/condabin"));
  CHECK(s.jail_sh("cat ~/conda/.condarc && echo changed > ~/conda/.condarc && echo ran").out ==
        "ran\n");
  CHECK(s.read("~/conda/.condarc") == "SECRET");
}

TEST_CASE("a manager that PATH does not lead to stays hidden") {
  Scene s;
  s.write("~/.nvm/versions/node/v22.0.0/file", "SECRET");
  s.write("~/.local/share/uv/python/cpython-3.12/file", "SECRET");
  s.env["PATH"] = "/usr/bin:/bin";
  check_hidden(s, "~/.nvm/versions/node/v22.0.0/file");
  check_hidden(s, "~/.local/share/uv/python/cpython-3.12/file");
}

TEST_CASE("links in ~/.local/bin bring their programs, and nothing else of ~/.local") {
  Scene s;
  s.link("~/.local/bin/tool", install_echo(s, "~/.local/share/tool/versions/2"));
  s.link("~/.local/bin/notes", s.write("~/notes", "SECRET"));
  s.link("~/.local/bin/folder", s.mkdir("~/.ssh"));
  s.link("~/.local/bin/dangling", "../missing");
  s.link("~/.local/bin/loop", "./loop");
  put_on_path(s, "~/.local/bin");
  CHECK(s.jail_sh("tool ran").out == "ran\n");
  check_hidden(s, "~/.local/bin/notes");
  for (const char* name :
       {"~/.ssh/key", "~/.local/share/tool/login", "~/.local/share/keyrings/login",
        "~/.local/share/uv/credentials/credentials.toml"}) {
    check_hidden(s, s.write(name, "SECRET"));
  }
}

TEST_CASE("a shared folder on PATH grants nothing") {
  Scene s;
  const std::string folder = GENERATE("~/.", "~/..", "~/src", "~/.local/share", "~/.config");
  install_echo(s, folder + "/tool");
  put_on_path(s, folder);
  check_hidden(s, s.write(folder + "/neighbour/key", "SECRET"));
}

TEST_CASE("a manager's variable that names the home grants nothing") {
  Scene s;
  s.env["PNPM_HOME"] = s.env["NIX_STORE_DIR"] = s.home;
  install_echo(s, "~/bin/tool");
  put_on_path(s, "~/bin");
  check_hidden(s, s.write("~/Documents/key", "SECRET"));
  CHECK(s.jail_sh("tool ran").out == "ran\n");
}

TEST_CASE("what a jailed command plants on PATH grants nothing in the next run") {
  Scene s;
  install_echo(s, "~/private/bin/tool");
  s.write("~/private/bin/key", "SECRET");
  s.write("~/private/versions/key", "SECRET");
  s.env["PATH"] = ".::../../private/bin:" + s.env["PATH"];
  s.env["NVM_DIR"] = s.path("nvm");
  for (const char* folder : {"linked", ".venv/bin", "nvm/bin"}) put_on_path(s, folder);
  REQUIRE(s.jail_sh(R"(ln -s ~/private/bin linked && mkdir -p .venv/bin nvm/bin &&
    touch .venv/pyvenv.cfg && ln -s ~/private/bin/tool .venv/bin/python &&
    ln -s ~/private/bin .venv/lib && ln -s ~/private/versions nvm/versions)"));
  check_hidden(s, "~/private/bin/key");
  check_hidden(s, "~/private/versions/key");
  CHECK(s.host_sh("python ran").out == "ran\n");
  CHECK(!s.jail_sh("test -e ~/private/bin/tool"));
}

TEST_CASE("links in another project that is on PATH lead to no secret") {
  Scene s;
  install_echo(s, "~/other/bin/tool");
  s.link("~/other/lib", s.mkdir("~/.ssh"));
  s.link("~/other/scripts", s.path("~/.ssh"));
  s.mkdir("~/other/Cellar");
  put_on_path(s, "~/other/bin");
  put_on_path(s, "~/other/scripts");
  check_hidden(s, s.write("~/.ssh/key", "SECRET"));
}

TEST_CASE("a profile can describe a layout, or have a PATH entry ignored") {
  Scene s;
  install_echo(s, "~/.acme/bin/tool");
  s.write("~/.acme/data/file", "data\n");
  s.env["ACME_VERSION"] = "2";
  put_on_path(s, "~/.acme/bin");
  const auto layout = s.write("~/acme.toml", R"([[toolchains.layout]]
    home = "~/.acme"
    show = ["data"]
    pass = ["ACME_*"])");
  const std::string script = "tool ran; cat ~/.acme/data/file; printenv ACME_VERSION";
  CHECK(s.jail_sh(script).out == "ran\n");
  CHECK(s.jail_sh(script, {"-p", layout}).out == "ran\ndata\n2\n");
  CHECK_THAT(s.jail({"explain", "-p", layout}).out, has("acme.toml:1") && has("$PATH"));
  s.write("~/.config/jail/config.toml", "toolchains.ignore = ['~/.acme']");
  CHECK(s.jail_sh(script, {"-p", layout}).out.empty());
}

TEST_CASE("an untrusted project cannot lift what a layout hides") {
  Scene s;
  install_echo(s, "~/node/bin/tool");
  s.mkdir("~/node/include/node");
  s.write("~/node/etc/npmrc", "SECRET");
  put_on_path(s, "~/node/bin");
  s.write(".jail.toml", "toolchains.ignore = ['~/node']");
  check_hidden(s, "~/node/etc/npmrc", {"--read", "~/node"});
}

TEST_CASE("a wrong toolchain key stops the run with its place and a fix") {
  const Scene s;
  const std::pair<const char*, const char*> mistakes[] = {
      {"filesystem.devices = ['usb']", "the only kind is \"gpu\""},
      {"toolchains.layout = [{show = ['.']}]", "give it a home"},
      {"toolchains.layout = [{home = 'tools'}]", "is a relative path"},
      {"toolchains.layout = [{home = '~/a', show = ['../.ssh']}]", "not a path within"},
      {"toolchains.layout = [{home = '~/a', shwo = []}]", "did you mean show?"},
      {"toolchains.config = [{path = '~/a', format = 'json'}]", "write one of: ini"},
  };
  for (const auto& [line, message] : mistakes) {
    const Result result = s.jail({"-p", s.write("~/p.toml", line), "echo", "ran"});
    CHECK(result.code == 125);
    CHECK(result.out.empty());
    CHECK_THAT(result.err, has("p.toml:1:") && has(message));
  }
}

}  // namespace jail::test::THIS_FILE
