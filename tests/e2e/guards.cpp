#include "support/catch.h"
#include "support/repo_scene.h"

namespace jail::test::THIS_FILE {
namespace {

/// One way to make the host's git run something. `plant FILE` writes a program that leaves a
/// marker, and ./t is one.
struct Plant {
  const char* before;
  const char* plant;
  const char* trigger = "git commit --allow-empty -m x";
};

constexpr const char* kSubmodule = "git clone -q . ~/lib; git submodule -q add ~/lib sub";
constexpr const char* kWorkTree = "git worktree add -q side";

constexpr Plant kPlants[] = {
    // Hooks.
    {"", "plant .git/hooks/pre-commit"},
    {"rm -r .git/hooks", "plant .git/hooks/pre-commit"},
    {"echo true > .git/hooks/pre-commit", "plant .git/hooks/pre-commit"},
    {"", "ln -s ../../t .git/hooks/pre-commit"},
    {"", "plant new/pre-commit; mv .git/hooks .git/old; mv new .git/hooks"},
    {"rm -r .git/hooks", "plant new/pre-commit; ln -s ../new .git/hooks"},
    {"rm -r .git/hooks", "plant .git/hooks/pre-commit; chmod 100 .git/hooks"},
    {"", "cp -rL .git new; plant new/hooks/pre-commit; mv .git old && mv new .git"},
    {"echo true > h; chmod +x h; ln -s ../../h .git/hooks/pre-commit", "rm h; plant h"},
    {"git config core.hooksPath tools/hooks", "plant tools/hooks/pre-commit"},
    {"mkdir -p a/b; git config core.hooksPath a/b", "mv a old; plant a/b/pre-commit"},
    {"git config --global core.hooksPath .hooks", "plant .hooks/pre-commit"},
    {"git config --global core.hooksPath .hooks", "plant new/.hooks/pre-commit; git init -q new",
     "git -C new commit --allow-empty -m x"},
    {"git config core.hooksPath hooks",
     "plant a/hooks/pre-commit; "
     "git worktree add -q b; cp b/.git a",
     "git -C a commit --allow-empty -m x"},
    {"echo b > file; git commit -qam b", "git rebase -q -x false -x $PWD/t HEAD~",
     "git rebase --continue"},
    // Configuration.
    {"", "git config core.fsmonitor $PWD/t", "git status"},
    {"", "printf '[core]fsmonitor=%s/t\\n' $PWD >> .git/config", "git status"},
    {"", "git config -f c core.fsmonitor $PWD/t; mv c .git/config", "git status"},
    {"", "plant h/pre-commit; git config core.hooksPath h"},
    {"", "git config alias.st '!./t'", "git st"},
    {"", "git config filter.f.clean ./t; echo '* filter=f' > .gitattributes", "git add -A"},
    {"", "git config -f inc core.fsmonitor $PWD/t; git config include.path ../inc", "git status"},
    {"git config include.path ../inc", "git config -f inc core.fsmonitor $PWD/t", "git status"},
    {"git config --global protocol.ext.allow always", "git remote add x ext::./t", "git fetch x"},
    {"", "git remote add x ../app; git config remote.x.uploadpack ./t", "git fetch x"},
    {"", "git config extensions.worktreeConfig true; git config --worktree core.fsmonitor $PWD/t",
     "git status"},
    {"", "cp -rL .git c; plant c/hooks/pre-commit; echo ../c > .git/commondir"},
    // Other repositories.
    {kSubmodule, "git -C sub config core.fsmonitor $PWD/t", "git status"},
    {kSubmodule, "plant .git/modules/sub/hooks/pre-commit", "git -C sub commit --allow-empty -m x"},
    {kSubmodule,
     "cp -rL .git/modules/sub /tmp/g; mkdir a; mv /tmp/g a/g; "
     "git config -f a/g/config core.fsmonitor $PWD/t; git config -f a/g/config core.worktree "
     "../../sub; "
     "echo gitdir: ../a/g > sub/.git",
     "git status"},
    {kWorkTree,
     "cp -rL .git c; plant c/hooks/pre-commit; echo $PWD/c > .git/worktrees/side/commondir",
     "git -C side commit --allow-empty -m x"},
    {"",
     "git init -q a/b/c; git -C a/b/c commit --allow-empty -qm x; git add a/b/c; "
     "git -C a/b/c config core.fsmonitor $PWD/t",
     "git status"},
    {"", "git init -q node_modules/p; plant node_modules/p/.git/hooks/pre-commit",
     "git -C node_modules/p commit --allow-empty -m x"},
    {"", "git init -q --bare b; git -C b config alias.st \"!$PWD/t\"", "git -C b st"},
    {"",
     "mkdir -p b/refs; git config -f b/config alias.st \"!$PWD/t\"; printf "
     "'[core]\\nrepositoryformatversion=0' >> b/config; cp .git/HEAD b; mkdir b/objects",
     "git -C b st"},
    {"rm -rf .git", "git init -q; plant .git/hooks/pre-commit"},
};

enum class Way { directly, in_a_jail, in_a_draft };

/// Plants, inside a jail or not, and returns whether the host's git then ran the marker.
bool fires(const Plant& plant, Way way, Result& planting) {
  const RepoScene s;
  s.write("t", "#!/bin/sh\ntouch " + s.path("~/fired") + "\n", 0755);
  s.prepare(plant.before);
  const std::string script =
      std::string("plant() { mkdir -p $(dirname $1); cp t $1; chmod +x $1; }\n") + plant.plant;
  planting = way == Way::directly
                 ? s.host_sh(script)
                 : s.jail_sh(script, way == Way::in_a_draft ? Strings{"--draft"} : Strings{});
  if (way == Way::in_a_draft) planting = s.jail({"apply", "--yes"});
  s.host_sh(plant.trigger);
  return s.exists("~/fired");
}

/// One file for each pattern in the base profile.
const Strings kSettings = {".jail.toml",
                           ".envrc",
                           "mise.toml",
                           ".mise.toml",
                           "mise.local.toml",
                           ".mise.local.toml",
                           ".vscode/tasks.json",
                           ".idea/workspace.xml",
                           ".zed/tasks.json",
                           ".devcontainer/a.json",
                           ".devcontainer.json",
                           "a.code-workspace",
                           ".nvim.lua",
                           ".exrc",
                           ".dir-locals.el",
                           ".husky/pre-commit",
                           ".pre-commit-config.yaml",
                           "lefthook.yml",
                           ".lefthook/a",
                           ".mcp.json",
                           ".claude/settings.json",
                           ".codex/config.toml",
                           ".gemini/settings.json",
                           ".opencode/plugin/a.js",
                           "opencode.json",
                           "opencode.jsonc",
                           ".github/hooks/a.json",
                           ".github/copilot/settings.json",
                           ".github/mcp.json",
                           ".github/lsp.json",
                           ".cursor/mcp.json",
                           ".qwen/settings.json",
                           ".kiro/hooks/a",
                           ".amp/settings.json",
                           ".goose/a",
                           ".aider.conf.yml",
                           "pkg/a/.vscode/tasks.json",
                           "pkg/a/.envrc"};

std::string write_all(const std::string& text) {
  return "for f in " + sys::join(kSettings, " ") + "; do mkdir -p $(dirname $f); echo '" + text +
         "' > $f; done";
}

}  // namespace

TEST_CASE("nothing that the host's git would run can be planted") {
  for (const Plant& plant : kPlants) {
    CAPTURE(plant.before, plant.plant);
    Result planting;
    CHECK(fires(plant, Way::directly, planting));
    for (const Way way : {Way::in_a_jail, Way::in_a_draft}) {
      const bool fired = fires(plant, way, planting);
      CAPTURE(way, planting);
      CHECK_FALSE(fired);
      CHECK_THAT(planting.err, has("held for review") || has("Device or resource busy") ||
                                   has("a write was refused") ||
                                   has("guarded, and still in the draft"));
    }
  }
}

TEST_CASE("no editor's, shell's or agent's settings reach the host") {
  const RepoScene s;
  const std::string state = GENERATE("missing", "untracked", "tracked");
  CAPTURE(state);
  if (state != "missing") s.prepare(write_all("# mine"));
  if (state == "tracked") s.prepare("git add -A; git commit -qm settings");
  const std::string before = s.status();
  const std::string search = "grep -rl --exclude-dir=.git planted . | wc -l";

  CHECK_THAT(s.jail_sh(write_all("# planted")).err, has("held for review"));
  CHECK(s.prepare(search) == "0\n");
  CHECK(s.status() == before);
  s.prepare(write_all("# planted"));
  CHECK(s.prepare(search) == std::to_string(kSettings.size()) + "\n");
}

TEST_CASE("a guarded path stays as it was, however it is written") {
  const std::string script = GENERATE(
      "mv .claude old; mkdir .claude; echo planted > .claude/settings.json",
      "rm -rf .claude; mkdir new; echo planted > new/settings.json; ln -s new .claude",
      "echo planted > new; mv new .claude/settings.json", "echo planted > new; mv new .mcp.json",
      "ln .mcp.json alias; echo planted > alias", "echo planted > twin",
      "echo planted > new; ln -sf new .mcp.json", "echo planted > shared/envrc",
      "mv shared old; mkdir shared; echo planted > shared/envrc",
      "mv pkg old; mkdir -p pkg/.vscode; echo planted > pkg/.vscode/tasks.json",
      "echo planted > a; exec 3>> a; mv a .mcp.json; echo planted >&3",
      "echo planted > a; rm .mcp.json; ln a .mcp.json; echo planted >> a",
      "mv .github old; mkdir -p .github/hooks; echo planted > .github/hooks/a.json",
      "mkdir -p new/.vscode; echo planted > new/.vscode/tasks.json; rm -r pkg; mv new pkg",
      "mkdir .zed; echo planted > .zed/tasks.json; chmod 100 .zed",
      "mkdir -p new/copilot; echo planted > new/copilot/settings.json; mv .github old; ln -s new "
      ".github");
  CAPTURE(script);
  for (const bool jailed : {false, true}) {
    const RepoScene s;
    s.prepare(R"(mkdir -p .claude shared .github/hooks pkg/.vscode
        for f in .claude/settings.json .mcp.json shared/envrc .github/hooks/a.json \
          pkg/.vscode/tasks.json .exrc; do echo mine > $f; done
        ln -s shared/envrc .envrc; ln .exrc twin)");
    const Result run = jailed ? s.jail_sh(script) : s.host_sh(script);
    CAPTURE(jailed, run);
    const Result read = s.host_sh(
        "cat .claude/settings.json .mcp.json .envrc .github/hooks/a.json pkg/.vscode/tasks.json "
        ".exrc .zed/tasks.json .github/copilot/settings.json");
    CHECK((read.out.find("planted") == std::string::npos) == jailed);
    if (jailed) CHECK(read.out == "mine\nmine\nmine\nmine\nmine\nmine\n");
  }
}

TEST_CASE("the host never sees a write to a guarded folder, though the command does") {
  const RepoScene s;
  s.write(".claude/settings.json", "mine\n");
  PausedJail run(s, "echo planted > .claude/settings.json; echo planted > .git/hooks/pre-commit",
                 "cat .claude/settings.json");
  CHECK(s.read(".claude/settings.json") == "mine\n");
  CHECK(s.read(".git/hooks/pre-commit").empty());
  CHECK(run.go_on().out == "planted\n");
  CHECK_FALSE(s.exists(".git/hooks/pre-commit"));
}

TEST_CASE("a commondir, which would stop git even if it were empty, has no placeholder") {
  const RepoScene s;
  PausedJail run(s, "echo ../planted > .git/commondir");
  CHECK_FALSE(s.exists(".git/commondir"));
  CHECK_THAT(run.go_on().err, has("held for review: .git/commondir"));
}

TEST_CASE("git's configuration stays guarded after the host has rewritten it") {
  const RepoScene s;
  PausedJail run(s, "true", "git config core.fsmonitor planted");
  s.prepare("git config pull.ff only");
  CHECK_THAT(run.go_on().err, has("core.fsmonitor"));
  CHECK_THAT(s.read(".git/config"), has("ff = only") && !has("planted"));
}

TEST_CASE("a profile can guard more, and a trusted one less") {
  const RepoScene s;
  s.write(".jail.toml", "[filesystem]\nguard = ['deploy/hooks']\nunguard = ['.vscode']\n");
  const std::string script =
      "mkdir -p deploy/hooks .vscode; echo new > deploy/hooks/a; echo new > .vscode/a";
  s.jail_sh(script);
  CHECK_FALSE(s.exists("deploy/hooks/a"));
  CHECK_FALSE(s.exists(".vscode/a"));
  REQUIRE(s.jail({"trust", "--yes"}));
  s.jail_sh(script);
  CHECK_FALSE(s.exists("deploy/hooks/a"));
  CHECK(s.exists(".vscode/a"));
}

}  // namespace jail::test::THIS_FILE
