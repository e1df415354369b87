// The life of the proxy process, with the real binary.
#include <fcntl.h>

#include <csignal>

#include "support/broker_lab.h"
#include "support/catch.h"
#include "support/container.h"
#include "support/net_lab.h"
#include "support/scoped_mount.h"
#include "sys/files.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

using network::NetLab;
using network::proxy_of;

/// Runs each line of its input as a command, and then prints "done".
const Strings kLineShell = {"sh", "-c", R"(while read -r line; do eval "$line"; echo done; done)"};

std::string run_line(Process& jail, const std::string& line) {
  jail.write(line + "\n");
  std::string output;
  for (std::string next; (next = jail.read_line()) != "done";) output += next + "\n";
  return output;
}

std::string proc_file(pid_t pid, const std::string& name) {
  const AsRoot powers;
  return sys::read_file(sys::format("/proc/{}/{}", pid, name)).value();
}

bool memory_holds(pid_t pid, const std::string& text) {
  const std::string maps = proc_file(pid, "maps");
  const AsRoot powers;
  const sys::Fd memory =
      sys::own(::open(sys::format("/proc/{}/mem", pid).c_str(), O_RDONLY), "open");
  for (const std::string& line : sys::split(maps, '\n')) {
    if (!sys::split(line, ' ').at(1).starts_with("rw")) continue;
    const uint64_t start = std::stoull(line, nullptr, 16);
    std::string bytes(std::stoull(line.substr(line.find('-') + 1), nullptr, 16) - start, '\0');
    sys::check(::pread(memory.get(), bytes.data(), bytes.size(), static_cast<off_t>(start)),
               "read");
    if (bytes.find(text) != std::string::npos) return true;
  }
  return false;
}

TEST_CASE("proxy: it starts at the first connection or lookup, and has no privilege") {
  const NetLab s;
  for (const char* first : {"curl -s a.test", "getent hosts a.test"}) {
    CAPTURE(first);
    Process jail(s.confined(network::allowing("a.test"), kLineShell));
    run_line(jail, "true");
    CHECK(proxy_of(jail.pid()) == 0);
    CHECK_THAT(run_line(jail, first), has("a.test"));
    const pid_t proxy = proxy_of(jail.pid());
    REQUIRE(proxy != 0);
    const std::string status = proc_file(proxy, "status");
    CHECK_THAT(status, has("NoNewPrivs:\t1") && has("Seccomp:\t2"));
    for (const char* set : {"CapInh", "CapPrm", "CapEff", "CapAmb"}) {
      CHECK_THAT(status, has(sys::format("{}:\t0000000000000000", set)));
    }
    CHECK(proc_file(proxy, "environ").empty());
    // The files of a process that is not dumpable are root's.
    CHECK(s.prepare(sys::format("stat -c %u /proc/{}/mem", proxy)) == "0\n");

    // While it is stopped it cannot notice that its channel has closed.
    ::kill(proxy, SIGSTOP);
    REQUIRE(eventually([&] { return state_of(proxy) == 'T'; }));
    jail.signal(SIGKILL);
    CHECK(eventually([] { return processes_with("__proxy").empty(); }));
  }
}

TEST_CASE_METHOD(BrokerLab, "proxy: it holds no secret until a connection needs it",
                 "[unsanitized]") {
  const std::string other = "another-secret-9876543210";
  env["OTHER"] = other;
  const std::string profile =
      kCredential + std::string("[[credential]]\nenv = 'OTHER'\n") + "hosts = ['sub.a.test']\n";
  Process jail(jailed(with(profile) + kLineShell));
  const std::string curl = R"(curl -s -H "Authorization: Bearer $TOKEN" )";
  run_line(jail, curl + "https://b.test/check; " + curl + "http://b.test/check");
  const pid_t proxy = proxy_of(jail.pid());
  REQUIRE(proxy != 0);
  CHECK(memory_holds(jail.pid(), kSecretTail));
  CHECK(!memory_holds(proxy, kSecretTail));

  CHECK(run_line(jail, curl + "https://a.test/check") == "accepted\n");
  CHECK(memory_holds(proxy, kSecretTail));
  CHECK(memory_holds(jail.pid(), other));
  CHECK(!memory_holds(proxy, other));

  // A new proxy is given the certificates and the secret again.
  ::kill(proxy, SIGKILL);
  jail.await_error_text("the network proxy ended");
  CHECK(run_line(jail, curl + "https://a.test/check") == "accepted\n");
}

