// Calls the features' operations from this process, as a long-lived server would, with no command
// line in between.
#include <sys/wait.h>

#include <cstdlib>
#include <filesystem>
#include <future>

#include "features/approvals/operations/allow.h"
#include "features/changes/operations/apply.h"
#include "features/changes/operations/discard.h"
#include "features/changes/operations/fork.h"
#include "features/changes/operations/list_changes.h"
#include "features/changes/operations/snapshot.h"
#include "features/changes/operations/undo.h"
#include "features/cleanup/operations/clean.h"
#include "features/sessions/operations/list_sessions.h"
#include "supervisor/start_detached.h"
#include "support/catch.h"
#include "support/repo_scene.h"
#include "support/sessions.h"
#include "support/world.h"

namespace jail::test::THIS_FILE {
namespace {

/// A scene whose variables and current directory this process has too.
class CallerScene : public RepoScene {
 public:
  CallerScene() { become(env, project); }
  ~CallerScene() { become(variables_, directory_); }

  changes::Selection select(const std::string& word, const Strings& paths = {}) {
    return {{.word = word, .paths = paths}, observer_};
  }

 private:
  static void become(const sys::Environment& variables, const std::string& directory) {
    ::clearenv();
    for (const auto& [name, value] : variables) ::setenv(name.c_str(), value.c_str(), 1);
    std::filesystem::current_path(directory);
  }

  sys::Environment variables_ = sys::current_environment();
  std::string directory_ = std::filesystem::current_path();
  changes::Observer observer_;
};

}  // namespace

TEST_CASE("a draft is listed, applied and undone, and only a confirmation changes files") {
  CallerScene s;
  REQUIRE(s.jail_sh("echo new > added", {"--draft", "--name", "d"}));
  const changes::Selection draft = s.select("d");
  const changes::ChangeList list = changes::list_changes(draft);
  REQUIRE(list.sections.size() == 1);
  REQUIRE(changes::paths_of(list.sections[0].rows) == Strings{s.path("added")});
  CHECK(list.sections[0].rows[0].after.text() == "new\n");

  bool answer = false;
  const changes::ApplyRequest request{.work = changes::pick_to_apply(draft).at(0),
                                      .confirm = [&](const auto&) { return answer; }};
  CHECK_FALSE(changes::apply_work(draft, request).is_whole);
  CHECK_FALSE(s.exists("added"));
  answer = true;
  const changes::ApplyResult applied = changes::apply_work(draft, request);
  CHECK(applied.is_whole);
  CHECK(s.read("added") == "new\n");

  const changes::Selection record = s.select(applied.rewritten.undo_id);
  const auto preview = changes::preview_undo(record, false);
  REQUIRE(preview.has_value());
  CHECK(changes::paths_of(preview->rows) == Strings{s.path("added")});
  CHECK(s.exists("added"));
  CHECK(changes::carry_out_undo(record, *preview).is_whole);
  CHECK_FALSE(s.exists("added"));
}

TEST_CASE("a caller that cannot be asked leaves a draft's guarded change where it is") {
  CallerScene s;
  REQUIRE(s.jail_sh("echo x > .envrc; echo y > plain", {"--draft", "--name", "d"}));
  const changes::Selection draft = s.select("d");
  const changes::Work work = changes::pick_to_apply(draft).at(0);
  const auto agree = [](const auto&) { return true; };
  CHECK(changes::apply_work(draft, {.work = work, .confirm = agree}).withheld ==
        Strings{s.path(".envrc")});
  CHECK(s.exists("plain"));
  CHECK_FALSE(s.exists(".envrc"));

  CHECK(changes::discard_work(draft, {work, agree}));
  CHECK(changes::pick_to_discard(s.select("")).empty());
}

TEST_CASE("a caller with threads forks twice, and keeps its directory and variables") {
  CallerScene s;
  const Sessions running(s);
  Command base = s.jailed({"--draft", "--name", "base", "touch", "made"});
  base.directory = s.mkdir("sub");
  REQUIRE(run(base));
  const sys::Environment variables = sys::current_environment();
  CHECK(changes::take_snapshot(s.select("base"), "ready").left_out.empty());

  for (const std::string name : {"a", "b"}) {
    const plan::Request request = changes::make_fork(
        s.select("ready"), {.argv = {"sh", "-c", "test -e made && exit 7"}, .name = name});
    const supervisor::DetachedStart start =
        std::async(std::launch::async, [&] {
          return supervisor::start_detached(request, {.program = kJail});
        }).get();
    INFO(start.messages);
    REQUIRE_FALSE(start.id.empty());
    CHECK(reap(start.supervisor).code == 7);
    const auto listed = sessions::list_sessions(host::User::current(), true);
    CHECK(listed.back().record.id == start.id);
    CHECK(listed.back().state == "ended");
  }
  CHECK(host::current_directory() == s.project);
  CHECK(sys::current_environment() == variables);
}

TEST_CASE("a detached session that cannot start gives its caller the reason") {
  const CallerScene s;
  CHECK_THROWS_WITH(supervisor::start_detached({.profiles = {"no-such-profile"}, .argv = {"true"}},
                                               {.program = kJail}),
                    has("no-such-profile"));
  const auto start = supervisor::start_detached({.argv = {"no-such-program"}}, {.program = kJail});
  CHECK(start.id.empty());
  CHECK(WEXITSTATUS(start.status) == 127);
  CHECK_THAT(start.messages, has("no-such-program"));
}

TEST_CASE("a detached command ignores no signal, whatever its caller does") {
  const Scene s;
  const Sessions running(s);
  const std::string script = "grep SigIgn /proc/self/status";
  Command command = s.jailed({"-d", "--name", "job", "sh", "-c", script + " > ignored"});
  Command outside = s.command({"sh", "-c", script});
  command.before = outside.before = [] { std::signal(SIGINT, SIG_IGN); };
  CHECK(run(outside).out != "SigIgn:\t0000000000000000\n");
  REQUIRE(run(command));
  CHECK(s.jail({"wait", "job"}));
  CHECK(s.read("ignored") == "SigIgn:\t0000000000000000\n");
}

TEST_CASE("a live session is listed and gets a path, and clean takes it once it has ended") {
  const CallerScene s;
  const Sessions running(s);
  const host::User user = host::User::current();
  const std::string file = s.write("~/notes/file", "text\n");
  const std::string id = running.start("dev", {"sleep", "86409"});
  const auto listed = sessions::list_sessions(user, false);
  REQUIRE(listed.size() == 1);
  CHECK(listed[0].state == "running");

  CHECK_FALSE(running.sh("dev", "cat " + file));
  const approvals::AllowResult granted =
      approvals::allow_access({.kind = approvals::AllowRequest::Kind::read, .subject = "~/notes"});
  CHECK(granted.subject == s.path("~/notes"));
  CHECK(granted.session == id);
  CHECK(running.sh("dev", "cat " + file).out == "text\n");

  REQUIRE(s.jail({"stop", "dev"}));
  const cleanup::CleanPreview preview = cleanup::preview_clean(user, {});
  CHECK(sessions::list_sessions(user, true).size() == 1);
  CHECK(cleanup::carry_out_clean(preview).size() == preview.unused.size());
  CHECK(sessions::list_sessions(user, true).empty());
}

}  // namespace jail::test::THIS_FILE
