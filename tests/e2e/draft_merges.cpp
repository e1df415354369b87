// `jail apply` on a host that has moved on.
#include "support/catch.h"
#include "support/new_git.h"
#include "support/repo_scene.h"
#include "support/world.h"

namespace jail::test::THIS_FILE {
namespace {

const Strings kDraft = {"--draft", "--name", "try"};

/// A repository with a file of 100 lines.
struct MergeScene : RepoScene {
  explicit MergeScene(const std::string& options = "") {
    if (!options.empty()) start_again_with(*this, options);
    prepare("seq 100 > lines; git add lines; git commit -qm lines");
  }

  /// With the scene's own git, which may be newer than the system's.
  Strings draft_options() const {
    const std::string tools = std::string(kBuildDir) + "/tools/new-git";
    return env.at("PATH").starts_with(tools) ? kDraft + Strings{"--read", tools} : kDraft;
  }
  Result draft(const std::string& script) const {
    return jail_sh("set -e; " + script, draft_options());
  }
  Result apply(const Strings& options = {}) const {
    return jail(Strings{"apply", "try", "--yes"} + options);
  }
  std::string edits(const std::string& source = "cat lines") const {
    return prepare(source + " | grep -n '[a-z]' | xargs");
  }
  std::string subjects(const std::string& branch = "HEAD") const {
    return prepare("git log --no-merges --format=%s " + branch + " | sort | xargs");
  }
};

constexpr const char* kDraftCommit = "sed -i 1s/.*/draft/ lines; git commit -qam drafted";
constexpr const char* kHostCommit = "sed -i 99s/.*/host/ lines; git commit -qam mine";

}  // namespace

TEST_CASE("a draft and the host each commit to main, and apply merges them") {
  const auto [options, before, after] = GENERATE(table<std::string, std::string, std::string>(
      {{"", "true", "true"},
       {"", "git gc -q", "git gc -q"},
       {"--object-format=sha256", "true", "true"},
       {"--ref-format=reftable", "true", "git gc -q"}}));
  CAPTURE(options, before, after);
  const MergeScene s(options);
  s.prepare(before);
  REQUIRE(s.draft(kDraftCommit));
  s.prepare(std::string(kHostCommit) + "; " + after);
  const std::string mine = s.prepare("git rev-parse HEAD");

  const Result applied = s.apply();
  CHECK(applied);
  CHECK_THAT(applied.err, has("merged with your changes: lines") && has("main has a merge"));
  CHECK(s.edits() == "1:draft 99:host\n");
  CHECK(s.edits("git show HEAD:lines") == "1:draft 99:host\n");
  CHECK(s.subjects() == "drafted first lines mine\n");
  CHECK(s.prepare("git rev-parse HEAD^") == mine);
  CHECK(s.status().empty());
  CHECK(s.host_sh("git fsck --strict && ! ls .git/objects | grep tmp"));

  CHECK(s.jail({"undo", "--yes"}));
  CHECK(s.prepare("git rev-parse HEAD") == mine);
  CHECK(s.edits() == "99:host\n");
  CHECK(s.status().empty());
}

TEST_CASE("a commit that a draft has packed is merged, though the host has a loose ref") {
  const MergeScene s;
  s.prepare("git gc -q");
  REQUIRE(s.draft(std::string(kDraftCommit) + "; git gc -q"));
  s.prepare(kHostCommit);
  CHECK(s.apply());
  CHECK(s.subjects() == "drafted first lines mine\n");
}

TEST_CASE("commits, staged lines, unstaged lines, modes and stashes of both sides are merged") {
  const MergeScene s(GENERATE("", "--ref-format=reftable"));
  s.prepare("echo old > file; git stash -qm old");
  REQUIRE(
      s.draft(std::string(kDraftCommit) + R"(; git stash drop -q; echo d > file; git stash -qm draft
      git tag v1; sed -i 20s/.*/staged/ lines; git add lines; sed -i 30s/.*/loose/ lines; git gc -q)"));
  s.prepare(std::string(kHostCommit) + R"(; echo h > file; git stash -qm host; git tag v2
      sed -i 70s/.*/staged/ lines; git add lines; sed -i 80s/.*/loose/ lines; chmod +x lines)");
  CHECK(s.apply());
  CHECK(s.edits("git show HEAD:lines") == "1:draft 99:host\n");
  CHECK(s.edits("git show :lines") == "1:draft 20:staged 70:staged 99:host\n");
  CHECK(s.edits() == "1:draft 20:staged 30:loose 70:staged 80:loose 99:host\n");
  CHECK(s.prepare("test -x lines; git tag; git stash list --format=%s") ==
        "v1\nv2\nOn main: draft\nOn main: host\n");
}

TEST_CASE("a real conflict changes nothing, and --branch puts the draft on a new branch") {
  const MergeScene s;
  const bool commits = GENERATE(true, false);
  CAPTURE(commits);
  s.write("~/.config/git/ignore", "*.swp\n");
  REQUIRE(s.draft(std::string(commits ? kDraftCommit : "sed -i 1s/.*/draft/ lines") + R"(
      echo built/ > .gitignore; mkdir built new; echo a | tee built/a a.swp .envrc > 'new/:odd name'
      ln -s lines link; rm file)"));
  s.prepare("sed -i '1s/.*/host/; 50s/.*/host/' lines; git commit -qam mine");
  const std::string before = s.listing();

  const Result refused = s.apply();
  CHECK(refused.code == 1);
  CHECK_THAT(refused.err, has("nothing was applied: lines") && has("jail apply try --branch NAME"));
  for (const char* name : {"main", "main/a", "a..b"})
    CHECK(s.apply({"--branch", name}).code == 125);
  CHECK(s.listing() == before);

  CHECK(s.apply({"--branch", "idea"}));
  CHECK(s.edits("git show idea:lines") == "1:draft\n");
  CHECK(s.prepare("git ls-tree -r --name-only idea") == ".gitignore\nlines\nlink\nnew/:odd name\n");
  CHECK(s.prepare("git log --format=%s idea") ==
        std::string("Add the uncommitted changes of the draft try\n") +
            (commits ? "drafted\n" : "") + "lines\nfirst\n");
  CHECK(s.prepare("git branch --show-current; git status -s; ls; git fsck --strict") ==
        "main\nfile\nlines\n");
  CHECK(s.jail({"undo", "--yes"}));
  CHECK(s.prepare("git branch") == "* main\n");

  CHECK(s.apply({"--force"}));
  CHECK(s.edits() == "1:draft\n");
  CHECK_THAT(s.subjects(), has("mine") && has(commits ? "drafted" : "lines"));
}

TEST_CASE("a draft may rewrite a branch only where the host has not moved it") {
  const MergeScene s;
  const std::string packs = GENERATE("true", "git gc -q");
  const std::string script =
      GENERATE("git commit -q --amend -m reworded", "git reset -q --soft HEAD^",
               "git checkout -qb idea; git branch -qD main");
  CAPTURE(packs, script);
  s.prepare(packs);
  REQUIRE(s.draft(script));
  s.prepare("git commit -q --allow-empty -m mine; " + packs);
  CHECK(s.apply().code == 1);
  CHECK(s.subjects("main") == "first lines mine\n");

  if (GENERATE(true, false)) {
    CHECK(s.apply({"--force"}));
    CHECK_THAT(s.subjects("main"), has("mine"));
  } else {
    s.prepare("git reset -q --soft HEAD^");
    CHECK(s.apply());
    CHECK_THAT(s.host_sh("git log --format=%s main").out, !has("lines"));
  }
}

TEST_CASE("a draft that stays is merged again, also after an undo") {
  const MergeScene s;
  REQUIRE(s.draft(std::string(kDraftCommit) + "; echo a > .envrc"));
  s.prepare(kHostCommit);
  CHECK(s.apply());
  CHECK(s.jail({"undo", "--yes"}));
  CHECK(s.apply());
  CHECK(s.edits() == "1:draft 99:host\n");
  REQUIRE(s.draft("sed -i 2s/.*/again/ lines; git commit -qam again"));
  CHECK(s.apply());
  CHECK(s.edits() == "1:draft 2:again 99:host\n");
  CHECK(s.subjects() == "again drafted first lines mine\n");
  CHECK(s.status().empty());
}

TEST_CASE("what the user does during a run is merged, whatever the clock says") {
  MergeScene s;
  const Strings options =
      kDraft + Strings{"-p", s.write("~/p.toml", GENERATE("", "filesystem.monitor = false"))};
  const std::string step = GENERATE("60", "-60");
  CAPTURE(s.read("~/p.toml"), step);
  s.env["LD_PRELOAD"] = kShim;
  s.env["SHIM_CLOCK_STEP"] = step;
  s.prepare("echo fresh > untouched");
  PausedJail run(s, std::string(kDraftCommit) + "; echo draft | tee untouched > file", "true",
                 options);
  s.prepare(std::string(kHostCommit) + "; cp -p file ~/old; echo own > file; touch -r ~/old file");
  run.go_on();

  CHECK_THAT(s.apply().err, has("nothing was applied: file\n"));
  CHECK(s.read("file") == "own\n");
  CHECK(s.jail({"discard", "--yes", "--", "file"}));
  CHECK(s.apply());
  CHECK(s.edits() == "1:draft 99:host\n");
  CHECK(s.read("file") + s.read("untouched") == "own\ndraft\n");
}

TEST_CASE("a draft that goes on from an outdated file does not undo the user's edit") {
  const MergeScene s;
  const Strings options =
      kDraft + Strings{"-p", s.write("~/p.toml", GENERATE("", "filesystem.monitor = false"))};
  PausedJail run(s, "exec 3< lines", "sed -i 1s/.*/draft/ lines", options);
  s.prepare("sed -i 99s/.*/host/ lines");
  run.go_on();
  CHECK(s.apply());
  CHECK(s.edits() == "1:draft 99:host\n");
}

TEST_CASE("a draft's work in other repositories arrives: merged, new or deleted") {
  const RepoScene s;
  s.prepare(R"(for r in kept gone; do git init -q $r; seq 100 > $r/lines
      git -C $r add lines; git -C $r commit -qm lines; done; rm -r gone/.git/hooks)");
  REQUIRE(
      s.jail_sh(std::string("set -e; rm -rf gone; git clone -q --no-hardlinks . new; cd kept; ") +
                    kDraftCommit,
                kDraft));
  s.prepare(std::string("cd kept; ") + kHostCommit);
  CHECK(s.jail({"apply", "--yes", "--", ".", "gone/.git/config"}));
  CHECK(s.prepare("ls; git -C new log --format=%s; cd kept; git status -s; git show HEAD:lines | "
                  "grep '[a-z]'") == "file\nkept\nnew\nfirst\ndraft\nhost\n");
}

TEST_CASE("a draft's switch of branches is followed if the host has not moved") {
  const MergeScene s(GENERATE("", "--ref-format=reftable"));
  s.prepare(GENERATE("true", "git update-index --split-index"));
  REQUIRE(s.draft(std::string("git switch -qc idea; ") + kDraftCommit + "; git mv file moved"));
  CHECK(s.apply());
  CHECK(s.prepare("git branch --show-current; git status -s") == "idea\nR  file -> moved\n");
  CHECK(s.subjects("main") == "first lines\n");
}

TEST_CASE("a file that the user adds to a folder that the draft deletes is kept") {
  const RepoScene s;
  s.prepare("mkdir old; touch old/a");
  PausedJail run(s, "rm -r old", "true", kDraft);
  s.write("old/during", "");
  run.go_on();
  s.write("old/after", "");
  CHECK(s.jail({"apply", "--yes"}));
  CHECK(s.prepare("ls old") == "after\nduring\n");
}

}  // namespace jail::test::THIS_FILE
