// Jail keeps no copy of a secret: in its log, syslog, a session's record, its messages or a core.

#include <sys/socket.h>
#include <sys/un.h>

#include <nlohmann/json.hpp>
#include <set>

#include "features/audit/chain.h"
#include "support/broker_lab.h"
#include "support/catch.h"
#include "support/net_lab.h"
#include "support/tracer.h"
#include "sys/files.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

using network::count;

/// Each secret holds this.
const std::string kMark = "m4rk";
const std::string kToken = std::string("gh") + "p_0123456789" + kMark + "abcdefghijklmnopqrstuv";
const Strings kLines = {
    "curl -H 'Authorization: Bearer m4rk-1'",
    "curl -H 'authorization:Basic m4rk2=='",
    "curl --header=\"X-Api-Key: m4rk-3\"",
    "curl -H 'Cookie: a=m4rk-4; b=m4rk-5'",
    "curl -u me:m4rk-6",
    "curl -d '{\"password\": \"m4rk-7\"}'",
    "curl 'https://a.test/?key=m4rk-8'",
    "tool --password m4rk-9",
    "tool --password 'two m4rk m4rk'",
    "tool --api-key=m4rk-10",
    "env KEY=m4rk-11 STRIPE_KEY=m4rk-12 'DB_PASSWORD=a word m4rk'",
    "psql postgres://me:m4rk-13@db/app",
    "mysql -pm4rk-14",
    "docker login -p m4rk-15",
    "echo " + kToken,
};
const Strings kOrdinary = {
    "mkdir -p build/out",
    "docker run -u 1000:1000 -p 8080:80 image",
    "sort --key=2 -u list.txt",
    "git log --author=me -p HEAD~3",
    "make CC=clang MODE=release",
    "docker login --password-stdin registry",
    "git checkout -b feat/a=b",
    "docker run -u node:staff image",
    "find . -name login -print",
    "git commit -m 'fix token: refresh it first'",
    "git log --grep 'cookie: fix the banner'",
    "grep -rn \"password=\" src2 \"a\"",
    "docker build --secret id=npm,src=.npmrc .",
};

/// A script that passes each line to /bin/true: as its words, and as one argument.
std::string script_for(const Strings& lines) {
  std::string script;
  for (const auto& line : lines)
    script += sys::format("/bin/true {}\n/bin/true -c {}\n", line, sys::shell_quote(line));
  return script;
}

std::string all_that_is_printed(const Scene& s, const std::string& session) {
  std::string text;
  for (const Strings& words :
       {Strings{"log", session}, Strings{"log", "--json", session},
        Strings{"log", "--html", "-", session}, Strings{"log", "--list", "--json"},
        Strings{"sessions", "--all"}, Strings{"sessions", "--all", "--json"}}) {
    const Result result = s.jail(words);
    CHECK(result);
    text += result.out + result.err;
  }
  return text;
}

