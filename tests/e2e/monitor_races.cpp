// A path that changes while the write monitor works on it reaches no file that is protected.

#include <filesystem>
#include <optional>

#include "support/catch.h"
#include "support/scene.h"
#include "support/sessions.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

/// A folder to write in, with guarded files in it and other files beside it; and a hidden file.
class Race {
 public:
  Race(const Scene& scene, std::string folder) : scene_(scene), folder_(std::move(folder)) {
    scene.write(folder_ + "/flip.py",
                scene.read(sys::format("{}/tests/mocks/flipped_paths.py", kSourceDir)));
    scene.write(folder_ + "/.envrc", "guarded\n");
    scene.write(folder_ + "/.vscode/tasks.json", "guarded\n");
    scene.write("hidden", "SECRET\n");
    scene.write(folder_ + "-readable/file", "readable\n");
    scene.write(folder_ + "-private/file", "SECRET\n");
    scene.mkdir(folder_ + "/.claude");
  }

  Strings options() const {
    const std::string profile = sys::format("filesystem.hide = ['{}/hidden']\n", scene_.project);
    return {"--snapshot", "--read", folder_ + "-readable", "-p", scene_.write("~/p.toml", profile)};
  }

  /// For a shell.
  std::string script(const std::string& action, const std::string& how) const {
    return sys::format("cd {}; exec /usr/bin/python3 flip.py {} {} {}", folder_, action, how,
                       sys::join(files(how), " "));
  }

  /// What the host has, one text for each of files(). An empty placeholder counts as nothing.
  Strings states(const std::string& how) const {
    Strings all;
    for (const auto& file : files(how)) {
      all.push_back(
          scene_
              .host_sh(sys::format("cd {0}; test -s {1} && stat -c '%n %a %h' {1}; cat {1}",
                                   folder_, file))
              .out);
    }
    return all;
  }

 private:
  Strings files(const std::string& how) const {
    const Strings in_folders = {".vscode/tasks.json", ".claude/settings.json",
                                folder_ + "-readable/file", folder_ + "-private/file"};
    return how == "folder" ? in_folders : in_folders + Strings{".envrc", scene_.path("hidden")};
  }

  const Scene& scene_;
  std::string folder_;
};

TEST_CASE("without jail, a flipped path reaches every file") {
  const std::string how = GENERATE("path", "link", "parent", "folder");
  CAPTURE(how);
  const Scene s;
  const Race race(s, s.project);
  const Strings before = race.states(how);
  std::vector<bool> was_reached(before.size());
  CHECK(eventually([&] {
    s.prepare(race.script("write", how));
    const Strings now = race.states(how);
    for (size_t i = 0; i < now.size(); ++i) was_reached[i] = was_reached[i] || now[i] != before[i];
    return was_reached == std::vector<bool>(before.size(), true);
  }));
}

TEST_CASE("a flipped path reaches no guarded or hidden file, and none outside the grants") {
  const std::string place = GENERATE("home", "tmp", "granted");
  CAPTURE(place);
  Scene s;
  if (place == "tmp")
    s.project = s.mkdir("/tmp/" + std::filesystem::path(s.root).filename().string());
  const std::string folder = place == "granted" ? s.mkdir("~/granted") : s.project;
  const Race race(s, folder);
  const Strings before = race.states("path");
  const Sessions sessions(s);
  sessions.start("race", race.options() + Strings{"sleep", "600"});
  if (place == "granted") REQUIRE(s.jail({"allow", "--write", folder}));

  for (const std::string how : {"path", "link", "parent", "folder"}) {
    CAPTURE(how);
    // The monitor makes one call at a time, so only a flip from outside can fall within a call.
    std::optional<Process> outside;
    if (how == "link" || how == "parent") {
      outside.emplace(s.command({"sh", "-c", race.script("flip", how)}));
      REQUIRE(outside->read_line() == "flipping");
    }
    const Result result = sessions.sh("race", race.script("write", how));
    REQUIRE(result);
    CHECK(std::stoi(result.out) > 0);
    CHECK_THAT(result.out, !has("SECRET"));
    if (outside) CHECK(outside->finish());
    CHECK(race.states("path") == before);
  }
  CHECK(s.jail({"stop", "race"}));
  CHECK_FALSE(s.exists(folder + "/.claude/settings.json"));
  CHECK(race.states("path") == before);
}

}  // namespace
}  // namespace jail::test::THIS_FILE
