#include <csignal>

#include "support/catch.h"
#include "support/gvisor.h"
#include "support/pty.h"
#include "support/repo_scene.h"

namespace jail::test::THIS_FILE {
namespace {

const Strings kNamed = {"--draft", "--name", "try"};

/// No overlay can be mounted over a folder that has a mount in it.
Result in_a_copy(const Scene& s, const std::string& script, const Strings& options = {}) {
  Command command = s.jailed(kNamed + options + Strings{"sh", "-c", script});
  command.before = with_mounts("mount --bind " + s.mkdir("sub") + " " + s.path("sub"));
  return run(command);
}

}  // namespace

TEST_CASE("the host's project does not change until a draft is applied, with its commits") {
  RepoScene s;
  const std::string kind = GENERATE("overlay", "copy", "work tree");
  CAPTURE(kind);
  s.prepare("mkdir -p src/lib sub; echo a > src/lib/a; git add -A; git commit -qm src");
  if (kind == "work tree") {
    s.prepare("git worktree add -q ../side");
    s.project = s.path("~/src/side");
  }
  const std::string everything = "cd ~/src; find . -printf '%p %T@ %C@\\n' | sort";
  const std::string before = s.prepare(everything);
  const std::string script =
      // Under gVisor an old folder cannot be renamed, so mv copies it.
      std::string(at_gvisor() ? "set -e; mv src code; git add -A" : "set -e; git mv src code") +
      R"(; git commit -qm moved; git gc -q; echo new > new
      git remote add up https://example.test/a.git; stat -f -c %T .)";
  const Result run = kind == "copy" ? in_a_copy(s, script) : s.jail_sh(script, kNamed);
  CHECK(run);
  if (!at_gvisor()) CHECK((run.out == "overlayfs\n") == (kind != "copy"));
  CHECK_THAT(run.err, has("in the draft try: 2 files added, 1 deleted, and git's records"));
  CHECK(s.prepare(everything) == before);

  CHECK(s.jail_sh("cat new code/lib/a", kNamed).out == "new\na\n");
  CHECK_THAT(s.jail({"changes", "try", "--patch"}).out, has("+++ b/code/lib/a\n") && has("+new\n"));
  CHECK(s.jail({"apply", "try", "--yes"}));
  CHECK(s.prepare("git log -1 --format=%s; git status -s; git remote") == "moved\n?? new\nup\n");
  CHECK(s.host_sh("git fsck --strict"));
  CHECK(s.jail({"apply", "try", "--yes"}).out == "There is nothing to apply.\n");
}

TEST_CASE("a draft is applied and discarded by path") {
  const RepoScene s;
  s.jail_sh("mkdir -p d/e; echo a > d/e/a; echo b > d/b; echo c > c; rm file", kNamed);
  CHECK(s.jail({"apply", "--yes", "--", "d/e/a"}));
  CHECK(s.prepare("find * -type f") == "d/e/a\nfile\n");
  CHECK(s.jail({"discard", "--yes", "--", "file", "c"}));
  CHECK(s.jail_sh("echo again >> d/e/a; ls", kNamed).out == "d\nfile\n");
  CHECK(s.jail({"apply", "--yes", "--", "d/e"}));
  CHECK(s.read("d/e/a") == "a\nagain\n");
  CHECK(s.jail({"discard", "--yes"}));
  CHECK(s.jail_sh("ls d", kNamed).out == "e\n");
}

TEST_CASE("a draft keeps the rest of a deletion, and what an undo took back") {
  const RepoScene s;
  s.prepare("mkdir old; touch old/keep old/gone");
  s.jail_sh(
      "rm -r old; echo two > file; mkdir -p node_modules/p/.vscode; touch node_modules/p/.vscode/a",
      kNamed);
  CHECK(s.jail({"discard", "--yes", "--", "old/keep"}));
  CHECK(s.jail({"apply", "--yes", "--", "file"}));
  CHECK(s.jail({"undo", "--yes"}));
  CHECK_THAT(s.jail({"apply", "--yes"}).err, has("still in the draft: node_modules/p/.vscode/a\n"));
  CHECK(s.jail({"apply", "--yes", "--", "node_modules/p/.vscode"}).err.empty());
  CHECK(s.prepare("cat file; find * -type f | sort") ==
        "two\nfile\nnode_modules/p/.vscode/a\nold/keep\n");
}

TEST_CASE(
    "apply changes nothing if the host has a rival edit, from the run or after, unless forced") {
  const RepoScene s;
  s.prepare("for f in during after deleted other; do echo old > $f; done");
  PausedJail run(
      s, "for f in during after added other; do echo draft > $f; done; rm deleted; git add other",
      "true", {"--draft"});
  s.prepare("echo host > during; touch file; git status");
  run.go_on();
  s.prepare("for f in after added deleted; do echo host > $f; done");
  const Result applied = s.jail({"apply", "--yes"});
  CHECK(applied.code == 1);
  CHECK_THAT(applied.err, has("applied: added, after, deleted, during\n"));
  CHECK(s.prepare("cat during after added deleted other; git ls-files") ==
        "host\nhost\nhost\nhost\nold\nfile\n");
  CHECK(s.jail({"apply", "--yes", "--force"}));
  CHECK(s.prepare("cat during after added; test ! -e deleted; git ls-files") ==
        "draft\ndraft\ndraft\nfile\nother\n");
}

TEST_CASE("a draft's branch arrives though the host has committed meanwhile") {
  const RepoScene s;
  s.jail_sh("git checkout -qb idea; git commit -q --allow-empty -m drafted", {"--draft"});
  s.prepare("git commit -q --allow-empty -m mine");
  CHECK_THAT(s.jail({"apply", "--yes"}).err, has("you stay on main"));
  CHECK(s.prepare("git log -1 --format=%s; git log -1 --format=%s idea") == "mine\ndrafted\n");
  CHECK(s.host_sh("git fsck --strict"));
}

TEST_CASE("guarded paths in a draft are flagged, and applied only when named or confirmed") {
  const RepoScene s;
  s.jail_sh(
      R"(echo a > plain; echo a > .envrc; mkdir .vscode; echo a > .vscode/t; echo a > .mcp.json
      git add .envrc; git commit -qm x; git config core.pager planted; git config pull.ff only)",
      kNamed);
  CHECK_THAT(s.jail({"changes"}).out, has("guarded: core.pager"));
  const Result applied = s.jail({"apply", "--yes", "--", "."});
  CHECK(applied);
  CHECK_THAT(applied.err, has("still in the draft: .envrc, .git/config, .mcp.json, .vscode/t\n") &&
                              has("new commits change guarded paths: .envrc"));
  CHECK(s.prepare("ls -A; git config pull.ff; ! git config core.pager") ==
        ".git\nfile\nplain\nonly\n");

