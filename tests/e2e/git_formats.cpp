#include <random>

#include "git/config.h"
#include "git/index.h"
#include "git/refs.h"
#include "git/staged.h"
#include "support/catch.h"
#include "support/new_git.h"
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

TEST_CASE("refs and reflogs are read as git reads them, however they are stored") {
  RepoScene s;
  const std::string format = GENERATE("", "--object-format=sha256", "--ref-format=reftable",
                                      "--ref-format=reftable --object-format=sha256");
  CAPTURE(format);
  start_again_with(s, format);
  s.prepare(R"(
    for i in $(seq 600); do echo "create refs/tags/many/$i HEAD"; done | git update-ref --stdin
    git tag -am note annotated; git branch moved; git branch deleted; git pack-refs --all
    git commit -q --allow-empty -m second; git branch -f moved; git branch -qD deleted
    git symbolic-ref refs/remotes/origin/HEAD refs/heads/moved
    for i in 1 2 3; do echo $i > file; TZ=NST+3:30 git stash -qm "stash $i"; done
    git stash drop -q 'stash@{1}'
    git worktree add -q --detach ../linked HEAD~; git -C ../linked update-ref refs/bisect/bad HEAD)");
  for (const std::string& top : {s.project, s.path("~/src/linked")}) {
    const git::Refs refs = git::read_refs(host::repository_of(top).value());
    std::string listed;
    for (const auto& ref : refs) {
      listed +=
          git::resolve_ref(ref.first, [&](const std::string& name) { return refs.at(name); }) +
          " " + ref.first + "\n";
    }
    CHECK(listed == s.prepare("git -C " + top + " show-ref --head"));
  }
  const git::Reflog stashes = git::RefStore(s.path(".git")).log(git::kStash);
  REQUIRE(stashes.size() == 2);
  CHECK(git::new_id_of_entry(stashes[0].line) + "\n" == s.prepare("git rev-parse 'stash@{1}'"));
  CHECK(stashes[1].line.ends_with(" -0330\tOn main: stash 3"));
}

TEST_CASE("two indexes of any form are compared by what they stage") {
  const RepoScene s;
  const std::string form = GENERATE("--index-version 2", "--index-version 4", "--split-index");
  CAPTURE(form);
  s.prepare("for i in $(seq 100 299); do echo $i > f$i; done; git add .; git update-index " + form +
            "; cp .git/index old; echo new | tee f170 > f171x; touch -d yesterday f100"
            "; git add f170 f171x f100; git rm -qf f250; git update-index --skip-worktree f299");
  Strings seen;
  for (const auto& [path, before, after] :
       git::compare_indexes(git::open_index(s.path("old")), git::open_index(s.path(".git/index")),
                            host::repository_of(s.project).value())) {
    seen.push_back((before.empty() ? "+" : (after.empty() ? "-" : "")) + path);
    if (path == "f170")
      CHECK(after == "100644 " + s.prepare("git hash-object f170 | tr -d '\\n'") + " 0 \n");
  }
  CHECK(seen == Strings{"f170", "+f171x", "-f250", "f299"});
}

}  // namespace jail::test::THIS_FILE
