// Configuration files that cannot be read as they should be.

#include "support/catch.h"
#include "support/repo_scene.h"
#include "support/sessions.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::test::THIS_FILE {
namespace {

struct BadFileScene : RepoScene {
  /// Makes `file` a FIFO, then a sparse file of 1 GiB, then removes it.
  void check_refused(const std::string& file, const Strings& arguments,
                     bool doctor_reads_it) const {
    CAPTURE(file, arguments);
    mkdir(sys::parent_of(path(file)));
    for (const auto& [make, cause] :
         {std::pair("mkfifo", "FIFO"), std::pair("truncate -s 1G", "larger than")}) {
      prepare(sys::format("rm -f {0}; {1} {0}", path(file), make));
      const Result result = jail(arguments);
      CHECK(result.code == 125);
      CHECK_THAT(result.err, has(sys::name_of(file)) && has(cause));
      if (!doctor_reads_it) continue;
      const Result doctor = jail({"doctor"});
      CHECK(doctor.code == 1);
      CHECK_THAT(doctor.out, has(sys::name_of(file)) && has(cause));
    }
    prepare("rm " + path(file));
  }
};

TEST_CASE_METHOD(BadFileScene, "a FIFO or a huge file as configuration is named, also by doctor") {
  for (const char* file : {"~/.config/jail/config.toml", "~/.config/jail/profiles/base.toml",
                           ".jail.toml", "~/.gitconfig", "~/.config/git/ignore", ".git/config"})
    check_refused(file, {"true"}, true);
  CHECK(jail({"true"}));
  CHECK(jail({"doctor"}));
}

TEST_CASE_METHOD(BadFileScene, "so is one that an option or a profile has jail read") {
  const std::string named = path("~/named.toml");
  check_refused(named, {"-p", named, "true"}, false);
  check_refused(named, {"-p", write("~/child.toml", "extends = ['./named.toml']"), "true"}, false);
  check_refused(named, {"profiles", "import", named}, false);
  check_refused("~/.npmrc", {"-p", "node", "--offline", "true"}, false);
  check_refused("~/.claude/settings.json", {"-p", "claude", "true"}, false);
  check_refused("~/.ssh/config", {"--allow", "git.test:22", "true"}, false);
  check_refused("~/.ssh/known_hosts", {"--allow", "git.test:22", "true"}, false);
  const std::string credential =
      "credential = [{ env = 'A', hosts = ['a.test'], from.file = '~/key' }]";
  check_refused("~/key", {"-p", write("~/key.toml", credential), "true"}, false);
}

TEST_CASE_METHOD(BadFileScene, "a link to /dev/null is an empty configuration file") {
  prepare("rm -f ~/.gitconfig");
  for (const char* file : {"~/.config/jail/config.toml", "~/.gitconfig", "~/.npmrc"})
    link(file, "/dev/null");
  CHECK(jail({"-p", "node", "--offline", "true"}));
}

TEST_CASE_METHOD(BadFileScene, "a profile can come through a pipe") {
  const Sessions sessions(*this);
  env["PATH"] = sys::format("{}:{}", kBuildDir, env["PATH"]);
  const std::string tools = "profile() { sleep ${1-0}; echo 'env.set.A = \"piped\"'; }\n";
  for (const char* line :
       {"jail -p <(profile) printenv A", "jail -p <(profile 1.5) printenv A",
        "profile | jail -p /dev/stdin printenv A",
        "jail --isolation landlock -p <(profile) printenv A",
        "mkfifo ~/fifo; profile 1.5 > ~/fifo & jail -p ~/fifo printenv A",
        ("jail -d --name dev -p <(profile) sleep 600 >&2 && jail allow a.test >&2 && "
         "jail allow ~/notes >&2 && jail enter dev -- printenv A")}) {
    mkdir("~/notes");
    const Result result = host({"bash", "-c", tools + line});
    CAPTURE(line, result);
    CHECK(result.out == "piped\n");
  }
  CHECK_THAT(host({"bash", "-c", tools + "jail explain -p <(profile)"}).out, has("/dev/fd/"));
}

}  // namespace
}  // namespace jail::test::THIS_FILE
