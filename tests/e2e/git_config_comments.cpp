// Credentials in the parts of git's configuration that are not entries.
#include "support/catch.h"
#include "support/repo_scene.h"

namespace jail::test::THIS_FILE {

TEST_CASE("a credential in a comment of git's configuration is not shown, stored or lost") {
  const RepoScene s;
  s.write(".git/config", s.read(".git/config") + R"([remote "a"] ; https://me:hunter1@example.test/a
	url = https://example.test/b # was https://me:hunter2@example.test/b
	fetch = "+refs/c#token=1" # was extraHeader = hunter3
# url = https://me:hunter4@example.test/d
[url "https://hunter5@example.test/"] # for work
)");
  const std::string before = s.read(".git/config");
  const Strings mode = GENERATE(Strings{"--snapshot"}, Strings{"--draft"});
  CAPTURE(mode);
  CHECK_THAT(s.jail_sh("git config pull.rebase true; cat .git/config", mode).out,
             has("b # was https://example.test/b") && has("c#token=1") && !has("hunter"));
  if (mode[0] == "--draft") CHECK(s.jail({"apply", "--yes"}));
  CHECK(s.prepare("git config pull.rebase; grep -c hunter .git/config") == "true\n5\n");
  CHECK_THAT(s.prepare("grep -rah -e hunter -e 'for work' ~/.local/state/jail"),
             has("for work") && !has("hunter"));
  CHECK(s.jail({"undo", "--yes"}));
  CHECK(s.read(".git/config") == before);
}

}  // namespace jail::test::THIS_FILE
