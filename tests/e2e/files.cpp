#include <fcntl.h>

#include "support/catch.h"
#include "support/gvisor.h"
#include "support/scene.h"
#include "sys/files.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {

TEST_CASE("the project is writable at its own path, and nothing else of the user's shows") {
  const Scene s;
  const Strings secrets = {
      s.write("~/.ssh/id_ed25519", "marker"), s.write("~/src/other/key", "marker"),
      s.write(s.root + "/elsewhere", "marker"), s.write("/tmp/host-file", "marker")};
  for (const auto& secret : secrets) {
    CHECK(s.host({"cat", secret}).out == "marker");
    CHECK_THAT(s.jail({"cat", secret}).err, has("No such file"));
  }
  const Result result = s.jail_sh("pwd; mkdir a b; echo work > a/f; mv a/f b/f; ln b/f a/g");
  CHECK(result.out == s.project + "\n");
  if (!at_gvisor()) CHECK(result.err.empty());  // There it sums up the draft.
  CHECK(s.read("a/g") == "work\n");
  s.prepare("rm /tmp/host-file");
}

TEST_CASE("the system and the root are read-only, and /tmp is private") {
  const Scene s;
  for (const char* folder : {"/", "/usr", "/etc", "/dev", "/var"}) {
    if (at_gvisor() && std::string_view(folder) == "/dev") continue;  // It is gVisor's own.
    if (running_as_root()) CHECK(s.host({"test", "-w", folder}));
    CHECK_THAT(s.jail({"mkdir", sys::format("{}/planted", folder)}).err, has("Read-only"));
  }
  CHECK(s.jail_sh("touch /tmp/own /var/tmp/own /dev/shm/own /run/own"));
  CHECK_FALSE(s.exists("/tmp/own"));
  CHECK(s.jail_sh("ls -A /tmp").out.empty());
}

TEST_CASE("files that only root can read are hidden from a command that root starts") {
  const Scene s;
  {
    const AsRoot root;
    s.write("/etc/acme/deep/tls.key", "marker", 0600);
    s.write("/etc/acme/public", "public");
  }
  if (running_as_root()) CHECK(s.host_sh("cat /etc/shadow /etc/acme/deep/tls.key"));
  CHECK(s.jail_sh("cat /etc/shadow /etc/acme/deep/tls.key /etc/acme/public").out == "public");
  CHECK_FALSE(s.jail_sh("chmod 644 /etc/acme/deep/tls.key"));
}

TEST_CASE("the project is the work tree around the current directory, or the one named") {
  const Scene s;
  s.prepare("git init -q . && mkdir sub && echo top > top");
  Command command = s.jailed({"sh", "-c", "pwd; cat ../top"});
  command.directory = s.path("sub");
  CHECK(run(command).out == s.path("sub") + "\ntop\n");
  CHECK(s.jail_sh("pwd; cat ../top", {"-C", "sub"}).out == s.path("sub") + "\n");
}

TEST_CASE("the home, and what is above it, is never the project") {
  Scene s;
  s.write("~/secret", "marker");
  s.prepare("git init -q ~");
  CHECK(s.jail_sh("cat ~/secret; pwd").out == s.project + "\n");
  for (const std::string& folder : Strings{s.home, s.root, "/", "/tmp"}) {
    s.project = folder;
    const Result result = s.jail_sh("cat ~/secret; pwd");
    CHECK(result.out == s.home + "\n");
    CHECK_THAT(result.err, has("starts in its private home"));
  }
}

TEST_CASE("--read, --write and --read-only grant what they say") {
  const Scene s;
  s.write("~/notes/a", "a");
  s.write("~/one-file", "b");
  s.mkdir("~/shared");
  s.mkdir("out");
  const Strings options = {"--read",         "~/notes", "--read",
                           "../../one-file", "--write", s.path("~/shared"),
                           "--read-only",    "--write", "out"};
  const std::string script =
      "cat ~/notes/a ~/one-file; for f in ~/notes/new ~/one-file ~/shared/new new out/new; do echo "
      "x 2>/dev/null >> $f && echo \" ${f#$HOME}\"; done";
  CHECK(s.jail_sh(script, options).out == "ab /shared/new\n out/new\n");
  CHECK(s.read("~/shared/new") == "x\n");
  CHECK(sys::split(s.host_sh(script).out, '\n').size() == 5);
}

