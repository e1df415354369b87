#include <fcntl.h>
#include <sys/socket.h>

#include <csignal>
#include <list>

#include "supervisor/session/listing.h"
#include "support/catch.h"
#include "support/pty.h"
#include "support/sessions.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::test::THIS_FILE {
namespace {

/// Takes the place of a session's control socket, and answers nothing.
class DeafSocket {
 public:
  explicit DeafSocket(std::string path)
      : path_(std::move(path)),
        listener_(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
    REQUIRE(::rename(path_.c_str(), (path_ + ".real").c_str()) == 0);
    const sys::Fd folder = sys::open_directory(sys::parent_of(path_));
    REQUIRE(supervisor::reach_socket(listener_.get(), folder.get(), sys::name_of(path_), true));
    REQUIRE(::listen(listener_.get(), SOMAXCONN) == 0);
  }
  ~DeafSocket() { ::rename((path_ + ".real").c_str(), path_.c_str()); }

  sys::Fd await_caller() const {
    sys::Fd caller;
    REQUIRE(eventually([&] {
      caller.reset(::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
      return static_cast<bool>(caller);
    }));
    return caller;
  }

 private:
  std::string path_;
  sys::Fd listener_;
};

}  // namespace

TEST_CASE("the control socket speaks JSON-RPC, to its owner alone") {
  const Scene s;
  const Sessions sessions(s);
  sessions.start("job", {"sh", "-c", "read x; echo got $x; read x; exit 3"});
  const std::string socket = sessions.entry("job")["socket"];
  CHECK((sys::stat_at(AT_FDCWD, socket)->st_mode & 077) == 0);
  Control control(socket);
  auto status = control.call("status");
  CHECK(status["jsonrpc"] == "2.0");
  CHECK(status["id"] == 7);
  CHECK(status["result"]["version"] == 1);
  CHECK(control.call("nonsense")["error"]["code"] == -32601);
  CHECK(control.call("send", R"({"text":1})")["error"]["code"] == -32602);
  CHECK(control.call("send", R"({"txet":"a"})")["error"]["code"] == -32602);
  CHECK(control.call("wait", R"({"for":"("})")["error"]["code"] == 1);
  CHECK(control.call("wait", R"({"for":"never","timeout_ms":10})")["error"]["code"] == 2);
  CHECK(control.call("resize", R"({"rows":30,"columns":90})").contains("result"));
  CHECK(control.call("status")["result"]["terminal"]["columns"] == 90);

  control.write(R"({"jsonrpc":"2.0","method":"send","params":{"text":"é1","keys":["Enter"]}})"
                "\n");
  CHECK(control.call("wait", R"({"for":"got .\\d"})")["result"]["match"] == "got é1");
  Control waiter(socket);
  waiter.write(R"({"jsonrpc":"2.0","id":"end","method":"wait"})"
               "\n");
  Control reader(socket);
  reader.write(R"({"jsonrpc":"2.0","id":1,"method":"wait","params":{"for":"never"}})"
               "\n");
  Control(socket).call("send", R"({"keys":["Enter"]})");
  auto end = waiter.read();
  CHECK(end["id"] == "end");
  CHECK(end["result"]["exit_code"] == 3);
  CHECK(reader.read()["error"]["code"] == 3);
}

TEST_CASE("a malformed control message ends that connection only") {
  const Scene s;
  const Sessions sessions(s);
  sessions.start("job", {"sleep", "infinity"});
  const std::string socket = sessions.entry("job")["socket"];
  Control sound(socket);
  const Control silent(socket);
  silent.write(R"({"jsonrpc":)");
  for (const auto& [line, code] : std::vector<std::pair<std::string, int>>{
           {"stop", -32700},
           {"\"\xff\"", -32700},
           {"[]", -32600},
           {R"({"method":"stop"})", -32600},
           {R"({"jsonrpc":"2.0","id":{},"method":"stop"})", -32600},
           {std::string(100'000, '['), -32600},
           {std::string(3 << 20, '1'), -32600},
       }) {
    CAPTURE(line.substr(0, 50));
    Control broken(socket);
    broken.write(line + "\n");
    CHECK(broken.read()["error"]["code"] == code);
    CHECK(broken.read().is_null());
  }
  CHECK(sound.call("status")["result"]["state"] == "running");
}

TEST_CASE("a session that does not answer is given up on, but by those that are to wait") {
  const Scene s;
  const Sessions sessions(s);
  sessions.start("job", {"sleep", "infinity"});
  const DeafSocket deaf(sessions.entry("job")["socket"].get<std::string>());
  Process entering(s.jailed({"enter", "job", "--", "true"}));
  const sys::Fd entered = deaf.await_caller();
  Process waiting(s.jailed({"wait", "job", "--for", "never"}));
  const sys::Fd awaited = deaf.await_caller();

  Process timed(s.jailed({"wait", "job", "--for", "never", "--timeout", "2s"}));
  std::list<Process> brief;
  for (const Strings& words : std::vector<Strings>{{"allow", "a.test"},
                                                   {"send", "job", "text"},
                                                   {"capture", "job"},
                                                   {"signal", "job", "TERM"},
                                                   {"pause", "job"},
                                                   {"publish", "job", "18305"}}) {
    brief.emplace_back(s.jailed(words));
  }
  for (Process& each : brief) {
    const Result result = each.finish();
    CHECK(result.code == 125);
    CHECK_THAT(result.err, has("session job does not answer"));
  }
  CHECK(timed.finish().code == 124);
  for (Process* each : {&entering, &waiting}) {
    each->signal(SIGKILL);
    CHECK(each->finish().signal == SIGKILL);
  }
}

TEST_CASE("Ctrl-C ends an attach that gets no answer") {
  const Scene s;
  const Sessions sessions(s);
  sessions.start("job", {"sleep", "infinity"});
  const DeafSocket deaf(sessions.entry("job")["socket"].get<std::string>());
  Pty pty(s.jailed({"attach", "job"}));
  const sys::Fd attaching = deaf.await_caller();
  pty.type("\003");
  CHECK(pty.finish().signal == SIGINT);
}

TEST_CASE("send types text and named keys as the command's modes want them") {
  const Scene s;
  const Sessions sessions(s);
  sessions.start("job", {"sh", "-c",
                         "stty raw -echo; echo plain; head -c 8 > one; printf "
                         "'\\033[?1;2004h\\033[>1umodes'; head -c 25 > two"});
  sessions.await("job", "plain");
  CHECK_THAT(s.jail({"send", "job", "x", "--key", "Entre"}).err, has("did you mean Enter?"));
  CHECK_THAT(s.jail({"send", "job", "\xff"}).err, has("not UTF-8"));
  CHECK(s.jail({"send", "job", "--key", "Up", "--key", "C-c", "--", "-a\nb"}));
  sessions.await("job", "modes");
  CHECK(s.jail({"send", "job", "--stdin", "--key", "Up", "--key", "C-c"}, "a\nb"));
  CHECK(s.jail({"wait", "job"}));
  CHECK(s.read("one") == "-a\nb\033[A\003");
  CHECK(s.read("two") == "\033[200~a\nb\033[201~\033OA\033[99;5u");
}

TEST_CASE("capture and wait see the screen, the scrollback and what passes by") {
  Scene s;
  const Sessions sessions(s);
  s.env.insert({{"LINES", "5"}, {"COLUMNS", "20"}});
  sessions.start("job", {"sh", "-c",
                         "stty -echo; seq 100; printf 'gone\\r\\033[K\\033[31mred\\033[m\\n'; read "
                         "x; echo fleeting; seq 50; echo wrapped-over-two-rows-of-it; read x"});
  sessions.await("job", "^red$");
  CHECK(sessions.screen("job") == "98\n99\n100\nred\n");
  CHECK_THAT(s.jail({"capture", "job", "--styled"}).out, has("\033[0;31mred"));
  CHECK(s.jail({"capture", "job", "--scrollback"}).out == s.host({"seq", "100"}).out + "red\n");
  CHECK(s.jail({"wait", "job", "--for", "^7$", "--timeout", "50ms"}).code == 124);
  CHECK(s.jail({"wait", "job", "--for", "^7$", "--scrollback"}).out == "7\n");

  const std::string socket = sessions.entry("job")["socket"];
  Control waiter(socket);
  waiter.write(R"({"jsonrpc":"2.0","id":1,"method":"wait","params":{"for":"fleet.*"}})"
               "\n");
  s.jail({"send", "job", "--enter"});
  CHECK(waiter.read()["result"]["match"] == "fleeting");
  sessions.await("job", "wrapped-over-two-rows-of-it");
  s.jail({"send", "job", "--enter"});
  CHECK(s.jail({"wait", "job", "--for", "never"}).code == 1);
  CHECK(s.jail({"wait", "job", "--for", "wrapped"}));
}

TEST_CASE("a scrollback that fills several messages arrives whole") {
  const Scene s;
  const Sessions sessions(s);
  // With its newline a row has 64 bytes, so the text ends exactly where a message does.
  const std::string rows = "seq -f %063g 1536";
  sessions.start("job", {"sh", "-c", rows + "; read x"});
  sessions.await("job", "01536$");
  CHECK(s.jail({"capture", "job", "--scrollback"}).out == s.host_sh(rows).out);
}

TEST_CASE("the screen model is confined, and a session outlives it") {
  const Scene s;
  const Sessions sessions(s);
  sessions.start("job", {"bash", "-c", "read -rsdR -p $'ab\\e[6n' at; echo \" at ${at#??}\"; cat"});
  sessions.await("job", "ab at 1;3");
  const auto models = processes_with("__screen");
  REQUIRE(models.size() == 1);
  CHECK_THAT(*sys::read_file(sys::format("/proc/{}/status", models[0])), has("Seccomp:\t2"));
  ::kill(models[0], SIGKILL);
  CHECK(s.jail({"capture", "job"}));
  s.jail({"send", "job", "afterwards"});
  sessions.await("job", "afterwards");
}

}  // namespace jail::test::THIS_FILE