TEST_CASE("redaction: no secret in an argument reaches the log, syslog or a record") {
  const Scene s;
  const sys::Fd syslog(::socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  sockaddr_un address{.sun_family = AF_UNIX};
  const std::string socket = s.root + "/syslog";
  socket.copy(address.sun_path, sizeof address.sun_path - 1);
  REQUIRE(::bind(syslog.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) == 0);
  ::chmod(socket.c_str(), 0666);
  const std::string script = script_for(kLines) + "touch made";
  Process run(s.jailed({"-p", s.write("~/p.toml", "audit.syslog = '" + socket + "'"), "--name",
                        "one", "--snapshot", "sh", "-c", script}));
  std::string sent;
  REQUIRE(eventually([&] {
    std::array<char, 8192> message{};
    for (ssize_t size = 0; (size = ::recv(syslog.get(), message.data(), message.size(), 0)) > 0;)
      sent.append(message.data(), size);
    return sent.find(R"("event":"exit")") != std::string::npos;
  }));
  CHECK(run.finish());
  CHECK_THAT(sent, has("Authorization: Bearer [redacted]") && !has(kMark));
  CHECK(count(s.jail({"log"}).out, "exec     /bin/true") == 2 * kLines.size());
  CHECK(s.host_sh("grep -rao '.\\{0,30\\}" + kMark + "' ~/.local/state").out.empty());
  CHECK_THAT(all_that_is_printed(s, "one"), has("[redacted]") && !has(kMark));
  CHECK(s.jail({"log", "--json"}).out == s.prepare("cat ~/.local/state/jail/logs/*.jsonl"));
  CHECK_THAT(s.jail({"explain", "sh", "-c", script}).out, has("[redacted]") && !has(kMark));
}

TEST_CASE("redaction: ordinary arguments are logged as they are") {
  const Scene s;
  CHECK(s.jail_sh(script_for(kOrdinary)));
  CHECK_THAT(s.jail({"log"}).out, has("-p 8080:80") && !has("redacted"));
}

TEST_CASE("redaction: an earlier version's log and record are printed without their secrets") {
  const Scene s;
  CHECK(s.jail({"--name", "old", "true"}));
  const std::string log(sys::trim(s.jail({"log", "--path"}).out));
  audit::Chain chain;
  std::string text = chain.extend(
      audit::Event("start").number("version", 1).list("argv", {"tool", "--password", "m4rk-1"}));
  for (const auto& line : kLines)
    text += chain.extend(audit::Event("exec").list("argv", {"sh", "-c", line}));
  text += chain.extend(audit::Event("request").text("path", "/" + kToken));
  s.write(log, text + chain.extend(audit::Event("exit").number("exit_code", 0)));
  s.prepare(R"(printf 'arg=--token\0arg=m4rk-2\0' >> ~/.local/state/jail/sessions/@old)");

  CHECK_THAT(all_that_is_printed(s, "old"),
             has("--token") && has("\"redacted\":true") && !has(kMark));
  CHECK(s.jail({"log", "--head", chain.head()}));
  CHECK_THAT(s.read(log), has(kMark));
}

TEST_CASE("redaction: a fork gets its command's secrets again, or says that it cannot") {
  Scene s;
  s.env["ACME_TOKEN"] = "known-" + kMark;
  const auto start = [&](const std::string& name, const std::string& wait, const Strings& words) {
    return s.jail(
        Strings{"-d", "--name", name, "sh", "-c", R"(echo "$*" | rev; echo over; )" + wait, "sh"} +
        words);
  };
  const auto output_of = [&](const std::string& name) {
    CHECK(s.jail({"wait", name, "--for", "over"}));
    return s.jail({"capture", name}).out;
  };
  CHECK(start("known", "", {s.env["ACME_TOKEN"]}));
  CHECK(start("live", "read go", {"--password", "m4rk-1"}));
  CHECK(start("ended", "", {"--password", "m4rk-2"}));
  CHECK(s.jail({"wait", "known"}));
  CHECK(s.jail({"wait", "ended"}));

  CHECK(s.jail({"fork", "known", "--name", "a"}));
  CHECK_THAT(output_of("a"), has("kr4m-nwonk"));
  CHECK(s.jail({"fork", "live", "--name", "b"}));
  CHECK_THAT(output_of("b"), has("1-kr4m"));
  CHECK_THAT(s.jail({"fork", "ended", "--name", "c"}).err, has("give the command again"));
  CHECK(s.jail({"fork", "ended", "--name", "c", "--", "echo", "over", kToken}));
  for (const char* name : {"live", "b"}) CHECK(s.jail({"stop", name}));
  for (const char* name : {"a", "c"}) CHECK(s.jail({"wait", name}));
  CHECK(s.host_sh("grep -rla " + kMark + " ~/.local/state").out.empty());
}

TEST_CASE("redaction: jail's own messages quote no secret") {
  Scene s;
  s.env["ACME_TOKEN"] = "known-" + kMark;
  for (const Strings& words : {Strings{"postgres://me:m4rk-1@db/app"}, Strings{kToken},
                               Strings{"-p", s.env["ACME_TOKEN"], "true"}}) {
    CHECK_THAT(s.jail(words).err, has("[redacted") && !has(kMark));
  }
}

// The kernel writes no core file for a process that is not dumpable, and gives its files in /proc
// to root.
TEST_CASE_METHOD(Scene, "redaction: jail can leave no core from before it reads a secret") {
  const auto is_closed = [](pid_t pid) {
    struct stat info {};
    return ::stat(sys::format("/proc/{}/mem", pid).c_str(), &info) == 0 && info.st_uid == 0;
  };
  {
    Process plain(command({"sh", "-c", "echo ready; read line"}));
    plain.read_line();
    CHECK(is_closed(plain.pid()) == running_as_root());
  }

  const Strings options = {
      "-p", write("~/p.toml", sys::format("{}from.file = '{}'", BrokerLab::kCredential,
                                          write("~/the-key", kSecret)))};
  for (const char* subcommand : {"run", "explain", "why"}) {
    CAPTURE(subcommand);
    Tracer tracer("/bin/true");
    std::set<bool> closed;
    tracer.run(jailed(Strings{subcommand} + options + Strings{"/bin/true"}),
               [&](const SystemCall& call) {
                 if (call.process == "jail" && call.path.ends_with("/the-key"))
                   closed.insert(is_closed(tracer.supervisor()));
                 return 0;
               });
    CHECK(closed == std::set{true});
  }
}

TEST_CASE_METHOD(BrokerLab, "redaction: no process of a running session can leave a core") {
  REQUIRE(jail(with(kCredential) + Strings{"-d", "--name", "one", "--timeout", "1h", "sh", "-c",
                                           "curl -s https://a.test/check; read line"}));
  CHECK(jail({"wait", "one", "--for", "rejected"}));
  const auto supervisor = nlohmann::json::parse(jail({"sessions", "--json"}).out).at(0).at("pid");
  const Strings owners = sys::split(prepare(sys::format(R"sh(
      below() {{ echo $1; for child in $(pgrep -P $1); do below $child; done; }}
      for pid in $(below {}); do
        [ $(cat /proc/$pid/comm) = sh ] || stat -c %u /proc/$pid/mem
      done)sh",
                                                        supervisor.get<int>())),
                                    '\n');
  // The supervisor, the proxy, the screen, the limit monitor, init and the write monitor.
  CHECK(owners == Strings(6, "0"));
  CHECK(jail({"stop", "one"}));
}

}  // namespace
}  // namespace jail::test::THIS_FILE