TEST_CASE("a mount beneath a read-only grant is read-only too") {
  const Scene s;
  const std::string inner = s.mkdir("~/notes/disk");
  Command outside = s.command({"touch", inner + "/f"});
  Command inside = s.jailed({"--read", "~/notes", "touch", inner + "/f"});
  outside.before = inside.before = with_mounts("mount -t tmpfs tmpfs " + inner);
  CHECK(run(outside));
  CHECK_THAT(run(inside).err, has("Read-only"));
}

TEST_CASE("hide beats read and write, and only unhide lifts it") {
  const Scene s;
  for (const char* file :
       {"~/g/open", "~/g/key", "~/g/dir/key", "a/b/c/d/e/f/x.sqlite", "secrets/a", "secrets/b"}) {
    s.write(file, std::string(file) + " ");
  }
  const std::string all =
      "cat ~/g/open ~/g/key ~/g/dir/key a/b/c/d/e/f/x.sqlite secrets/a secrets/b";
  const Strings hide = {"--hide",  "~/g/k*",   "--hide", s.path("~/g/dir"),
                        "--hide",  "*.sqlite", "--hide", "secrets/",
                        "--write", "~/g",      "--read", "~/g/dir/key"};
  CHECK(sys::split(s.jail_sh(all, {"--write", "~/g"}).out, ' ').size() == 6);
  CHECK(s.jail_sh(all, hide).out == "~/g/open ");
  CHECK(s.jail_sh(all, hide + Strings{"--unhide", "secrets/b", "--unhide", "~/g/key"}).out ==
        "~/g/open ~/g/key secrets/b ");
  // Moving a folder above it would take the file out of the pattern's reach in the next run.
  CHECK(s.jail(hide + Strings{kProbe, "rename", "a/b"}).out == "EBUSY\n");
  s.write("a/b/plain", "");
  CHECK(s.jail(hide + Strings{kProbe, "move-here", "a/b/plain"}).out == "ok\n");
}

TEST_CASE("HOME, the project and a granted dotfile may be links") {
  Scene s;
  s.link(s.root + "/hop", "home");
  s.env["HOME"] = s.link(s.root + "/user", s.root + "/hop");
  s.write("~/dotfiles/vimrc", "set nu ");
  s.write("~/dotfiles/secret", "marker");
  s.link("~/.vimrc", "dotfiles/vimrc");
  s.link("~/.dangling", "nowhere");
  s.link("~/work", "src");
  s.project = s.env["PWD"] = s.root + "/user/work/app";
  const auto profile =
      s.write(s.root + "/p.toml",
              "filesystem.read = ['~/.vimrc']\nfilesystem.read_if_present = ['~/.dangling']");
  const Result result =
      s.jail_sh("cat ~/.vimrc ~/dotfiles/secret; echo x > ~/.vimrc; rm ~/.vimrc; touch made; pwd",
                {"-p", profile});
  CHECK(result.out == "set nu " + s.project + "\n");
  CHECK(s.read("~/.vimrc") == "set nu ");
  CHECK(s.exists("made"));
  CHECK(s.jail({"-p", profile, "cat", s.env["HOME"] + "/.vimrc"}).out == "set nu ");
}

TEST_CASE("resolv.conf may be a link that leads nowhere") {
  const Scene s;
  Command command = s.jailed({"--allow", "example.test", "getent", "ahostsv4", "example.test"});
  command.before =
      with_mounts(sys::format("cd {0}; mkdir u; mount -t tmpfs tmpfs u; mkdir u/u u/w; mount -t "
                              "overlay -o lowerdir=/etc,upperdir=u/u,workdir=u/w overlay /etc;"
                              "ln -sf ../run/systemd/resolve/stub-resolv.conf /etc/resolv.conf",
                              s.root));
  CHECK_THAT(run(command).out, has("198.18."));
}

TEST_CASE("a link that a command could have left in the project grants nothing") {
  const Scene s;
  s.write("~/.ssh/key", "marker");
  REQUIRE(s.jail_sh("ln -s ~/.ssh data"));
  CHECK(s.host_sh("cat data/key").out == "marker");
  CHECK(s.jail_sh("cat data/key").out.empty());
  const Result named = s.jail_sh("cat data/key", {"--read", "data"});
  CHECK(named.code == 125);
  CHECK_THAT(named.err, has("is a link"));
  CHECK(s.jail_sh("cat data/key",
                  {"-p", s.write("~/p.toml", "filesystem.read_if_present = ['data']")})
            .out.empty());
}

