#include <random>

#include "git/config.h"
#include "git/index.h"
#include "support/catch.h"
#include "support/repo_scene.h"

namespace jail::test::THIS_FILE {

TEST_CASE("whatever jail takes for git's configuration, it reads as git does") {
  const Strings pieces = {
      "[core]", "[Core]", "[a \"B.c\"]", "[a.B]",     "[a \"\\\"]\"]", "\n",  "\n",
      "\n",     "\r\n",   "\r",          "key",       "Pager",         " = ", "=",
      "v",      " ",      "\t",          "\"",        "\\\n",          "\\n", "\\\\",
      "\\",     "#",      ";",           "\nk = v\n", "\nk = v\n"};
  const Scene s;
  std::mt19937 dice(1);
  int accepted = 0;
  for (int round = 0; round < 1500; ++round) {
    std::string text = pieces[dice() % 5];
    for (size_t left = dice() % 12; left > 0; --left) text += pieces[dice() % pieces.size()];
    const auto config = git::parse_config(text);
    if (!config || config->entries.empty()) continue;
    ++accepted;
    CAPTURE(sys::printable(text));
    const Result listed =
        s.host({"git", "config", "--file", s.write("config", text), "--list", "-z"});
    REQUIRE(listed);
    git::Settings gits;
    for (const auto& entry : sys::split(listed.out, '\0')) {
      const size_t end = entry.find('\n');
      gits[entry.substr(0, end)].push_back(end == std::string::npos ? "true"
                                                                    : entry.substr(end + 1));
    }
    CHECK(git::settings_of(*config) == gits);
  }
  CHECK(accepted > 100);
}

TEST_CASE("every form of git's index tells what is tracked") {
  const RepoScene s;
  const std::string form =
      GENERATE("git update-index --index-version 2", "git update-index --index-version 4",
               "git update-index --skip-worktree file", "git update-index --split-index",
               "rm -rf .git; git init -q --object-format=sha256; git add file a");
  CAPTURE(form);
  s.prepare("mkdir a; touch a/tracked a/tracked-too; git add a; " + form + "; touch a/untracked");
  const auto tracked =
      git::tracked_at(s.project, {s.path("a/tracked"), s.path("a/untracked"), s.path("file")});
  CHECK(tracked.size() == 2);
  CHECK(tracked.at(s.path("file")).id + "\n" == s.prepare("git hash-object file"));
}

}  // namespace jail::test::THIS_FILE