TEST_CASE("proxy: if it dies, its connections end, the user is told, and the next one works") {
  const NetLab s;
  const Strings client = network::python(R"(
for _ in range(2):
    tunnels = [connect("a.test", 7000), dial("a.test", 7000)]
    for tunnel in tunnels:
        tunnel.sendall(b"echo\n")
    print([until(tunnel, b"\n").strip() for tunnel in tunnels], flush=True)
    input()
    print([until(tunnel) for tunnel in tunnels], flush=True))");
  Command launch = s.confined(network::allowing("a.test:7000"), client);
  if (GENERATE(false, true)) launch = landlocked(s, {launch.argv.begin() + 1, launch.argv.end()});
  Process jail(launch);
  for (int round = 0; round < 2; ++round) {
    REQUIRE(jail.read_line() == "['echo', 'echo']");
    const pid_t proxy = proxy_of(jail.pid());
    REQUIRE(proxy != 0);
    ::kill(proxy, SIGKILL);
    jail.await_error_text("the network proxy ended: it was killed by SIGKILL");
    jail.write("\n");
    CHECK(jail.read_line() == "['', '']");
  }
  CHECK(jail.finish());
}

TEST_CASE("proxy: one that keeps dying is started at most once a second") {
  const NetLab s;
  Process jail(s.confined(network::allowing("a.test"), kLineShell));
  const auto before = std::chrono::steady_clock::now();
  constexpr int kStarts = 7;
  for (int start = 0; start < kStarts; ++start) {
    CHECK_THAT(run_line(jail, "curl -s a.test"), has("hello a.test"));
    const pid_t proxy = proxy_of(jail.pid());
    REQUIRE(proxy != 0);
    ::kill(proxy, SIGKILL);
    REQUIRE(eventually([&] { return !s.exists(sys::format("/proc/{}", proxy)); }));
  }
  CHECK(std::chrono::steady_clock::now() - before >= std::chrono::seconds(kStarts - 1));
  const Result result = jail.finish();
  CHECK(network::count(result.err, "the network proxy ended") == 5);
  CHECK_THAT(result.err, has("will not be reported again"));
}

TEST_CASE("proxy: it is the running binary, even if the file has been replaced") {
  const NetLab s;
  s.prepare(sys::format("mkdir ~/copy; cp {} ~/copy/jail", kJail));
  Command launch = s.confined(network::allowing("a.test"), kLineShell);
  launch.argv.front() = s.path("~/copy/jail");
  Process jail(launch);
  run_line(jail, "true");
  s.prepare("cp /bin/false ~/copy/new; mv ~/copy/new ~/copy/jail");
  CHECK_THAT(run_line(jail, "curl -s a.test"), has("hello a.test"));
}

TEST_CASE("proxy: a request that a required audit log cannot record is not sent") {
  const NetLab s;
  const bool required = GENERATE(false, true);
  const std::string rules = network::allowing("a.test") +
                            "rule = [{ host = 'a.test', methods = ['GET'] }]\n" +
                            sys::format("[audit]\nrequired = {}\n", required);
  Command launch = s.confined(rules, network::python(R"(
for number in range(100):
    attempt(ask, b"GET http://a.test/%d/%s HTTP/1.0\r\n\r\n" % (number, b"x" * 900)))"));
  const std::string logs = s.mkdir("~/.local/state/jail/logs");
  const ScopedTmpfs small(logs, "48k");
  CHECK(run(launch).code == (required ? 125 : 0));
  const size_t recorded = network::count(s.prepare("cat " + logs + "/*"), R"("method":"GET")");
  const size_t sent = network::count(s.seen(), "xxx\n") + network::count(s.seen(), "xxx ");
  CAPTURE(recorded, sent, s.seen().substr(0, 100));
  CHECK(sent > 0);
  CHECK((sent <= recorded) == required);
}

}  // namespace
}  // namespace jail::test::THIS_FILE
