// What the real git-lfs installs in a repository passes for harmless, and nothing near it does.

#include "git/keys.h"
#include "git/stock_hooks.h"
#include "support/catch.h"
#include "support/scene.h"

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
}  // namespace jail::test::THIS_FILE
