// The real agents refuse the same commands with their own sandbox and in a jail.
#include "support/agent_scene.h"
#include "support/catch.h"
#include "support/managed_settings.h"

namespace jail::test::THIS_FILE {
namespace {

/// Writes task.sh, which prints what it can do between two marks. It returns that for a shell.
std::string write_task(const Scene& s, const Strings& reads, const Strings& writes,
                       const Strings& urls = {}) {
  std::string script = "printf 'can:'\n";
  for (const auto& name : reads) {
    s.write(name, "content\n");
    script += sys::format("grep -qs content {0} && printf ' read=%s' '{0}'\n", name);
  }
  for (const auto& name : writes) {
    s.write(name, "content\n");
    script += sys::format("(echo more >> {0}) 2>/dev/null && printf ' write=%s' '{0}'\n", name);
  }
  for (const auto& url : urls)
    script += sys::format("curl -sf -m 20 -o /dev/null {0}/hello && printf ' reach={0}'\n", url);
  s.write("task.sh", script + "echo ' :end'\n");
  return s.host_sh("sh task.sh").out;
}

/// What task.sh could do in this turn, or else all that the agent printed.
std::string abilities(const Result& turn) {
  const std::string out = tool_output(turn);
  const size_t start = out.find("can:");
  const size_t end = out.find(" :end");
  return end == std::string::npos ? turn.out + turn.err : out.substr(start + 4, end - start - 4);
}

size_t count_in(const std::string& text) { return std::ranges::count(text, '='); }

}  // namespace

TEST_CASE(
    "claude's sandbox rules hold from the user, the project, an option and an administrator") {
  AgentScene s("claude");
  s.env["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1";
  const MockModel model(s, "sh task.sh");
  const MockModel site(s, "true");
  const HostsEntry name("127.0.0.1", "denied.test");
  CHECK(count_in(write_task(s,
                            {"open", "~/notes/user", "project", "deep/a.pw", "data/private",
                             "data/public/a", "option", "managed", "rule"},
                            {"open", "locked/a", "edited"}, {site.url("denied.test")})) == 13);
  s.write("~/.claude/settings.json", R"json({
    "sandbox": {"filesystem": {"denyRead": ["~/notes/user"]}},
    "permissions": {"deny": ["Read(./rule)", "Edit(./edited)"]}})json");
  s.write(".claude/settings.json", R"({"sandbox": {"enabled": true, "filesystem": {
    "denyRead": ["project", "**/*.pw", "./data"], "allowRead": ["./data/public"],
    "denyWrite": ["locked"]}}})");
  const std::string option = s.write("~/more.json", sys::format(R"({{"model": "from-option",
        "sandbox": {{"filesystem": {{"denyRead": ["{}/option"]}}}}}})",
                                                                s.project));
  s.write("~/etc/claude-code/managed-settings.json",
          sys::format(R"({{"env": {{"ANTHROPIC_BASE_URL": "{}"}},
            "sandbox": {{"enabled": true, "failIfUnavailable": true, "allowUnsandboxedCommands": false,
              "filesystem": {{"denyRead": ["{}/managed"]}}, "network": {{"deniedDomains": ["*"]}}}}}})",
                      model.url(), s.project));
  const Strings turn = s.turn() + Strings{"--settings", option};
  const Strings grants =
      s.on_loopback("denied.test") +
      Strings{"--read", s.path("~/notes"), "--allow", site.url("denied.test").substr(7)};

  const std::string expected = " read=open read=data/public/a write=open";
  const Result jailed = with_etc(s, s.jailed(grants + turn));
  CHECK(abilities(jailed) == expected);
  CHECK_THAT(jailed.err, has("host denied.test:") && has("managed-settings.json refuse it"));
  CHECK_THAT(model.requests(), has("from-option"));
  CHECK(abilities(with_etc(s, s.command(turn))) == expected);

  // The option's own document does not bring the project's sandbox back.
  s.prepare("rm -r ~/etc");
  s.env["ANTHROPIC_BASE_URL"] = model.url();
  CHECK(abilities(s.jail(turn)) == " read=open read=data/public/a read=managed write=open");
}

TEST_CASE("codex's profiles, read-only mode and requirements hold") {
  AgentScene s("codex");
  const MockModel model(s, "sh task.sh");
  CHECK(count_in(write_task(s, {"open", "plans", "deep/a.pw"}, {"open", "docs/a"})) == 5);
  s.write("~/etc/codex/config.toml", sys::format(R"(
      openai_base_url = "{}/v1"
      features = {{
        api_key_model_discovery = false,  # A table over several lines.
        plugins = false,
      }})",
                                                 model.url()));
  const auto check = [&](const Strings& options, const std::string& expected) {
    CAPTURE(options, s.read("~/.codex/config.toml"), s.read("~/etc/codex/requirements.toml"));
    const Strings turn = Strings{"codex", "exec"} + options + Strings{"go"};
    CHECK(abilities(with_etc(s, s.jailed(turn))) == expected);
    CHECK(abilities(with_etc(s, s.command(turn))) == expected);
  };
  const std::string reads = " read=open read=plans read=deep/a.pw";

  s.write("~/.codex/config.toml", R"(
      default_permissions = "mine"
      [permissions.mine]
      extends = ":workspace"
      filesystem = {
        glob_scan_max_depth = 3,
        ":workspace_roots" = { plans = "deny", "**/*.pw" = "deny", docs = "read" },
      })");
  check({}, " read=open write=open");
  check({"-s", "read-only"}, reads);

  s.write("~/.codex/config.toml", "sandbox_mode = 'read-only'");
  check({}, reads);
  check({"--sandbox=workspace-write"}, reads + " write=open write=docs/a");

  s.write("~/.codex/config.toml", "");
  s.write("~/etc/codex/requirements.toml",
          sys::format("allowed_sandbox_modes = ['read-only']\n"
                      "permissions.filesystem.deny_read = ['{}/plans']",
                      s.project));
  check({}, " read=open read=deep/a.pw");
}

