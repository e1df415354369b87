#include "support/catch.h"
#include "support/scene.h"

namespace jail::test::THIS_FILE {
namespace {

/// A home whose ~/.local/bin has an agent that tells where it runs.
struct ShimLab : Scene {
  ShimLab() {
    install_agent("first");
    env["PATH"] = path("~/.local/bin:") + env["PATH"];
    env["SHELL"] = "/bin/bash";
    env["JAIL"] = kJail;
    write("~/dotfiles/bashrc", kBashrc, 0640);
    link("~/.bashrc", path("~/dotfiles/bashrc"));
  }

  /// As an updater does, it puts a link to the new version in the old one's place.
  void install_agent(const std::string& version) const {
    write("~/.local/share/goose/" + version,
          "#!/bin/sh\necho " + version +
              " ${JAIL_SESSION:+jailed} \"$1\"\n[ \"$1\" != again ] || goose inner\n",
          0755);
    prepare("mkdir -p ~/.local/bin; ln -sf ~/.local/share/goose/" + version +
            " ~/.local/bin/goose");
  }

  /// Runs `script` with an /etc of its own, which root's shims go into.
  Result shell(const std::string& script) const {
    Command line = command({"bash", "-c", script});
    line.before = with_mounts("mkdir -p " + root + "/etc/upper " + root + "/etc/work && " +
                              "mount -t overlay -o lowerdir=/etc,upperdir=" + root +
                              "/etc/upper,workdir=" + root + "/etc/work etc /etc");
    return run(line);
  }

  static constexpr const char* kBashrc = "PATH=~/.local/bin:$PATH";
};

/// Reads the start-up file that the shims of this user are in.
constexpr const char* kNewShell =
    "if [ $UID = 0 ]; then . /etc/profile.d/zz-jail-shims.sh; else . ~/.bashrc; fi; ";

}  // namespace

TEST_CASE_METHOD(ShimLab, "shims: the plain command starts in a jail, also after an update") {
  const std::string new_shell = kNewShell;
  CHECK(shell("goose 'a b'").out == "first a b\n");
  REQUIRE(shell("$JAIL shims install && $JAIL shims install"));
  CHECK(shell(new_shell + "goose 'a b'").out == "first jailed a b\n");
  install_agent("second");
  CHECK(shell(new_shell + "goose again; $JAIL goose typed").out ==
        "second jailed again\nsecond jailed inner\nsecond jailed typed\n");
  // A link to a shim, from a folder of another name, does not make it start itself.
  CHECK(shell(new_shell + "mkdir ~/bin; ln -s $(command -v goose) ~/bin; PATH=~/bin:$PATH "
                          "timeout 60 goose linked")
            .out == "second jailed linked\n");

  REQUIRE(shell("$JAIL shims remove"));
  CHECK(shell(new_shell + "goose x").out == "second x\n");
  CHECK(prepare("test -L ~/.bashrc && stat -Lc %a ~/.bashrc") == "640\n");
  CHECK_THAT(read("~/.bashrc"), has(kBashrc) && !has("jail"));
  CHECK(!exists("~/.profile"));
}

TEST_CASE_METHOD(ShimLab, "shims: doctor says when PATH passes one by") {
  CHECK_THAT(shell("$JAIL doctor").out, !has("shim"));
  REQUIRE(shell("$JAIL shims install goose"));
  CHECK_THAT(shell("$JAIL doctor").out,
             has("not first on PATH, which leads to ~/.local/bin/goose"));
  CHECK_THAT(shell(std::string(kNewShell) + "$JAIL doctor").out,
             has("shim for goose") && !has("not first on PATH"));
  CHECK_THAT(shell("$JAIL shims install ../x").err, has("cannot have a shim"));
}

}  // namespace jail::test::THIS_FILE
