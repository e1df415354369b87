#include <algorithm>
#include <csignal>

#include "features/login/callback_port.h"
#include "support/catch.h"
#include "support/container.h"
#include "support/https_site.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

constexpr const char* kPage = "https://login.test/page";

/// The user's browser is a script that notes each URL in ~/opened and follows it with curl.
struct LoginScene : Scene {
  LoginScene() {
    env["BROWSER"] = write(root + "/bin/browser",
                           "#!/bin/sh\necho \"$1\" >> ~/opened\n"
                           "curl -sL --cacert ~/company/ca.pem \"$1\" >> ~/shown\n",
                           0755);
  }

  Strings client(const std::string& opener = "xdg-open", const std::string& address = "127.0.0.1") {
    const std::string script = read(sys::format("{}/tests/mocks/login_client.py", kSourceDir));
    return {"python3", "-c", script, opener, address, "4100"};
  }

  bool shows(const std::string& file, const std::string& text) const {
    return eventually([&] { return read(file).find(text) != std::string::npos; });
  }

  HttpsSite site{*this, {"login.test"}};
  Strings login = {"-p", write("~/login.toml", "login.hosts = ['login.test']")};
};

bool is_open_on_host(uint16_t port) { return login::has_listener(::getpid(), port); }

TEST_CASE_METHOD(LoginScene, "a login opens the browser, and has its port while it lasts",
                 "[login]") {
  const std::string address = GENERATE("127.0.0.1", "::1");
  Process running(jailed(login + client("xdg-open", address)));
  CHECK(running.read_line() == "opener 0");
  CHECK_THAT(running.read_line(), has("GET /done?code=dummy-code&state=s "));
  CHECK(shows("~/shown", "logged in"));
  CHECK(is_open_on_host(4100));

  running.write("\n");
  CHECK(running.read_line() == "closed");
  CHECK(eventually([] { return !is_open_on_host(4100); }));
  const Result result = running.finish();
  CHECK(result);
  CHECK_THAT(result.err, has("opening login.test in your browser"));
}

TEST_CASE_METHOD(LoginScene, "landlock: a login calls back only the command's own server",
                 "[login]") {
  Process running(landlocked(*this, login + client()));
  CHECK(running.read_line() == "opener 0");
  CHECK(shows("~/shown", "logged in"));
  // To another jail, that server is the host's.
  const Result other = landlocked_sh(
      *this, "$BROWSER 'https://login.test/other?redirect_uri=http://localhost:4100'", login);
  CHECK_THAT(other.err, has("nothing in the jail listens"));
  CHECK_THAT(read("~/opened"), !has("other"));
  CHECK(running.finish());
}

TEST_CASE_METHOD(LoginScene, "with no display the URL is shown and the port forwarded", "[login]") {
  env.erase("BROWSER");
  Process running(jailed(login + client()));
  CHECK(running.read_line() == "opener 0");
  const std::string url =
      "https://login.test/authorize?redirect_uri=http%3A%2F%2Flocalhost%3A4100%2Fdone&state=s";
  running.await_error_text(url);
  CHECK(host({"curl", "-sL", "--cacert", site.authority(), url}).out == "logged in\n");
  CHECK_THAT(running.finish().err, has("ssh -L 4100:localhost:4100"));
}

TEST_CASE_METHOD(LoginScene, "a port that the user published outlasts a login", "[login]") {
  const std::string again = "; sleep 1; echo later; read line";
  Strings quoted = client();
  std::ranges::transform(quoted, quoted.begin(), sys::shell_quote);
  Process running(jailed(login + Strings{"--publish", "4100", "sh", "-c",
                                         sys::join(quoted, " ") + " </dev/null" + again}));
  while (running.read_line() != "later") {
  }
  CHECK(shows("~/shown", "logged in"));
  CHECK(is_open_on_host(4100));
}