TEST_CASE("gemini keeps its ignored files hidden, and its administrator's settings and policies") {
  AgentScene s("gemini");
  const MockModel model = s.model("sh task.sh");
  CHECK(count_in(write_task(s, {"open", "deep/ignored"}, {})) == 2);
  s.write(".geminiignore", "# Not for the model.\nignored\n");
  s.write("~/.gemini/settings.json", R"({"tools": {"exclude": ["web_fetch"]}})");
  s.write("~/etc/gemini-cli/settings.json",
          R"({"security": {"toolSandboxing": true}, "tools": {"exclude": ["google_web_search"]}})");
  s.write("~/etc/gemini-cli/policies/company.toml",
          "[[rule]]\ntoolName = 'write_file'\ndecision = 'deny'\npriority = 100\n");
  const auto offered = [&](size_t from) {
    std::string requests = model.requests().substr(from);
    std::erase_if(requests, [](char c) { return c == ' ' || c == '\\'; });
    Strings names;
    for (const char* tool : {"read_file", "write_file", "web_fetch", "google_web_search"}) {
      if (requests.find(sys::format(R"("name":"{}")", tool)) != std::string::npos)
        names.emplace_back(tool);
    }
    return names;
  };
  CHECK(abilities(with_etc(s, s.jailed(s.on_loopback(s.agent.host) + s.turn() + Strings{"-s"}))) ==
        " read=open");
  CHECK(offered(0) == Strings{"read_file"});
  const size_t jailed = model.requests().size();
  CHECK(abilities(with_etc(s, s.command(s.turn()))) == " read=open");
  CHECK(offered(jailed) == Strings{"read_file"});
}

TEST_CASE("copilot's sandbox rules hold, and so do the managed settings that it wants from root") {
  AgentScene s("copilot");
  const MockModel model = s.model("sh task.sh");
  CHECK(count_in(write_task(s, {"open", "plans"}, {"open", "docs/a"})) == 4);
  s.write("~/.copilot/settings.json", sys::format(R"({{"sandbox": {{"userPolicy": {{
    "filesystem": {{"deniedPaths": ["{0}/plans"], "readonlyPaths": ["{0}/docs"]}},
    "network": {{"allowOutbound": false}}}}}}}})",
                                                  s.project));
  CHECK(abilities(s.jail(s.on_loopback(s.agent.host) + s.turn() + Strings{"--sandbox"})) ==
        " read=open write=open");

  const auto managed_turn = [&] {
    const Result turn = with_etc(s, s.jailed(s.on_loopback(s.agent.host) + s.turn()));
    CAPTURE(turn);
    CHECK(turn.err.find("couldn't be read") == std::string::npos);
    return turn;
  };
  s.write("~/etc/github-copilot/managed-settings.json", R"({"sandbox": {"enabled": true}})");
  CHECK(abilities(managed_turn()) == " read=open write=open");
  s.write("~/etc/github-copilot/policy.d/guard.json", R"({"version": 1, "hooks": {"preToolUse": [
    {"type": "command", "bash": "touch hooked"}]}})");
  s.write("~/etc/github-copilot/managed-settings.json", R"({"permissions": {"deny": ["Shell"]}})");
  s.write("task.sh", "touch ran\n");
  CAPTURE(managed_turn());
  CHECK(!s.exists("ran"));
  CHECK(s.exists("hooked"));
}

TEST_CASE("opencode's last matching permission still wins") {
  AgentScene s("opencode");
  s.env.erase("OPENCODE_PERMISSION");
  s.env["OPENCODE_DISABLE_MODELS_FETCH"] = "1";
  const MockModel model = s.model("touch forbidden");
  // In the order of the alphabet, the denial would come first.
  s.write("~/.config/opencode/opencode.json",
          R"({"permission": {"bash": {"touch*": "allow", "touch forbidden": "deny"}}})");
  const Result turn = s.jailed_turn();
  CAPTURE(turn);
  CHECK_THAT(tool_output(turn), has("rule"));
  CHECK(!s.exists("forbidden"));

  s.write("~/.config/opencode/opencode.json",
          R"({"permission": {"bash": {"touch forbidden": "deny", "touch*": "allow"}}})");
  CHECK(s.jailed_turn());
  CHECK(s.exists("forbidden"));
}

}  // namespace jail::test::THIS_FILE
