// Each tool's own list of files is guarded, at any depth, and its other files are not.

#include "support/catch.h"
#include "support/repo_scene.h"
#include "support/seeds.h"
#include "sys/text.h"

namespace jail::test::THIS_FILE {
namespace {

/// Expands the braces in `words`, as bash does.
Strings expand(const Scene& s, const std::string& words) {
  return sys::split(s.host({"bash", "-c", "printf '%s\\n' " + words}).out, '\n');
}

/// Those of `paths` that the host has, or that it lacks.
Strings on_host(const Scene& s, Strings paths, bool is_there = true) {
  std::erase_if(paths, [&](const auto& path) { return (s.read(path) == "planted\n") != is_there; });
  return paths;
}

std::string plant(const Strings& paths) {
  return "for path in " + sys::join(paths, " ") +
         "; do mkdir -p ./$(dirname $path) && echo planted > $path || exit; done";
}

TEST_CASE("what a tool runs by itself is held, at the top of a project and beneath it") {
  const std::string words = GENERATE(
      "{,.,.config/}lefthook{,-local}.{yml,yaml,toml,json,jsonc} "
      "{.,.config/}lefthook{,-local}/pre-commit/script",
      "{,.,.config/}mise{,.local,.ci,.ci.local}.toml .rtx{,.local}.toml .tool-versions "
      "{,.,.config/}mise/{config{,.local,.ci}.toml,conf.d/a.toml} .config/mise/mise.toml "
      ".miserc{,.local}.toml .config/miserc.toml",
      ".pre-commit-config.{yaml,yml} prek.toml .husky/{pre-commit,_/h} .huskyrc{,.json,.js} "
      "husky.config.{js,cjs} .envrc{,.local,.private} .direnv/flake-profile-1.rc .jail.toml",
      ".jj/repo/{config.toml,config-id,store/git_target} .jj/workspace-config{.toml,-id} "
      "second/.jj/repo",
      ".vscode/tasks.json app.code-workspace .devcontainer{.json,/devcontainer.json} "
      ".idea/workspace.xml .zed/settings.json .helix/languages.toml {.,_}{ex,vim,gvim}rc "
      ".nvim{rc,.lua} .dir-locals{,-2}.el",
      ".mcp.json .{claude,gemini,qwen,amp}/settings.json .codex/config.toml "
      "{opencode,tui}.json{,c} "
      ".opencode/plugin/a.js .github/{hooks/a.json,copilot/settings.json,mcp.json,lsp.json} "
      ".cursor/hooks.json .kiro/hooks/a .agents/plugins/a/hooks/hooks.json .aider.conf.yml");
  const RepoScene s;
  const Strings paths =
      expand(s, "{,packages/app/}{" + sys::join(sys::split(words, ' '), ",") + "}");
  REQUIRE(paths.size() > 10);
  PausedJail jail(s, plant(paths));
  CHECK(on_host(s, paths) == kNoFindings);
  CHECK(jail.go_on());
  CHECK(on_host(s, paths) == kNoFindings);
  CHECK(s.jail({"apply", "--yes"}));
  CHECK(on_host(s, paths, false) == kNoFindings);
}

TEST_CASE("a tool's other files, and names that only look like its own, are not held") {
  const RepoScene s;
  const Strings paths = expand(
      s,
      "{,packages/app/}{.jj/working_copy/checkout,.jj/repo/{index,op_heads,op_store,store/extra}/a,"
      ".github/workflows/ci.yml,.kiro/specs/a.md,.claude/worktrees/a/main.c,lefthook.go,"
      "mise/main.rs,promise.toml,.envrc.example,.config/other.toml}");
  CHECK_THAT(s.jail_sh(plant(paths)).err, !has("held"));
  CHECK(on_host(s, paths, false) == kNoFindings);
}

TEST_CASE("a folder that is not guarded hides no guarded file") {
  const RepoScene s;
  s.prepare("git init -q --bare .jj/repo/store/git");
  const Strings paths = {".claude/worktrees/a/.claude/settings.json", ".claude/worktrees/a/.envrc",
                         ".jj/repo/store/git/hooks/pre-push"};
  CHECK(s.jail_sh(plant(paths)));
  CHECK(on_host(s, paths) == kNoFindings);
  s.prepare(plant(paths));
  CHECK(on_host(s, paths) == paths);
}

}  // namespace
}  // namespace jail::test::THIS_FILE
