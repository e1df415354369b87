// What the real git-lfs installs in a repository passes for harmless, and nothing near it does.
// A draft that is put on a branch keeps its large files.

#include "git/keys.h"
#include "git/stock_hooks.h"
#include "support/catch.h"
#include "support/repo_scene.h"

namespace jail::test::THIS_FILE {
namespace {

TEST_CASE("git-lfs's hooks are known by their exact text and their names") {
  const Scene s;
  s.prepare("git init -q --template=; git lfs install --local");
  const Strings names = sys::split(s.prepare("ls .git/hooks"), '\n');
  REQUIRE(names.size() == 4);
  for (const auto& name : names) {
    CAPTURE(name);
    const std::string hook = s.read(".git/hooks/" + name);
    CHECK(git::is_stock_hook(name, hook));
    CHECK_FALSE(git::is_stock_hook(name, hook + "true\n"));
    CHECK_FALSE(git::is_stock_hook(name == "pre-push" ? "post-merge" : "pre-push", hook));
  }
  // As version 3.7 writes it.
  CHECK(git::is_stock_hook(
      "post-commit",
      "#!/bin/sh\n"
      R"(command -v git-lfs >/dev/null 2>&1 || { printf >&2 "\n%s\n\n" "This repository is )"
      "configured for Git LFS but 'git-lfs' was not found on your path. If you no longer wish to "
      "use Git LFS, remove this hook by deleting the 'post-commit' file in the hooks directory "
      "(set by 'core.hookspath'; usually '.git/hooks').\"; exit 2; }\n"
      "git lfs post-commit \"$@\"\n"));
}

TEST_CASE("git-lfs's filter, and the notes of other tools, are harmless settings") {
  const Scene s;
  s.prepare(std::string("git init -q; git config branch.main.vscode-merge-base origin/main;"
                        "git config submodule.lib.ignore dirty; git lfs install --local ") +
            GENERATE("", "--skip-smudge"));
  const auto settings = git::settings_in(s.read(".git/config"));
  REQUIRE(settings.value().contains("filter.lfs.process"));
  for (const auto& [key, values] : *settings) {
    CAPTURE(key);
    CHECK(git::is_harmless(key, values, {}));
  }
  CHECK_FALSE(git::is_harmless("filter.lfs.clean", {"git-lfs clean -- %f; true"}, {}));
  CHECK_FALSE(git::is_harmless("filter.other.clean", {"git-lfs clean -- %f"}, {}));
  CHECK_FALSE(git::is_harmless("filter.lfs.clean", {}, {}));
}

}  // namespace
TEST_CASE("apply --branch commits git-lfs's files as git would, with their contents") {
  const RepoScene s;
  s.prepare("git lfs install --local; git lfs track '*.bin'; git add -A; git commit -qm track");
  REQUIRE(
      s.jail_sh("seq 900 > done.bin; git add -A; git commit -qm one; seq 2000 > 'new one.bin';"
                "touch empty.bin; echo plain > text",
                {"--draft", "--name", "one"}));
  REQUIRE(s.jail({"apply", "one", "--yes", "--branch", "one"}));
  REQUIRE(s.jail({"discard", "one", "--yes"}));
  CHECK(s.prepare("git show 'one:new one.bin' one:done.bin one:empty.bin one:text") ==
        s.prepare("for n in 2000 900; do seq $n > ~/f; git lfs pointer --file ~/f; done") +
            "plain\n");
  CHECK(s.prepare("git switch -q one; git lfs fsck >&2; cat done.bin new*; git status -s") ==
        s.prepare("seq 900; seq 2000"));
}

TEST_CASE("apply --branch commits no file without its filter") {
  const RepoScene s;
  s.write(GENERATE(".gitattributes", ".git/info/attributes", "~/.config/git/attributes"),
          "*.txt filter=crypt\n");
  REQUIRE(s.jail_sh("echo clear > a.txt; echo b > b", {"--draft", "--name", "one"}));
  const Strings apply = {"apply", "one", "--yes", "--branch", "one"};
  CHECK_THAT(s.jail(apply).err, has("a.txt") && has("crypt"));
  CHECK_FALSE(s.host_sh("git rev-parse --verify one"));
  CHECK(s.jail(apply + Strings{"--", "b"}));
  CHECK(s.prepare("git show one:b") == "b\n");
}

}  // namespace jail::test::THIS_FILE
