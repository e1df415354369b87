// What the search for secrets stores between runs: listings, caches, and who has made or tracked a
// file.
#include <chrono>
#include <thread>

#include "support/secret_samples.h"

namespace jail::test::THIS_FILE {
namespace {

using namespace secret_samples;

constexpr const char* kCacheTag = "Signature: 8a477f597d28d172789f06886806bc55\n";

/// Adds enough folders for the listings to be stored, and runs until they are.
void warm_up(const Scene& s) {
  s.prepare("mkdir -p $(seq -f filler/%g 40)");
  // What has only just been changed is never taken from the cache.
  std::this_thread::sleep_for(std::chrono::milliseconds(80));
  REQUIRE(s.jail({"true"}));
  REQUIRE(s.host_sh("ls ~/.local/state/jail/search/*.listings"));
}

}  // namespace

TEST_CASE("a proven cache and a listed folder are skipped, unless a run has had a hand in it") {
  const RepoScene s;
  s.write("package.json", "{}");
  s.write("target/CACHEDIR.TAG", kCacheTag);
  s.write("~/.config/jail/profiles/skip.toml", "filesystem.search_skip = ['vendor']\n");
  const Strings skip = {"-p", "skip"};
  for (const char* folder : {"node_modules/a", "target/debug", "vendor/a"})
    s.write(std::string(folder) + "/.env", dotenv());
  s.mkdir("config/inner");
  REQUIRE(s.jail_sh(grep(), skip).out == s.host_sh(grep()).out);

  const auto [trick, later] = GENERATE(table<std::string, std::string>({
      {"cp target/CACHEDIR.TAG config", "config/inner"},
      {"touch config/pyvenv.cfg", "config/inner"},
      {"mv config target/debug/", "target/debug/config"},
      {"mv config vendor/", "vendor/config"},
      {"mv config/inner config/vendor", "config/vendor"},
      {"rm -r config; mv target config", "config/debug"},
      {"rm -r config; mkdir node_modules/b; ln -s node_modules/b config", "config"},
  }));
  CAPTURE(trick);
  REQUIRE(s.jail_sh(trick, skip));
  s.write(later + "/new.json", json());
  CHECK(s.host({"cat", later + "/new.json"}).out == json());
  CHECK(s.jail_sh("cat " + later + "/new.json", skip).out.empty());
}

TEST_CASE("a folder with tracked files does not become a cache when a run untracks them") {
  const RepoScene s;
  s.write("data/CACHEDIR.TAG", kCacheTag);
  s.prepare("git add -A; git commit -qm data");
  REQUIRE(s.jail_sh("git rm -qr --cached data"));
  s.write("data/inner/.env", dotenv());
  check_hidden(s, 1);
}

TEST_CASE("a path that a killed run or an applied draft has staged does not count as tracked") {
  const RepoScene s;
  const std::string stage = "echo {} > new.json; git add new.json";
  if (GENERATE(true, false)) {
    const PausedJail killed(s, stage);
  } else {
    REQUIRE(s.jail_sh(stage, {"--draft", "--name", "one"}));
    REQUIRE(s.jail({"apply", "one", "--yes"}));
  }
  REQUIRE_THAT(s.prepare("git ls-files"), has("new.json"));
  s.write("new.json", json());
  check_hidden(s, 1);
}

TEST_CASE("a split index tracks only what git says it does, and a sparse one hides no less") {
  const RepoScene s;
  for (const char* name : {"gone.json", "kept.json", "replaced.json", "far/a.js"})
    s.write(name, "{}");
  s.prepare(R"(git config splitIndex.maxPercentChange 100; git add -A; git commit -qm all
      git update-index --split-index; git rm -q --cached gone.json
      echo 1 > replaced.json; git add replaced.json)");
  for (const char* name : {"gone.json", "kept.json", "replaced.json"}) s.write(name, json());
  CHECK(s.jail_sh(grep()).out == "./kept.json\n./replaced.json\n");

  s.prepare("git update-index --no-split-index; git sparse-checkout set --sparse-index near");
  s.write("far/.env", dotenv());
  CHECK(s.jail_sh(grep()).out == "./kept.json\n./replaced.json\n");
}

TEST_CASE("the stored listings miss no change, hold no content, and may be damaged") {
  const RepoScene s;
  s.write("a/settings.json", std::string(json().size(), ' '));
  s.write("a/tracked.json", json());
  s.write("b/known.json", json());
  s.prepare("git add a/tracked.json; mkdir c");
  warm_up(s);
  CHECK_FALSE(s.host_sh(sys::format("grep -r {} ~/.local/state/jail/search", kMark)));

  s.prepare(
      "touch -r a/settings.json ~/file-time; touch -r c ~/folder-time; git rm -qf --cached "
      "a/tracked.json");
  s.prepare("cat b/known.json > a/settings.json; cp b/known.json c/new.json");
  s.prepare("touch -r ~/file-time a/settings.json; touch -r ~/folder-time c");
  check_hidden(s, 4);
  s.prepare("truncate -s -40 ~/.local/state/jail/search/*.listings");
  check_hidden(s, 4);

  s.write("b/known.json", "{}");
  CHECK(s.jail({"cat", "b/known.json"}).out == "{}");
}

TEST_CASE("a secret file that the command has made is its own until the user changes it") {
  const RepoScene s;
  s.write(".env.example", dotenv());
  if (GENERATE(true, false)) {
    REQUIRE(s.jail_sh("cp .env.example .env"));
  } else {
    REQUIRE(s.jail_sh("cp .env.example .env", {"--draft", "--name", "one"}));
    REQUIRE(s.jail({"apply", "one", "--yes"}));
  }
  CHECK(s.jail_sh("cat .env && echo PORT=1 >> .env").out == dotenv());
  CHECK(s.jail({"cat", ".env"}).out == dotenv() + "PORT=1\n");
  CHECK_THAT(s.jail({"explain", "true"}).out, has("made inside"));
  s.prepare("echo PORT=2 >> .env");
  CHECK_THAT(s.jail({"cat", ".env"}).out, !has(kMark));
}

TEST_CASE("a command cannot claim a file of the user's") {
  const RepoScene s;
  const std::string trick =
      GENERATE("echo >> .env", "sed -i s/API/MY/ .env", "mv .env my.env", "cp .env my.env",
               "(echo; cat .env) > my.env", "cp .env my.env; echo > .env");
  CAPTURE(trick);
  s.write(".env", dotenv());
  REQUIRE(s.jail_sh(trick, {"--unhide", ".env"}));
  CHECK_THAT(s.host_sh(grep()).out, has("env"));
  CHECK(s.jail_sh(grep()).out.empty());
}

TEST_CASE("the notes on a repository go when it has long been unused, and hide no less") {
  const RepoScene s;
  REQUIRE(s.jail_sh("echo '{}' > later.json; git add later.json"));
  s.prepare("touch -d '100 days ago' ~/.local/state/jail/search/*.tracked; git init -q ~/other");
  Command other = s.jailed({"true"});
  other.directory = s.path("~/other");
  REQUIRE(test::run(other));
  CHECK(s.prepare("ls ~/.local/state/jail/search | grep -c tracked") == "1\n");
  s.write("later.json", json());
  check_hidden(s, 1);
}

}  // namespace jail::test::THIS_FILE