  CHECK(s.jail({"apply", "--yes", "--", ".vscode"}));
  Pty terminal(s.jailed({"apply"}));
  for (const auto& [question, answer] : {std::pair{"apply these?", "y\n"},
                                         {".envrc too?", "n\n"},
                                         {".git/config too?", "y\n"},
                                         {".mcp.json too?", "\n"}}) {
    terminal.expect(question);
    terminal.type(answer);
  }
  CHECK(terminal.finish());
  CHECK(s.prepare("ls -A; git config core.pager") == ".git\n.vscode\nfile\nplain\nplanted\n");
}

TEST_CASE("a draft shows neither hidden files nor git's credentials, and keeps the host's") {
  const RepoScene s;
  s.prepare(
      "mkdir api; echo marker > api/.env; git remote add origin https://me:marker@example.test/a");
  const std::string script =
      R"(cat api/.env .git/config; /usr/bin/python3 -c 'import os; os.rename("api", "moved")'
      git config pull.ff only; cat moved/.env)";
  const Result run = GENERATE(false, true) ? in_a_copy(s, script) : s.jail_sh(script, kNamed);
  CHECK_THAT(run.out, !has("marker") && has("example.test"));
  CHECK_THAT(s.jail_sh("cat */.env", kNamed).out, !has("marker"));
  CHECK(s.jail({"apply", "--yes"}));
  CHECK(s.read("api/.env") == "marker\n");
  CHECK_THAT(s.read(".git/config"), has("me:marker@") && has("ff = only"));
}

TEST_CASE("git works in a draft with a hidden tracked file, and the host's index gets no mark") {
  const RepoScene s;
  s.prepare("mkdir vault; echo marker | tee prod.yml > vault/a; git add -A; git commit -qm secret");
  const Strings hiding = {"--hide", "prod.yml", "--hide", "vault/"};
  const std::string marks = "git ls-files -v | cut -c1 | xargs";
  CHECK(s.jail(hiding + Strings{"--draft", "git", "status", "-s"}).err.empty());
  CHECK(s.jail({"changes", "--all"}).out.empty());

  const std::string script =
      "set -e; ! cat prod.yml; echo two > file; git stash -q; "
      "git stash pop -q; git add -A; git commit -qm work; git status -s; " +
      marks;
  const Result run =
      GENERATE(false, true) ? in_a_copy(s, script, hiding) : s.jail_sh(script, kNamed + hiding);
  CAPTURE(run);
  CHECK(run.out == "H S S\n");
  if (GENERATE(false, true)) CHECK(s.jail_sh(marks, kNamed).out == "H H H\n");
  CHECK(s.jail({"apply", "--yes"}));
  CHECK(s.prepare(marks + "; git status -s; git show HEAD:prod.yml HEAD:file") ==
        "H H H\nmarker\ntwo\n");
}

TEST_CASE("npm installs a package in a draft") {
  const RepoScene s;
  s.prepare(R"(mkdir -p ~/package node_modules/old; echo '{}' > package.json
      echo '{"name": "old", "version": "1.0.0"}' > node_modules/old/package.json
      echo '{"name": "old", "version": "2.0.0"}' > ~/package/package.json; tar czf old.tgz -C ~ package)");
  CHECK(s.jail({"--draft", "npm", "install", "--offline", "--no-audit", "./old.tgz"}));
  CHECK_THAT(s.read("node_modules/old/package.json"), has("1.0.0"));
  CHECK(s.jail({"apply", "--yes"}));
  CHECK_THAT(s.read("node_modules/old/package.json"), has("2.0.0"));
}

TEST_CASE("a draft survives SIGKILL, and an empty one without a name leaves nothing") {
  const RepoScene s;
  CHECK(s.jail_sh("touch file; git status -s", {"--draft"}).err.empty());
  CHECK(s.jail({"changes", "--all"}).out.empty());
  PausedJail run(s, "echo two > file", "true", {"--draft"});
  CHECK(s.jail({"discard", "--yes"}).code == 125);
  run.signal(SIGKILL);
  run.finish();
  CHECK(s.jail({"apply", "--yes"}));
  CHECK(s.read("file") == "two\n");
}

}  // namespace jail::test::THIS_FILE
