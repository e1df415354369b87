#include "support/catch.h"
#include "support/gvisor.h"
#include "support/sessions.h"

namespace jail::test::THIS_FILE {
namespace {

constexpr const char* kHoldsMemory =
    "import os, time; a = os.urandom(100_000_000); print('ready'); time.sleep(600)";

TEST_CASE("gvisor: a live fork does not push the original past its memory limit", "[unsanitized]") {
  Scene s;
  use_gvisor(s);
  s.prepare("git init -q");
  const Sessions sessions(s);
  sessions.start("one", {"--memory", "160M", "python3", "-c", kHoldsMemory});
  sessions.await("one", "ready");
  const Result refused = s.jail({"fork", "one", "--live", "--name", "two"});
  CHECK(refused.code == 125);
  CHECK_THAT(refused.err, has("its memory limit is 160M"));
  CHECK(sessions.entry("one")["state"] == "running");
}

TEST_CASE("gvisor: a live fork has the original's memory limit, and what was granted to it") {
  Scene s;
  use_gvisor(s);
  s.prepare("git init -q");
  s.write("~/notes/late.txt", "granted\n");
  const Sessions sessions(s);
  sessions.start("one", {"--memory", "800M", "python3", "-c", kHoldsMemory});
  sessions.await("one", "ready");
  CHECK(s.jail({"allow", "--session", "one", "--read", s.path("~/notes")}));
  CHECK(s.jail({"allow", "--session", "one", "a.test"}));
  REQUIRE(s.jail({"fork", "one", "--live", "--name", "two"}));
  CHECK(sessions.entry("one")["state"] == "running");
  CHECK(sessions.sh("two", "cat ~/notes/late.txt").out == "granted\n");
  CHECK_THAT(sessions.sh("two", "jail why a.test").out, has("allowed") && !has("blocked"));
  CHECK_THAT(sessions.sh("two", "jail why b.test").out, has("blocked"));

  sessions.sh("two", "python3 -c 'import time; a = bytes([1]) * 750_000_000; time.sleep(20)'");
  REQUIRE(eventually([&] { return sessions.entry("two")["state"] != "running"; }));
  CHECK(s.jail({"wait", "two"}).code == 137);
  CHECK(sessions.entry("one")["state"] == "running");
}

TEST_CASE("gvisor: a session is paused until the last live fork is done or gone") {
  Scene s;
  use_gvisor(s);
  s.prepare("git init -q");
  const Sessions sessions(s);
  sessions.start("one", {"sleep", "600"});
  const auto state = [&] { return sessions.entry("one")["state"]; };
  const std::string socket = sessions.entry("one")["socket"];
  {
    // It stands for a slower fork, which is then killed.
    Control other(socket);
    REQUIRE(other.call("hold").contains("result"));
    CHECK(s.jail({"fork", "one", "--live", "--name", "two"}));
    CHECK(state() == "paused");
  }
  CHECK(eventually([&] { return state() == "running"; }));
  CHECK(sessions.sh("one", "echo runs").out == "runs\n");

  CHECK(s.jail({"pause", "one"}));
  CHECK(s.jail({"fork", "one", "--live", "--name", "three"}));
  CHECK(state() == "paused");
}

}  // namespace
}  // namespace jail::test::THIS_FILE
