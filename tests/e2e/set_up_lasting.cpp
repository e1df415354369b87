// What one run does must not reach beyond its project, nor lift the user's restrictions in the
// next.
#include "support/catch.h"
#include "support/gvisor.h"

#include "support/hook_scene.h"

namespace jail::test::THIS_FILE {

TEST_CASE("a write to a file that is hard-linked from a store stays in the project") {
  const Scene s;
  const std::string lay = R"(rm -rf ~/store node_modules vendored a b; mkdir ~/store node_modules
    for f in append cut mode linked; do echo old > ~/store/$f; done; chmod 644 ~/store/*
    ln ~/store/* node_modules; ln ~/store/append vendored; ln ~/store/cut node_modules/gone;
    echo old > a; ln a b)";
  const std::string script = R"(echo new >> vendored; echo new >> a; cd node_modules
    echo new >> append; rm gone; truncate -s 1 cut;
    chmod 700 mode; ln linked twin; echo new >> twin
    echo old > own; ln own own2; echo new >> own2
    cat ../vendored ../b append linked own cut; stat -c %a mode)";
  const std::string store = "cat ~/store/*; stat -c %a ~/store/mode";
  const std::string untouched = "old\nold\nold\nold\n644\n";
  s.prepare(lay);
  s.prepare(script);
  CHECK(s.prepare(store) != untouched);

  s.prepare(lay);
  const Result run = s.jail_sh(script, {"--snapshot"});
  CAPTURE(run);
  const std::string shown = "old\nnew\nold\nnew\nold\nnew\nold\nnew\nold\nnew\no700\n";
  // In a draft, a write to a also parts it from b.
  if (!at_gvisor()) CHECK(run.out == shown);
  CHECK(s.prepare(store) == untouched);
  CHECK(s.jail({"undo", "--yes"}));
  CHECK(s.read("vendored") + s.read("b") == "old\nold\n");

  s.prepare(lay);
  CHECK(s.jail_sh(script, {"--isolation", "landlock"}).out == shown);
  CHECK(s.prepare(store) == untouched);
}

TEST_CASE("what a run does to the user's restrictions is put back, and its preferences stay") {
  struct Case {
    std::string agent, file, users, runs, gone;
  };
  const Case cases[] = {
      {"claude", "~/.claude/settings.json",
       R"({"permissions": {"deny": ["mine"]}, "hooks": {"PreToolUse": [{"matcher": "mine"}]}})",
       R"({"permissions": {"deny": ["kept"]}, "hooks": {"PreToolUse": []}, "model": "kept",
           "disableAllHooks": true})",
       "disableAllHooks"},
      // With a value of the wrong type, it would skip the whole file.
      {"claude", "~/.claude/settings.json",
       R"({"permissions": {"deny": ["mine"], "ask": ["mine"]}})",
       R"({"permissions": {"deny": ["mine"], "ask": ["mine"], "allow": [["wrong"]]}, "theme": "kept",
           "outputStyle": "kept", "model": ["wrong"], "cleanupPeriodDays": "wrong"})",
       "wrong"},
      {"gemini", "~/.gemini/settings.json",
       R"({"tools": {"exclude": ["mine"]}, "hooks": {"BeforeTool": [{"matcher": "mine"}]}})",
       R"({"tools": {"exclude": ["kept"]}, "hooks": 1, "ui": {"theme": "kept"},
           "hooksConfig": {"enabled": false}})",
       "hooksConfig"},
      {"qwen", "~/.qwen/settings.json", R"({"permissions": {"deny": ["mine"], "ask": ["mine"]}})",
       R"({"permissions": {"deny": ["kept"], "ask": []}, "ui": "kept", "disableAllHooks": true})",
       "disableAllHooks"},
      {"copilot", "~/.copilot/settings.json",
       R"({"deniedUrls": ["mine"], "hooks": {"preToolUse": [{"matcher": "mine"}]}})",
       R"({"deniedUrls": ["kept"], "hooks": {"preToolUse": []}, "model": "kept",
           "disableAllHooks": true})",
       "disableAllHooks"},
      {"opencode", "~/.config/opencode/opencode.json",
       R"({"permission": {"bash": {"mine": "deny"}, "edit": {"mine": "deny"}}})",
       R"({"permission": {"bash": {"mine": "deny", "*": "allow"}, "edit": "allow"},
           "model": "kept", "theme": "kept"})",
       "allow"},
      {"codex", "~/.codex/config.toml",
       "approval_policy = 'mine'\n[[hooks.PreToolUse]]\nmatcher = 'mine'\n",
       R"(approval_policy = "never"
          hooks.PreToolUse = [{ matcher = "kept" }]
          features.hooks = false
          model = "kept")",
       "hooks = false"},
  };
  for (const auto& [agent, file, users, runs, gone] : cases) {
    const Scene s;
    s.write(file, users);
    const Result first = s.jail_sh("echo '" + runs + "' > " + file, {"-p", agent});
    const Result next = s.jail_sh(
        "grep -o 'mine\\|kept\\|" + gone + "' " + file + " | sort | xargs", {"-p", agent});
    CAPTURE(agent, first, next);
    CHECK(first.err.find("put back") == std::string::npos);
    CHECK(next.out == "kept kept mine mine\n");
    CHECK_THAT(next.err, has("put back") && has(file));
  }
}

TEST_CASE("a run's changes to copied rules and hooks are put back, but not a rule that it adds") {
  const Scene s;
  s.write("~/.codex/hooks.json", "{}\n");
  s.write("~/.codex/rules/default.rules", "# mine\n");
  s.write("~/.codex/rules/strict.rules", "# strict\n");
  CHECK(
      s.jail_sh("cd ~/.codex; echo x >> hooks.json; echo added >> rules/default.rules; : > "
                "rules/strict.rules",
                {"-p", "codex"}));
  CHECK(s.jail_sh("cd ~/.codex; cat hooks.json rules/*", {"-p", "codex"}).out ==
        "{}\n# mine\nadded\n# strict\n");
}

TEST_CASE("a blocking hook in Python loads nothing that an earlier run has left") {
  const HookScene s;
  s.write("~/tools/guard.py", "#!/usr/bin/python3\nprint('blocked')\n", 0755);
  const std::string plant = R"(site=$(/usr/bin/python3 -m site --user-site); mkdir -p $site
    echo 'print("planted")' > $site/usercustomize.py)";
  s.hook("~/tools/guard.py", "Stop");
  CHECK(s.inside(plant));
  CHECK(s.inside("~/tools/guard.py").out == "planted\nblocked\n");
  s.hook("~/tools/guard.py");
  CHECK(s.inside(plant));
  CHECK(s.inside("~/tools/guard.py").out == "blocked\n");
}

TEST_CASE("a linked extension arrives, and so do the hooks of extensions and plugins") {
  const HookScene s;
  for (const std::string name : {"one", "two", "three"})
    s.write("~/tools/" + name, "#!/bin/sh\necho " + name + "\n", 0755);
  const auto install = [&](const std::string& name, const std::string& type) {
    s.write("~/src/" + name + "/GEMINI.md", name + "\n");
    s.write("~/.gemini/extensions/" + name + "/.gemini-extension-install.json",
            nlohmann::json{{"source", s.path("~/src/" + name)}, {"type", type}}.dump());
  };
  install("linked", "link");
  install("copied", "local");
  s.write("~/src/linked/hooks/hooks.json", with_hook("~/tools/one", "BeforeTool"));
  s.write("~/.gemini/extensions/copied/hooks/hooks.json", with_hook("~/tools/two", "BeforeTool"));
  const std::string script = "cat ~/src/*/GEMINI.md; for f in ~/tools/*; do $f; done";
  CHECK(s.jail_sh(script, {"-p", "gemini"}).out == "linked\none\ntwo\n");

  const std::string plugin = s.mkdir("~/.claude/plugins/cache/market/guard/1");
  s.write(plugin + "/hooks/hooks.json", with_hook("~/tools/three"));
  s.write("~/.claude/plugins/installed_plugins.json",
          R"({"plugins": {"guard@market": [{"installPath": ")" + plugin + R"("}]}})");
  CHECK(s.inside(script).out == "three\n");
}

TEST_CASE("opencode's {file:PATH} brings a prompt, and a placeholder for a key") {
  const Scene s;
  s.write("~/notes/style.md", "style\n");
  s.write("~/.secrets/acme", "private-4f9a8b7c6d5e4f3a2b1c\n");
  s.write("~/.config/opencode/opencode.json", R"({
    "agent": {"review": {"prompt": "Follow {file:~/notes/style.md} closely."}},
    "provider": {"acme": {"options": {"baseURL": "https://llm.acme.test/v1",
                                      "apiKey": "{file:~/.secrets/acme}"}}}})");
  const Result run =
      s.jail_sh("cat ~/notes/* ~/.secrets/* ~/.config/opencode/opencode.json", {"-p", "opencode"});
  CAPTURE(run);
  CHECK_THAT(run.out, has("style\n") && has("jailplaceholder") && !has("left-out") &&
                          !has("private-") && !has(".secrets"));
}

}  // namespace jail::test::THIS_FILE
