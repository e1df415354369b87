// [[command.rule]]. The "terraform" here is a script that notes its arguments in the file `ran`.
#include "support/agent_scene.h"
#include "support/catch.h"
#include "support/org_policy.h"
#include "support/pty.h"
#include "support/questions.h"
#include "support/sessions.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

constexpr const char* kRules = R"(
network.ask_timeout = "1h"

[[command.rule]]
match = ["terraform", "apply"]
action = "ask"

[[command.rule]]
match = ["terraform", "destroy"]
action = "deny"

[[command.rule]]
match = ["terraform", "--env", "prod"]
action = "deny"
)";

/// Returns the options that apply the rules.
Strings set_up(Scene& s) {
  s.write("bin/terraform", "#!/usr/bin/env sh\necho \"$*\" >> ran\n", 0755);
  s.link("bin/tf", "terraform");
  // As /bin and /usr/bin do, two folders of PATH have the program.
  s.link("also", "bin");
  s.env["PATH"] = sys::format("{0}/none:{0}/bin:{0}/also:{1}", s.project, s.env["PATH"]);
  return {"-p", s.write("~/rules.toml", kRules)};
}

size_t occurrences(const std::string& text, const std::string& part) {
  size_t found = 0;
  for (size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++found;
  return found;
}

}  // namespace

TEST_CASE("command rules: deny refuses a program with those words, however it is started") {
  Scene s;
  const Strings options = set_up(s) + GENERATE(Strings{}, Strings{"--isolation", "landlock"});
  const std::string script = R"sh(
    terraform destroy; terraform -chdir=x destroy -force; tf destroy; ./bin/terraform destroy
    env terraform destroy; sh -e bin/terraform destroy; echo destroy | xargs terraform
    python3 -c 'import subprocess; subprocess.run(["terraform", "destroy"])'
    python3 -c 'import os; f = os.open("bin/terraform", 0); os.set_inheritable(f, True); os.execve(f, ["x", "destroy"], os.environ)'
    terraform --env=prod; terraform --env x prod; terraform apply destroy
    terraform $(seq 30000) destroy
    terraform plan; terraform prod --env; terraform destroyer; /bin/echo terraform destroy >> ran)sh";
  const Result result = s.jail_sh(script, options);
  CHECK(s.read("ran") == "plan\nprod --env\ndestroyer\nterraform destroy\n");
  CHECK_THAT(result.err, has("terraform: Operation not permitted") && has("rules.toml:"));
  CHECK(occurrences(result.err, "blocked terraform destroy") == 1);
  const std::string log = s.jail({"log", "--json"}).out;
  CHECK_THAT(log, has(R"("event":"command","argv":["tf","destroy"],"allowed":false)"));
  CHECK(occurrences(log, R"("event":"command")") == 13);

  s.prepare("rm ran");
  CHECK(s.jail(options + Strings{"terraform", "destroy"}).code == 126);
  CHECK_THAT(s.jail_sh("sudo terraform destroy", options).err, has("blocked terraform destroy"));
  CHECK_FALSE(s.exists("ran"));
  s.host_sh(script);
  CHECK(occurrences(s.read("ran"), "\n") == 17);
}

