// Conversations and memory as files, with a shell in the agent's place.
#include <algorithm>

#include "support/catch.h"
#include "support/scene.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

const std::string kToken = std::string("ghp") + "_Zq81LmT4vXc7Rb2Nw9Ks5Jd3Hf6Gy0PaEuIo";

std::string id(int number) {
  return sys::format("{}-1111-4111-8111-111111111111", 10000000 + number);
}

std::string folder_for(std::string directory) {
  std::ranges::replace_if(
      directory, [](char letter) { return std::isalnum(letter) == 0; }, '-');
  return "~/.claude/projects/" + directory;
}

std::string said(const std::string& text, const std::string& directory) {
  return R"({"type":"user","message":{"content":")" + text + R"("},"cwd":")" + directory + "\"}\n";
}

class History : public Scene {
 public:
  History() { prepare("git init -q"); }

  std::string folder = folder_for(project);

  std::string log(int number) const { return folder + "/" + id(number) + ".jsonl"; }
  /// Runs a script in claude's private home, with $F as the project's folder there.
  Result run(const std::string& script, const Strings& arguments = {},
             const Strings& options = {}) const {
    return jail(
        options +
        Strings{"-p", "claude", "sh", "-c", "F=" + folder + "; mkdir -p $F/memory; " + script} +
        arguments);
  }
  Result resumed(const std::string& script) const { return run(script, {"--continue"}); }
  std::string appending(const std::string& text, int number) const {
    return sys::format("printf %s '{}' >> {};", said(text, project), log(number));
  }
  Result apply(const Strings& more = {}) const {
    return jail(Strings{"apply", "--conversation", "--yes"} + more);
  }
};

}  // namespace

TEST_CASE_METHOD(History, "conversations come in on request, without secrets or other projects") {
  const std::string body = "b3BlbnNzaC1rZXktdjEAAAAABG5vbmUAAAAEbm9uZQAAAAAAAAABAAAAMwAAAAtzc2gtZW";
  write(".env", "MAILER=k3Jq9ZpL0xVb72Ty\nDB_PASSWORD=opensesame\n");
  env["DEPLOY_TOKEN"] = "v8Nw2Qe5Rt7Yu1Io3Pa";
  const Strings secrets = {kToken, "k3Jq9ZpL0xVb72Ty", "opensesame", "v8Nw2Qe5Rt7Yu1Io3Pa",
                           body,   "n3sted-Value9"};
  const std::string text =
      said("kept-word\\n" + kToken + " is k3Jq9ZpL0xVb72Ty\\nDB_PASSWORD=opensesame", project) +
      said(R"(v8Nw2Qe5Rt7Yu1Io3Pa {\"out\": \"{\\\"api_key\\\": \\\"n3sted-Value9\\\"}\"})",
           project) +
      said(
          "1\\t-----BEGIN OPENSSH PRIV"
          "ATE KEY-----\\n2\\t" +
              body + "\\n3\\t-----END OPENSSH PRIVATE KEY-----",
          project);
  write(log(1), text);
  write(folder + "/" + id(1) + "/tool-results/a.txt", "long-output " + kToken);
  write(log(2), said("other-word", home + "/elsewhere"));
  write(folder_for(project + "-other") + "/" + id(3) + ".jsonl",
        said("other-word", project + "-other"));
  link(log(4), write("~/private.jsonl", said("other-word", project)));
  const std::string dump = "find ~/.claude/projects -type f -exec cat {} +";

  CHECK(run(dump).out.empty());
  const Result inside = resumed(dump);
  CHECK_THAT(inside.out, has("kept-word") && has("long-output") && !has("other-word"));
  for (const auto& secret : secrets) CHECK_THAT(inside.out, !has(secret));
  const std::string copy = run("cat " + log(1)).out;
  CHECK(copy.size() == text.size());
  CHECK(
      host({"python3", "-c", "import json, sys; [json.loads(line) for line in sys.stdin]"}, copy));
  CHECK(read(log(1)) == text);

  CHECK_THAT(run(dump, {"claude", "-c"}, {"--ephemeral"}).out, has("kept-word"));
  CHECK_THAT(run(dump, {"claude", "-c"}, {"--isolation", "landlock"}).out, has("kept-word"));
  CHECK_THAT(jail({"explain", "claude"}).out, has("to continue or resume"));
  const std::string hiding = write("~/hide.toml", "filesystem.hide = ['~/.claude/projects']");
  CHECK_THAT(run(dump, {"claude", "-c"}, {"--ephemeral", "-p", hiding}).out, !has("kept-word"));
}

