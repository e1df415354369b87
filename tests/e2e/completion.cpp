#include "support/catch.h"
#include "support/pty.h"
#include "support/scene.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

TEST_CASE_METHOD(Scene,
                 "completion knows options, subcommands, profiles and where a command starts") {
  const auto answer = [&](const Strings& words) { return jail(Strings{"__complete"} + words).out; };
  write("~/.config/jail/profiles/mine.toml", "description = 'My own'");
  write("~/.config/jail/profiles/mine;x.toml", "");
  CHECK_THAT(answer({"--host-p"}), has("nothing\n--host-port\t"));
  CHECK_THAT(answer({"-C", ".", "doc"}), has("commands\ndoctor\t"));
  CHECK_THAT(answer({""}), has("\nexplain\t") && !has("__"));
  CHECK_THAT(answer({"doctor", "--"}), has("--apparmor-profile") && !has("--allow"));
  CHECK(answer({"-p", "min"}) == "files\nmine\tMy own\n");
  CHECK(answer({"profiles", "show", "min"}) == "nothing\nmine\tMy own\n");
  CHECK(answer({"profiles", "check", ""}) == "files\n");
  CHECK(answer({"completion", ""}) == "nothing\nbash\t\nzsh\t\nfish\t\n");
  CHECK(answer({"explain", "-C", ""}) == "folders\n");
  CHECK(answer({"--allow", "doctor", "-q", "git", "--"}) == "arguments 4\n");
  CHECK(answer({"--", "doctor", ""}) == "arguments 2\n");
  CHECK(jail({"completion", "csh"}).code == 125);
}

TEST_CASE_METHOD(Scene, "each shell completes with its script") {
  const std::string shell = GENERATE("bash", "zsh", "fish");
  CAPTURE(shell);
  link("~/bin/jail", kJail);
  write("notes.txt", "");
  env["PATH"] = path("~/bin:") + env["PATH"];
  write("~/.bashrc", "source <(jail completion bash); PS1='ready> '");
  write("~/.zshrc",
        "autoload compinit; compinit -uD; source <(jail completion zsh); PS1='ready> '");
  write("~/.config/fish/config.fish",
        "jail completion fish | source; function fish_prompt; echo 'ready> '; end");
  mkdir("~/.local/share/fish/generated_completions");  // Or fish reads every man page.

  Pty terminal(command({shell, "-i"}));
  terminal.expect("ready>");
  terminal.type("jail --allow a.test:22 -p lockd\t--read note\t--repo\t/dev/stdout true\r");
  // The run starts only if the profile, the file and the option were all completed.
  terminal.expect("exit_code");
  CHECK_THAT(terminal.expect("signal"), has(" 0,"));
}

}  // namespace
}  // namespace jail::test::THIS_FILE