TEST_CASE_METHOD(LoginScene, "a port that the user publishes during a login stays", "[login]") {
  Process running(jailed(login + Strings{"python3", "-c", R"(
import os, socket, subprocess
servers = {port: socket.create_server(("127.0.0.1", port)) for port in (4100, 4101)}
for port in servers:
    subprocess.run(["xdg-open", f"https://login.test/page?redirect_uri=http://localhost:{port}"])
    print(os.environ["JAIL_SESSION"], flush=True)
    input())"}));
  const std::string session = running.read_line();
  CHECK(jail({"publish", session, "4100"}));
  running.write("\n");  // The second login ends the first.
  running.read_line();
  CHECK(is_open_on_host(4101));
  CHECK(is_open_on_host(4100));
  CHECK(running.finish("\n"));
}

TEST_CASE_METHOD(LoginScene, "a URL that is no login is refused, and shown escaped", "[login]") {
  const auto [url, option, cause] = GENERATE(table<std::string, std::string, std::string>({
      {"https://other.test/page", "--allow=other.test", "other.test:443 is not a login host"},
      {"https://login.test:8443/", "--ephemeral", "login.test:8443 is not a login host"},
      {"http://login.test/", "--ephemeral", "not an https URL"},
      {"https://login.test/\x1b[2J", "--ephemeral", "a character"},
      {kPage, "--offline", "this run is offline"},
      {kPage, "--deny=login.test", "login.test is denied"},
      {"https://login.test/?redirect_uri=http://localhost:4100", "--ephemeral",
       "nothing in the jail"},
      {"https://login.test/?redirect_uri=http://localhost:61080", "--ephemeral",
       "jail uses it inside"},
  }));
  const Result result = jail(login + Strings{option, "--", "sh", "-c", "$BROWSER \"$0\"", url});
  CHECK(result.code == 4);
  CHECK_THAT(result.err, has(cause) && has(sys::printable(url)) && !has("\x1b"));

  CHECK(jail_sh("$BROWSER https://login.test/last", login));
  CHECK(shows("~/opened", "last"));
  CHECK(read("~/opened") == "https://login.test/last\n");
}

TEST_CASE_METHOD(LoginScene, "no page opens if the host has the callback port", "[login]") {
  Process other(command(client("true")));
  other.read_line();
  const Result result = jail(login + client());
  CHECK(result.code == 4);
  CHECK_THAT(result.err,
             has("its callback port, 4100, is in use on your machine") && !has("opening"));
}

TEST_CASE_METHOD(LoginScene, "requests to open a URL are bounded in size and number", "[login]") {
  const Result result = jail(login + Strings{"python3", "-c", R"(
import socket, struct
def ask(url):
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as jail:
        jail.connect("/run/jail/login.sock")
        jail.send(b"p" + struct.pack("Q", len(url)) + url.encode())
        reply = jail.recv(200)
        return {b"": "dropped", b"p\0": "ok"}.get(reply) or reply[10:-12].decode()
silent = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
silent.connect("/run/jail/login.sock")
print(ask("https://login.test/" + "a" * 9000))
print(ask("https://login.test/" + "a" * 90000))
print(*(ask("https://login.test/page")[:5] for _ in range(7)))
for _ in range(50):
    ask("https://other.test/")
print(silent.recv(1)))"});
  CHECK(result.out == "it is longer than 8192 bytes\ndropped\nok ok ok ok ok there there\nb''\n");
  const Strings lines = sys::split(result.err, '\n');
  CHECK(std::ranges::count_if(lines, [](auto& line) { return line.starts_with("jail: did"); }) ==
        5);
}

TEST_CASE_METHOD(LoginScene, "the browser has nothing of jail's or of the project's", "[login]") {
  env["PYTHONPATH"] = project;
  env["BROWSER"] = "python3 " + write(root + "/browser.py", R"(
import os, sys
status = dict(line.split(":\t") for line in open("/proc/self/status") if ":\t" in line)
files = [os.path.realpath(f"/proc/self/fd/{fd}") for fd in range(64)
         if os.path.exists(f"/proc/self/fd/{fd}")]
with open(os.path.expanduser("~/opened"), "w") as note:
    print(*sys.argv[1:], os.getcwd(), int(status["SigBlk"], 16), *files, os.getenv("PYTHONPATH"),
          "session", os.getsid(0), file=note))") +
                   " --url=%s";
  Process running(jailed(login + Strings{"xdg-open", kPage}));
  const pid_t session = running.pid();
  CHECK(running.finish());
  CHECK(shows("~/opened", "session"));
  CHECK_THAT(read("~/opened"),
             has(sys::format("--url={} / 0 /dev/null /dev/null /dev/null None session", kPage)) &&
                 !has(sys::format("session {}\n", session)));
}

TEST_CASE_METHOD(LoginScene, "no opener from the project is run on the host", "[login]") {
  const std::string planted = "#!/bin/sh\necho ran >> ~/planted\n";
  write("bin/xdg-open", planted, 0755);
  write("bin/helper", planted, 0755);
  link(root + "/linked/xdg-open", path("bin/xdg-open"));
  write(root + "/bin/xdg-open", "#!/bin/sh\nhelper\necho \"$1\" >> ~/opened\n", 0755);
  env["PATH"] = "bin:" + path("bin") + ":" + root + "/linked:" + root + "/bin:/usr/bin:/bin";
  env["BROWSER"] = sys::format("bin/helper:{0}:sh {0}:helper", path("bin/helper"));
  env["DISPLAY"] = ":0";

  CHECK(jail_sh(sys::format("$BROWSER {}", kPage), login));
  CHECK(shows("~/opened", kPage));
  CHECK_FALSE(exists("~/planted"));
  host_sh("xdg-open");
  CHECK(exists("~/planted"));
}

TEST_CASE_METHOD(LoginScene, "without login hosts there is no way to the browser", "[login]") {
  const std::string look = "echo \"[$BROWSER]\"; ls /run/jail /run/jail/bin";
  CHECK_THAT(jail_sh(look).out, has("[]") && !has("login.sock") && !has("xdg-open"));
  CHECK_THAT(jail_sh(look, login).out, has("login.sock") && has("[/run/jail/bin/xdg-open]"));
}

TEST_CASE_METHOD(LoginScene, "explain lists the login hosts", "[login]") {
  CHECK_THAT(jail(Strings{"explain"} + login).out, has("open  login.test"));
  CHECK_THAT(jail(Strings{"explain", "--offline"} + login).out, has("refuse  login.test"));
}

}  // namespace
}  // namespace jail::test::THIS_FILE