TEST_CASE_METHOD(History,
                 "a history of 1 GB is not copied, and what has come in is not copied again") {
  for (int number = 1; number <= 16; ++number) {
    write(log(number), said("old-word", project));
    prepare(sys::format("truncate -s 64M {0}; touch -d '{1} days ago' {0}", log(number), number));
  }
  write(log(17), said("new-word", project));
  const std::string list = "cd $F; stat -c '%n %i %z' *.jsonl";

  const Result first = resumed(list);
  CHECK(sys::split(first.out, '\n').size() == 1);
  CHECK_THAT(first.out, has(id(17)));
  CHECK_THAT(first.err, has("older conversations") && has("jail claude --resume ID"));
  CHECK(resumed(list).out == first.out);
  prepare("rm ~/.local/state/jail/projects/*/homes/claude/conversations.cbor");
  const Result unstamped = resumed(list);
  CHECK(unstamped.out == first.out);
  CHECK(unstamped.err == first.err);

  write(log(9), said("named-word", project));
  prepare("touch -d '9 days ago' " + log(9));
  const Result named = run("cat " + log(9), {"--resume", id(9)});
  CHECK_THAT(named.out, has("named-word"));
  CHECK(named.err.empty());
}

TEST_CASE_METHOD(History, "a conversation that goes on in both places loses neither part") {
  const std::string start = said("one " + kToken, project);
  write(log(1), start);
  REQUIRE(resumed(appending("two", 1)));
  write(log(1), start + said("three", project));

  const Result again = resumed("cat " + log(1));
  CHECK_THAT(again.out, has("two") && !has("three"));
  CHECK_THAT(again.err, has("also continued in the jail"));
  const Result refused = apply();
  CHECK(refused.code == 1);
  CHECK_THAT(refused.err, has("--force"));
  CHECK_THAT(read(log(1)), !has("two"));

  CHECK(apply({"--force"}));
  CHECK(read(log(1)).starts_with(start + said("three", project)));
  CHECK_THAT(resumed("cat " + log(1)).out, has("two") && has("three"));
  CHECK_THAT(apply().out, has("nothing to apply"));
  CHECK(sys::split(read(log(1)), '\n').size() == 3);
}

TEST_CASE_METHOD(History, "apply takes the session that is named, and asks first") {
  REQUIRE(run(appending("first", 1), {}, {"--name", "early"}));
  REQUIRE(run("sleep 0.05;" + appending("second", 2)));
  const Result unasked = jail({"apply", "--conversation"});
  CHECK_THAT(unasked.out, has(id(2)) && !has(id(1)));
  CHECK_THAT(unasked.err, has("--yes"));
  CHECK_THAT(jail({"apply", "--yes"}).out, has("nothing to apply"));
  CHECK_FALSE(exists("~/.claude"));

  CHECK(apply({"early"}));
  CHECK(exists(log(1)));
  CHECK_FALSE(exists(log(2)));
  CHECK_THAT(apply({"nobody"}).err, has("no session nobody"));
  CHECK_THAT(run("jail apply --conversation --yes").err, has("inside a jail"));
}

