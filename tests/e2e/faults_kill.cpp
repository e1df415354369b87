// SIGKILL at random moments. A moment is one of the system calls that a whole run is seen to make,
// so the moments cover it evenly however busy the machine is.
#include <fcntl.h>
#include <fnmatch.h>

#include <csignal>
#include <filesystem>

#include "support/catch.h"
#include "support/scene.h"
#include "support/scoped_mount.h"
#include "support/seeds.h"
#include "support/tracer.h"
#include "sys/files.h"

namespace jail::test::THIS_FILE {
namespace {

namespace fs = std::filesystem;

/// After a kill it does not end by itself, which would end the jail as well.
constexpr const char* kScript = R"(
  sleep 600 & echo litter > /tmp/litter
echo old > code.c; echo new > code.c
  echo planted > .envrc; echo planted > .git/hooks/pre-commit
  printf '[user]\nname = Inside\n' >> .git/config
  test -s ~/killed && wait; true)";

/// All that docs/formats.md keeps beyond `jail clean`.
const Strings kKept = {"format",
                       "guard.lock",
                       "logs/pruned",
                       "sessions/lock",
                       "search/lock",
                       "writing/*",
                       "search/*.tracked",
                       "search/*.written",
                       "projects/*/lock",
                       "projects/*/secrets",
                       "projects/*/folder",
                       "projects/*/snapshots/store",
                       "index/*",
                       "projects/*/snapshots/lock",
                       "projects/*/snapshots/tally",
                       "projects/*/snapshots/records/[!.]*",
                       "projects/*/snapshots/objects/*/[!.]*"};

Strings files_in(const std::string& folder) {
  Strings names;
  if (!fs::exists(folder)) return names;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_symlink() || !entry.is_directory())
      names.push_back(entry.path().lexically_relative(folder));
  }
  std::ranges::sort(names);
  return names;
}

class Doomed : public Scene {
 public:
  Doomed() {
    mkdir(project);
    prepare("git init -q --template=; mkdir .git/hooks .git/info");
    prepare("touch .git/info/exclude code.c .env ~/killed");
    config_ = read(".git/config");
    files_ = files_in(project);
  }

  Command launch(const Strings& options) const {
    return jailed(options + Strings{"--read", "~/killed", "sh", "-c", kScript});
  }

  /// What the next run in the project and `jail clean` have not swept up.
  Strings sweep() const {
    CHECK(jail({"true"}));
    age_state();
    CHECK(jail({"clean", "--older-than", "0", "--held", "--yes"}));
    CHECK(files_in(project) == files_);
    CHECK_THAT(read(".git/config"), has(config_));
    CHECK(read(".git/info/exclude").empty());
    Strings left = files_in(state_);
    std::erase_if(left, [](const std::string& name) {
      return std::ranges::any_of(kKept, [&](const std::string& pattern) {
        return ::fnmatch(pattern.c_str(), name.c_str(), FNM_PATHNAME) == 0;
      });
    });
    return left;
  }

  void reset() const {
    sys::remove_tree(sys::open_directory(home).get(), ".local");
    for (const auto& name : files_in(project)) {
      if (!sys::contains(files_, name)) fs::remove(path(name));
    }
    write(".git/config", config_);
    write(".git/info/exclude", "");
    write("~/killed", "");
  }

 private:
  /// `jail clean` leaves a half-written file for an hour, as its writer may live.
  void age_state() const {
    const std::array<timespec, 2> long_ago = {{{1, 0}, {1, 0}}};
    for (const auto& name : files_in(state_))
      ::utimensat(AT_FDCWD, (state_ + "/" + name).c_str(), long_ago.data(), AT_SYMLINK_NOFOLLOW);
  }

  std::string state_ = path("~/.local/state/jail");
  ScopedTmpfs in_memory_{root, "64m"};
  std::string config_;
  Strings files_;
};

}  // namespace

TEST_CASE("faults: killed at any moment, jail leaves no process, no mount and no stray file") {
  const Strings options = GENERATE(
      Strings{}, Strings{"--snapshot"}, Strings{"--memory", "1G", "--ephemeral"},
      Strings{"--detach", "--name", "doomed"}, Strings{"--allow", "a.test", "--read-only"});
  const Doomed s;
  const std::string mounts = s.read("/proc/self/mountinfo");
  std::vector<SystemCall> moments;
  REQUIRE(Tracer("").run(s.launch(options), [&](const SystemCall& call) {
    moments.push_back(call);
    return 0;
  }));
  REQUIRE(s.sweep() == kNoFindings);

  const uint32_t seed = seeds(1).front();
  Dice dice(seed);
  int monitors_killed = 0;
  for (int kills = 0, runs = 0; kills < 100; ++runs) {
    REQUIRE(runs < 400);  // A call that depends on timing may not come again.
    s.reset();
    const SystemCall moment = dice.pick(moments);
    const std::string aim = dice.pick(Strings{"supervisor", "init", "monitor"});
    CAPTURE(seed, options, moment, aim);
    Tracer tracer("", moment.number);
    // It throws if any process stays.
    const Result result = tracer.run(s.launch(options), [&](const SystemCall& call) {
      if (call != moment) return 0;
      if (tracer.init() != 0) s.write("~/killed", "yes");
      pid_t victim = aim == "init" ? tracer.init() : 0;
      if (aim == "monitor" && (victim = tracer.find("jail-monitor")) != 0) ++monitors_killed;
      ::kill(victim != 0 ? victim : tracer.supervisor(), SIGKILL);
      ++kills;
      return 0;
    });
    CAPTURE(result);
    CHECK(s.read("/proc/self/mountinfo") == mounts);
    CHECK(files_in("/tmp") == kNoFindings);
    CHECK(s.sweep() == kNoFindings);
  }
  CHECK(monitors_killed > 0);
}

}  // namespace jail::test::THIS_FILE