TEST_CASE("command rules: ask holds one program, asks once for it, and lets the others go on") {
  Scene s;
  const Strings options = set_up(s);
  Process run(s.jailed(options + Strings{"sh", "-c", R"sh(
      terraform apply "$(printf 'a\033[2Jb')" --password hunter2x & read x; terraform plan; echo planned; wait
      terraform apply two; echo status-$?
      terraform apply three & read x; kill $!; read x
      terraform apply four; terraform apply five)sh"}));
  const nlohmann::json question = next_question(s);
  CHECK(question["kind"] == "command");
  CHECK_THAT(s.jail({"questions"}).out,
             has("run terraform apply?") && has("a\\x1b[2Jb") && !has("\033") && !has("hunter2x"));
  run.write("\n");
  CHECK(run.read_line() == "planned");
  CHECK(s.read("ran") == "plan\n");
  answer_next(s, {"yes"});
  CHECK(answer_next(s, {"no"})["details"][0] == "terraform apply two");
  CHECK(run.read_line() == "status-126");

  CHECK(next_question(s)["details"][0] == "terraform apply three");
  run.write("\n");
  CHECK(eventually([&] { return waiting_questions(s).empty(); }));
  run.write("\n");
  answer_next(s, {"no", "--always"});
  CHECK(run.finish().code == 126);
  CHECK(s.read("ran") == "plan\napply a\033[2Jb --password hunter2x\n");
  const std::string log = s.jail({"log", "--json"}).out;
  CHECK(occurrences(log, R"("event":"question")") == 4);
  CHECK_THAT(log, has(R"("by":"withdrawn")") && !has("hunter2x"));
}

TEST_CASE("command rules: the command itself is asked about, and refused where jail does not ask") {
  Scene s;
  const Strings options = set_up(s);
  Pty pty(s.jailed(options + Strings{"terraform", "apply"}));
  pty.expect("run terraform apply?");
  pty.expect("then Enter: ");
  pty.type("1\r");
  CHECK(pty.finish());
  CHECK(s.jail(options + Strings{"--no-ask", "terraform", "apply", "again"}).code == 126);

  const Sessions sessions(s);
  sessions.start("job", options + Strings{"sh", "-c", "terraform apply late"});
  CHECK_THAT(s.jail({"enter", "job", "--", "terraform", "destroy"}).err, has("a command rule"));
  next_question(s);
  CHECK(s.jail({"pause", "job"}));
  CHECK(s.jail({"resume", "job"}));
  CHECK(s.jail({"stop", "job"}));
  CHECK(s.read("ran") == "apply\n");
}

TEST_CASE("command rules: a project or an org policy can add one, and mistakes are named") {
  Scene s;
  set_up(s);
  const auto rule = [](const std::string& match, const std::string& action = "deny") {
    return sys::format("[[command.rule]]\nmatch = {}\naction = '{}'\n", match, action);
  };
  const auto complaint = [&](const std::string& text) {
    return s.jail({"-p", s.write("~/wrong.toml", text), "true"}).err;
  };
  for (const char* match : {"[]", "'terraform'", "['terraform apply']", "['/bin/rm']"})
    CHECK_THAT(complaint(rule(match)), has("wrong.toml:2") && has("for example"));
  CHECK_THAT(complaint(rule("['rm', '*']")), has("not patterns"));
  CHECK_THAT(complaint(rule("['rm']", "allow")), has("wrong.toml:3") && has("deny"));

  s.write(".jail.toml", rule("['terraform', 'one']"));
  s.write("~/.config/jail/config.toml", "audit.enabled = false");
  s.jail_sh("terraform one; terraform two");
  CHECK(s.read("ran") == "two\n");
  s.prepare("rm ran ~/.config/jail/config.toml");
  const OrgPolicy org("profiles = ['acme']\n[ceiling]\nnetwork.allow = ['a.test']");
  OrgPolicy::write("profiles/acme.toml", rule("['terraform', 'two']"));
  s.jail_sh("terraform one; terraform two; terraform three");
  CHECK(s.read("ran") == "three\n");
  CHECK_THAT(s.jail({"explain", "true"}).out, has("terraform one") && has("terraform two"));
}

TEST_CASE("command rules: a real agent is told of them, waits for the answer, and is refused") {
  AgentScene s(GENERATE("claude", "codex", "gemini"));
  INFO(s.agent.name);
  const Strings options = set_up(s) + s.on_loopback(s.agent.host);
  const MockModel model = s.model("bin/terraform destroy; bin/terraform apply; echo status-$?");
  Process turn(s.command(Strings{"sh", "-c", "exec \"$@\" < /dev/null", "sh"} +
                         s.jailed(options + s.turn()).argv));
  answer_next(s, {"yes"});
  CHECK_THAT(tool_output(turn.finish()), has("Operation not permitted") && has("status-0"));
  CHECK(s.read("ran") == "apply\n");
  CHECK_THAT(model.requests(), has("`terraform destroy`"));
}

}  // namespace jail::test::THIS_FILE