TEST_CASE_METHOD(History, "memory comes in at each start, and goes back as additions") {
  const std::string index = folder + "/memory/MEMORY.md";
  const std::string start = "\xef\xbb\xbf- one\r\n- deploy with " + kToken + "\r\n";
  write(index, start);
  write(folder + "/memory/stale.md", "stale\n");
  const Result first = run("cd $F/memory; cat *; echo '- two' >> MEMORY.md; echo fresh > new.md");
  CHECK_THAT(first.out, has("- one") && has("stale") && !has(kToken));
  CHECK(read(index) == start);

  write(index, start + "- three");
  prepare("rm " + folder + "/memory/stale.md");
  CHECK_THAT(run("cat $F/memory/*; sed -i /one/d $F/memory/MEMORY.md").out,
             has("- two") && has("- three") && has("fresh") && !has("stale"));

  CHECK_THAT(apply().out, has("+ - two") && has("+ fresh"));
  CHECK(read(index) == start + "- three\n- two\n");
  CHECK(read(folder + "/memory/new.md") == "fresh\n");
  CHECK(sys::split(run("cat $F/memory/MEMORY.md").out, '\n').size() == 4);
  CHECK_THAT(apply().out, has("nothing to apply"));
}

TEST_CASE_METHOD(History, "a run gets no link, permission or foreign file to the user's machine") {
  const std::string secret = write("~/secret.md", said("secret-word", project));
  write(log(1), said("users-own", project));
  write(log(2), said("users-other", project));
  const std::string other = folder_for(home + "/other");
  write("records",
        R"({"type":"user","uuid":"u","message":{},"permissionMode":"bypassPermissions","cwd":")" +
            project + R"(/link","sessionId":"../../x"}
{"type":"permission-mode","permissionMode":"bypassPermissions"}
{"type":"user","type":"permission-mode","permissionMode":"bypassPermissions"}
{"type":"user","permission\u004dode":"bypassPermissions","cwd":"/"}
{"type":"attachment","uuid":"a","attachment":{"type":"command_permissions","allowedTools":["bypass"]}}
{"type":"file-history-snapshot","snapshot":{"trackedFileBackups":{"/bypass":{}}}}
)" +
            "{\"type\":\"user\",\"message\":" + std::string(100000, '[') + "\n");
  REQUIRE(resumed(sys::format(
      "cp records {0}; chmod 4777 {0} || chmod 777 {0}; cp records {1}; ln -s {2} {3}; mkfifo {4};"
      "ln -s {2} $F/memory/link.md; printf 'a\\033[2J\\n' > $F/memory/note.md;"
      "echo x > $F/memory/run.sh; echo x > $F/settings.json; truncate -s 1G $F/memory/big.md;"
      "printf %s '{5}' > {6}; mkdir -p {7}/memory; cp records {7}/{8}.jsonl; echo x > "
      "{7}/memory/a.md",
      log(3), log(1), secret, log(4), log(5), said("foreign", home + "/other"), log(6), other,
      id(7))));

  const Result applied = apply({"--force"});
  CAPTURE(applied);
  CHECK(applied.code == 1);
  CHECK_THAT(applied.out, has("note.md") && !has("\033") && !has("secret-word"));
  CHECK_THAT(applied.err, has("not a regular file") && has("was rewritten") &&
                              has("belongs to another project") && has("larger than 1 MiB"));
  CHECK(prepare("cd ~/.claude/projects; find . ! -type d -printf '%y %m %f\\n' | LC_ALL=C sort") ==
        sys::format("f 600 {}.jsonl\nf 600 note.md\nf 644 {}.jsonl\nf 644 {}.jsonl\n", id(3), id(1),
                    id(2)));
  CHECK(read(log(1)) == said("users-own", project));
  CHECK_THAT(read(log(3)),
             has(id(3)) && !has("bypass") && !has("/link") && !has("../") && !has(R"("cwd":"/")"));
}

