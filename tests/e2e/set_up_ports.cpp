#include "support/catch.h"
#include "support/pty.h"
#include "support/sessions.h"

namespace jail::test::THIS_FILE {
namespace {

Strings serving(const std::string& port) {
  return {"python3", "-m", "http.server", "-b", "127.0.0.1", port};
}

Strings fetching(const std::string& port) {
  return {"curl", "-sm", "20", "http://localhost:" + port + "/page"};
}

}  // namespace

TEST_CASE("a server inside is found, explained and published without naming its session") {
  const Scene s;
  const Sessions sessions(s);
  s.write("page", "served");
  sessions.start("web", Strings{"--host-port", "5432"} + serving("5173"));
  sessions.start("later", {"sleep", "600"});
  sessions.await("web", "jail publish web 5173");
  CHECK(sessions.entry("web")["listening"] == nlohmann::json::array({5173}));
  CHECK_THAT(s.jail({"sessions"}).out, has(" (5173) "));
  CHECK_FALSE(s.host(fetching("5173")));

  const Result closed = s.jail({"why", "localhost:5173"});
  CHECK(closed.code == 1);
  CHECK_THAT(closed.out, has("jail publish web 5173") && !has("--host-port"));
  const Result inside = sessions.sh("web", "jail why http://localhost:5173/");
  CHECK(inside.code == 0);
  CHECK_THAT(inside.out, has("a server of this jail") && has("jail publish"));
  CHECK_THAT(s.jail({"allow", "--session", "web", "localhost:5173"}).err, has("jail publish 5173"));

  CHECK(s.jail({"publish", "5173"}));
  CHECK(s.host(fetching("5173")).out == "served");
  CHECK_THAT(s.jail({"sessions"}).out, has(" 5173 "));
  CHECK_THAT(s.jail({"why", "localhost:5173"}).out, has("allowed") && has("session web"));
  CHECK(s.jail({"publish", "5173", "--remove"}));
  CHECK_FALSE(s.host(fetching("5173")));
  CHECK_THAT(s.jail({"publish"}).err, has("name a port"));
}

TEST_CASE("a running session is given a port of the host's") {
  const std::string isolation = GENERATE("full", "landlock");
  CAPTURE(isolation);
  const Scene s;
  const Sessions sessions(s);
  s.write("page", "served");
  const Process server(s.command(serving("6379")));
  REQUIRE(eventually([&] { return s.host(fetching("6379")).out == "served"; }));
  sessions.start("app", {"--isolation", isolation, "sleep", "600"});
  const Strings fetch_inside = Strings{"enter", "app", "--"} + fetching("6379");
  CHECK_FALSE(s.jail(fetch_inside));
  CHECK_THAT(s.jail({"why", "localhost:6379"}).out, has("jail allow localhost:6379"));

  CHECK(s.jail({"allow", "localhost:6379"}));
  CHECK(s.jail(fetch_inside).out == "served");
  CHECK(s.jail({"allow", "127.0.0.1:6379"}));
  CHECK(sessions.entry("app")["listening"].empty());
  CHECK_FALSE(s.jail(fetching("6379")));

  CHECK(s.jail(Strings{"--allow", "localhost:6379"} + fetching("6379")).out == "served");
  CHECK(s.jail({"allow", "--save", "localhost:6379"}));
  CHECK(s.jail(fetching("6379")).out == "served");
  CHECK(s.jail({"allow", "--revoke", "localhost:6379"}));
  CHECK_FALSE(s.jail(fetching("6379")));
}

TEST_CASE("a published port cannot be made to lead out again") {
  const Scene s;
  const Sessions sessions(s);
  sessions.start("app", {"--publish", "5174", "--publish", "8080:80", "--deny", "localhost:5175",
                         "sleep", "600"});
  for (const char* word : {"127.0.0.1:5174", "localhost:5174", "[::1]:5174", "127.0.0.1"}) {
    CAPTURE(word);
    CHECK_THAT(s.jail({"allow", word}).err, has("is published"));
  }
  CHECK_THAT(s.jail({"allow", "127.0.0.1:5175"}).err, has("stays blocked"));
  CHECK_FALSE(s.host(fetching("5174")));
  CHECK(sessions.entry("app")["refusals"].empty());
}

TEST_CASE("the notice of a server waits until no program draws on the terminal") {
  const Scene s;
  s.write("draw.py", R"(
import socket, sys, time, tty, termios
server = socket.create_server(("127.0.0.1", 5176))
modes = termios.tcgetattr(0)
tty.setraw(0)
print("drawing", flush=True)
time.sleep(2.5)
print("drawn", flush=True)
termios.tcsetattr(0, termios.TCSANOW, modes)
sys.stdin.readline()
)");
  Pty terminal(s.jailed({"python3", "draw.py"}));
  CHECK_THAT(terminal.expect("drawn"), !has("5176"));
  terminal.expect("a server listens on port 5176");
  terminal.type("\n");
  CHECK(terminal.finish().code == 0);
}

}  // namespace jail::test::THIS_FILE