TEST_CASE("a project on a noexec, nosuid mount starts, and stays so") {
  const Scene s;
  s.write("tool", "#!/bin/sh\necho ran", 0755);
  Command command = s.jailed({"sh", "-c", "./tool; touch made && echo started"});
  command.before = with_mounts(sys::format(
      "mount --bind {0} {0}; mount -o remount,bind,noexec,nosuid,nodev {0}", s.project));
  CHECK(run(command).out == "started\n");
}

TEST_CASE("a dead mount elsewhere does not hold the start up") {
  const Scene s;
  // A FUSE mount whose server has gone: every access fails, as with a dead automount.
  // With the new mount API, util-linux 2.41 reports an error after it has made such a mount.
  const std::string dead = s.mkdir("~/network-drive");
  const auto mount =
      with_mounts(sys::format("exec 9<>/dev/fuse; LIBMOUNT_FORCE_MOUNT2=always mount -i -t fuse -o "
                              "fd=9,rootmode=40000,user_id={0},group_id={0} dead {1}",
                              ::getuid(), dead));
  Command outside = s.command({"ls", dead});
  Command inside = s.jailed({"true"});
  outside.before = inside.before = mount;
  CHECK_THAT(run(outside).err, has("not connected"));
  CHECK(run(inside));
}

TEST_CASE("root can work in a checkout that another user owns") {
  const Scene s;
  s.prepare("git init -q . && echo old > file");
  const auto as_root = [&](Command command) {
    command.before = [] { std::ignore = ::setresuid(0, 0, 0), std::ignore = ::setresgid(0, 0, 0); };
    return run(command);
  };
  REQUIRE(as_root(s.command({"chown", "-R", sys::format("{0}:{0}", kOtherUser), "."})));
  s.write("~/.acme", "seeded\n", 0600);
  const std::string script = R"(id -u; echo new >> file; mkdir made; git add -A
      echo x >> ~/.acme; cat ~/.acme > /dev/stdout)";
  const Result result = as_root(
      s.jailed({"-p", s.write("~/p.toml", "home.seed = ['~/.acme']"), "sh", "-ec", script}));
  CHECK(result);
  CHECK(result.out == "0\nseeded\nx\n");
  CHECK(s.read("file") == "old\nnew\n");
  CHECK(as_root(s.command({"find", ".", "!", "-uid", std::to_string(kOtherUser)})).out.empty());
}

TEST_CASE("jail's binary and a profile in use cannot be changed from the project") {
  const Scene s;
  s.prepare(
      sys::format("mkdir -p tools/bin ci; cp {} tools/bin/jail; echo '# kept' > ci/real.toml; ln "
                  "-s real.toml ci/p.toml",
                  kJail));
  const std::string script =
      "echo x >> ci/real.toml && echo wrote; rm ci/p.toml && echo unlinked; mv ci ci2 && echo "
      "moved;"
      "rm tools/bin/jail && echo removed; mv tools t && echo moved-tools; touch ci/other && echo "
      "other";
  CHECK(s.host({"tools/bin/jail", "-p", "ci/p.toml", "sh", "-c", script}).out == "other\n");
  CHECK_THAT(s.host_sh(script).out, has("wrote\nunlinked\nmoved\nremoved\nmoved-tools\n"));
}

TEST_CASE("jail's configuration and state stay out of reach under a wide grant") {
  const Scene s;
  REQUIRE(s.jail_sh("echo other-home > ~/file"));
  const std::string script =
      "cat ~/.local/state/jail/projects/*/homes/*/home/file; mkdir -p ~/.config/jail;"
      "touch ~/.config/jail/config.toml && echo planted; mv ~/.config ~/c && echo moved; touch "
      "~/ok && echo ok";
  CHECK(s.jail_sh(script, {"--write", "~"}).out == "ok\n");
  CHECK(s.host_sh(script).out == "other-home\nplanted\nmoved\nok\n");
}

TEST_CASE("a folder made beside the project fails, or is named at exit") {
  Scene s;
  const Result nested = s.jail({"mkdir", "../beside"});
  CHECK_THAT(nested.err, has("Read-only"));
  CHECK(s.host({"mkdir", "../beside"}));

  s.project = s.mkdir("~/direct");
  const Result in_home = s.jail_sh("mkdir ../beside ../.cache");
  CHECK_THAT(in_home.err, has("~/beside") && has("kept in") && !has(".cache"));
  CHECK(s.jail({"true"}).err.empty());

  s.project = s.mkdir("/tmp/direct");
  CHECK_THAT(s.jail_sh("mkdir ../beside; mktemp -d").err,
             has("/tmp/beside") && has("gone") && !has("tmp."));
  s.prepare("rmdir /tmp/direct");
}

}  // namespace jail::test::THIS_FILE