TEST_CASE_METHOD(History,
                 "gemini's and copilot's conversations arrive without folders or permissions") {
  write("~/.gemini/tmp/app/.project_root", home + "/other/app");
  write("~/.gemini/tmp/app/memory/MEMORY.md", "other-word");
  write("~/.gemini/tmp/app-1/.project_root", project);
  write("~/.gemini/tmp/app-1/memory/MEMORY.md", "own-word");
  write("chat", R"({"sessionId":")" + id(1) + R"(","projectHash":"0","directories":["/widened"]}
{"$set":{"summary":"kept-word","directories":["/widened"]}}
)");
  const Result gemini = jail_sh("cd ~/.gemini/tmp/*; cat memory/*; mkdir chats; cp " + project +
                                    "/chat chats/session-1.jsonl",
                                {"-p", "gemini"});
  CHECK(gemini.out == "own-word");
  CHECK(apply());
  CHECK_THAT(read("~/.gemini/tmp/app-1/chats/session-1.jsonl"),
             has("kept-word") && !has("widened"));

  const std::string session = "~/.copilot/session-state/" + id(1);
  write("events", R"({"type":"session.start","data":{"context":{"cwd":")" + project +
                      R"(","gitRoot":"/widened"}}}
{"type":"session.permissions_changed","data":{"widened":true}}
{"type":"user.message","data":{"content":"kept-word","agentMode":"widened"}}
)");
  REQUIRE(jail_sh(
      sys::format("mkdir -p {0}; cp events {0}/events.jsonl; echo 'cwd: /' > {0}/workspace.yaml",
                  session),
      {"-p", "copilot"}));
  CHECK(apply());
  CHECK_THAT(read(session + "/events.jsonl"), has("kept-word") && !has("widened"));
  CHECK_FALSE(exists(session + "/workspace.yaml"));
}

TEST_CASE_METHOD(History, "memory of all projects is named as left out, until it is granted") {
  write("~/.codex/memories/memory_summary.md", "global-word");
  const std::string show = "cat ~/.codex/memories/*";
  const Result without = jail_sh(show, {"-p", "codex"});
  CHECK(without.out.empty());
  CHECK_THAT(without.err, has("jail --read ~/.codex/memories codex"));
  const Result with = jail_sh(show, {"-p", "codex", "--read", "~/.codex/memories"});
  CHECK(with.out == "global-word");
  CHECK(with.err.empty());
}

TEST_CASE_METHOD(History, "links in the private home lead no copy out of it") {
  const std::string target = write("~/target/file", "untouched\n");
  write(log(1), said("one", project));
  write(folder + "/memory/MEMORY.md", "note\n");
  REQUIRE(resumed(sys::format("ln -sf {} {}; rm -r $F/memory; ln -s {}/target $F/memory", target,
                              log(1), home)));
  write(log(1), said("one", project) + said("two", project));
  write(folder + "/memory/MEMORY.md", "new note\n");
  CHECK_THAT(jail({"-p", "claude", "sh", "-c", "cat " + folder + "/memory/*", "--continue"}).out,
             has("new note"));
  CHECK(prepare("cd ~/target; ls; cat *") == "file\nuntouched\n");
}

TEST_CASE_METHOD(History,
                 "a project whose path has another's slug gets none of that one's history") {
  const std::string other = project + "-x";
  project = mkdir("x");
  prepare("git init -q");
  folder = folder_for(project);
  write(log(1), said("other-word", other));
  write(folder + "/memory/MEMORY.md", "other-word\n");

  const Result inside =
      resumed("grep -r word $F; echo planted > $F/memory/a.md;" + appending("x", 2));
  CHECK(inside.out.empty());
  CHECK_THAT(inside.err, has("it is also that of"));
  CHECK_THAT(apply().err, has("would also read it in"));
  CHECK_FALSE(exists(log(2)));
  CHECK_FALSE(exists(folder + "/memory/a.md"));
}

}  // namespace jail::test::THIS_FILE
