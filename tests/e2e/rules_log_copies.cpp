#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <atomic>
#include <nlohmann/json.hpp>
#include <thread>

#include "support/catch.h"
#include "support/https_site.h"
#include "support/org_policy.h"
#include "sys/files.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

using Json = nlohmann::json;

constexpr const char* kPlain = "audit.otlp = 'http://localhost:4318'\n";
constexpr const char* kRequired = "audit.required = true\n";
/// It tells the test that it runs, and then starts a program for each line of its input.
constexpr const char* kOnDemand = "echo; while read x; do /bin/true $x; echo $?; done";

std::string latest_log(const Scene& s) {
  return s.read(std::string(sys::trim(s.jail({"log", "--path"}).out)));
}

Strings with(const Scene& s, const std::string& profile) {
  return {"-p", s.write("~/p.toml", profile)};
}

/// A syslog socket at ~/log.
class SyslogServer {
 public:
  explicit SyslogServer(const Scene& s)
      : path_(s.path("~/log")), socket_(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0)) {
    sockaddr_un address{.sun_family = AF_UNIX};
    path_.copy(address.sun_path, sizeof address.sun_path - 1);
    sys::check(::bind(socket_.get(), reinterpret_cast<sockaddr*>(&address), sizeof address),
               "bind");
    reader_ = std::thread([this] { read(); });
  }
  ~SyslogServer() { stop(); }

  /// Removes the socket, and returns the records, each put together from its parts.
  std::string records() {
    stop();
    std::string text;
    for (const auto& message : messages_) {
      REQUIRE(message.starts_with("<86>jail["));
      CHECK(message.size() < 8192);
      const std::string line = message.substr(message.find('{'));
      const Json record = Json::parse(line);
      text += record.contains("part") ? record["text"].get<std::string>() : line;
      if (record.value("part", 0) == record.value("parts", 0)) text += "\n";
    }
    return text;
  }

 private:
  void read() {
    for (bool is_last = false; !is_last;) {
      is_last = stopping_;
      for (pollfd ready{socket_.get(), POLLIN, 0}; ::poll(&ready, 1, 20) > 0;) {
        std::string& message = messages_.emplace_back(16384, '\0');
        message.resize(::recv(socket_.get(), message.data(), message.size(), 0));
      }
    }
  }

  void stop() {
    if (stopping_.exchange(true)) return;
    reader_.join();
    socket_.reset();
    ::unlink(path_.c_str());
  }

  std::string path_;
  sys::Fd socket_;
  Strings messages_;
  std::atomic<bool> stopping_ = false;
  std::thread reader_;
};

/// A running mocks/otlp_collector.py. With `tls_folder`, it has the certificate there.
class Collector {
 public:
  explicit Collector(const Scene& s, const std::string& tls_folder = "")
      : scene_(s),
        folder_(tls_folder.empty() ? s.mkdir("~/collector") : tls_folder),
        server_(s.command(Strings{sys::format("{}/tools/otlp/bin/python3", kBuildDir), "-B",
                                  sys::format("{}/tests/mocks/otlp_collector.py", kSourceDir),
                                  folder_} +
                          Strings(tls_folder.empty() ? 0 : 1, "tls"))) {
    server_.read_line();
  }

  void answer(const std::string& script) const { scene_.write(folder_ + "/answers", script); }
  std::string peek() const { return scene_.read(folder_ + "/bodies"); }
  /// The records since the last call.
  std::string take() const {
    std::string bodies = peek();
    scene_.write(folder_ + "/bodies", "");
    return bodies;
  }
  Json requests() const {
    return Json::parse("[" + sys::join(sys::split(scene_.read(folder_ + "/requests"), '\n'), ",") +
                       "]");
  }

 private:
  const Scene& scene_;
  std::string folder_;
  Process server_;
};

std::string syslog_key(const Scene& s) {
  return sys::format("audit.syslog = '{}'\n", s.path("~/log"));
}

}  // namespace

TEST_CASE("syslog: it gets each record whole, also where only the ceiling names it") {
  const Scene s;
  const OrgPolicy org("[ceiling]\n" + syslog_key(s));
  SyslogServer syslog(s);
  REQUIRE(s.jail({"-p", "claude", "env", "true", std::string(9000, '"')}));
  const std::string log = latest_log(s);
  CHECK(log.find('\n') > 16384);
  CHECK(syslog.records() == log);
}

TEST_CASE("syslog: a required one may restart, and the run ends if it stays away") {
  const Scene s;
  CHECK_THAT(s.jail(with(s, syslog_key(s)) + Strings{"true"}).err, has("not fully logged"));
  const Strings options = with(s, syslog_key(s) + kRequired);
  CHECK(s.jail(options + Strings{"touch", "ran"}).code == 125);
  CHECK_FALSE(s.exists("ran"));

  std::optional<SyslogServer> syslog(std::in_place, s);
  Process run(s.jailed(options + Strings{"sh", "-c", kOnDemand}));
  run.read_line();
  syslog.emplace(s);
  run.write("after-restart\n");
  CHECK(run.read_line() == "0");
  CHECK_THAT(syslog->records(), has("after-restart"));
  const Result result = run.finish("unheard\n");
  CHECK(result.code == 125);
  CHECK_THAT(result.err, has("syslog does not take its records"));
  CHECK_FALSE(result.out.starts_with("0"));
}

TEST_CASE("org policy: a refused launch is logged, and sent where the policy says") {
  const Scene s;
  const Collector collector(s);
  SyslogServer syslog(s);
  const OrgPolicy org("[ceiling]\n" + syslog_key(s) + kPlain);
  const Result result =
      s.jail({"--allow", "evil.test", "--env", "A=dummy-value", "echo", "dummy-value"});
  CHECK(result.code == 125);
  CHECK_THAT(s.jail({"log"}).out,
             has("echo") && has("BLOCKED") && has("status 125") && has("\"evil.test\" is beyond"));
  CHECK(s.jail({"log", "--verify"}));
  const std::string log = latest_log(s);
  CHECK_THAT(log, !has("dummy-value"));
  CHECK(syslog.records() == log);
  CHECK(collector.take() == log);

  OrgPolicy::write("policy.toml", "ceiling.projects = ['/nowhere']");
  CHECK(s.jail({"true"}).code == 125);
  CHECK_THAT(latest_log(s), has("cannot be a project"));
  OrgPolicy::change("chmod o+w policy.toml");
  CHECK(s.jail({"true"}).code == 125);
  CHECK_THAT(latest_log(s), has("can be written by others"));
}

TEST_CASE("otlp: the whole log arrives over verified TLS, with a token that stays outside") {
  Scene s;
  const HttpsSite site(s, {"collector.test"});
  const Collector collector(s, site.folder());
  s.write("note", "dummy-collector-token\n");
  const std::string keys = std::string(kRequired) + "audit.otlp_token = { file = '" +
                           s.path("note") + "' }\naudit.otlp = '";
  const std::string https = keys + "https://collector.test:4318/v1/logs'";
  CHECK(s.jail({"cat", "note"}).out == "dummy-collector-token\n");
  const Result untrusted = s.jail(with(s, https) + Strings{"true"});
  CHECK(untrusted.code == 125);
  CHECK_THAT(untrusted.err, has("certificate"));
  CHECK_THAT(s.jail(with(s, keys + "http://collector.test:4318'") + Strings{"true"}).err,
             has("unencrypted"));
  CHECK(collector.requests().empty());

  s.env["SSL_CERT_FILE"] = site.authority();
  const OrgPolicy org("[ceiling]\n" + https);
  const Result result = s.jail_sh("cat note; echo ran");
  CHECK(result);
  CHECK(result.out == "ran\n");
  CHECK(collector.take() == latest_log(s));
  const Json first = collector.requests().at(0);
  CHECK(first["authorization"] == "Bearer dummy-collector-token");
  CHECK(first["resource"]["service.name"] == "jail");
  CHECK(first["resource"]["service.instance.id"] == first["first"]["jail.session"]);
  CHECK(first["first"]["jail.event"] == "start");
  CHECK(first["time"] > 1'600'000'000'000'000'000);
  for (const char* own : {"audit.otlp = ''", "audit.otlp_token = { command = ['true'] }"})
    CHECK_THAT(s.jail(with(s, own) + Strings{"true"}).err, has("organisation's policy"));
}

TEST_CASE("otlp: what an outage has held back arrives in batches, in order") {
  const Scene s;
  const Collector collector(s);
  collector.answer("503*");
  const std::string token = "audit.otlp_token = { command = ['echo', 'Basic dummy'] }";
  Process run(s.jailed(with(s, kPlain + token) +
                       Strings{"sh", "-c", "seq 600 | xargs -n1 true; echo; read x; true"}));
  run.read_line();
  CHECK(collector.peek().empty());
  collector.answer("429");
  REQUIRE(eventually([&] { return collector.peek().find(R"("600")") != std::string::npos; }));
  const Result result = run.finish();
  CHECK(result);
  CHECK(result.err.empty());
  CHECK(collector.take() == latest_log(s));
  size_t largest = 0;
  for (const Json& request : collector.requests()) {
    largest = std::max<size_t>(largest, request["records"]);
    CHECK(request["authorization"] == "Basic dummy");
  }
  CHECK(largest == 512);
}

TEST_CASE("otlp: without required, a run goes on and says that records are missing") {
  const Scene s;
  const auto check_told = [&](const char* why) {
    const Result result = s.jail(with(s, kPlain) + Strings{"true"});
    CHECK(result);
    CHECK_THAT(result.err, has("not fully logged") && has(why));
    CHECK(s.jail({"log", "--verify"}));
  };
  check_told("refused");
  const Collector collector(s);
  collector.answer("400");
  check_told("status 400");
  collector.answer("partial");
  check_told("too old");
}

TEST_CASE("otlp: with required, a run does not start or go on unrecorded") {
  const Scene s;
  const Strings options = with(s, std::string(kPlain) + kRequired);
  CHECK(s.jail(options + Strings{"touch", "ran"}).code == 125);
  CHECK_FALSE(s.exists("ran"));

  std::optional<Collector> collector(std::in_place, s);
  collector->answer("503 502");
  CHECK(s.jail(options + Strings{"touch", "ran"}));
  CHECK(collector->take() == latest_log(s));

  Process run(s.jailed(options + Strings{"sh", "-c", kOnDemand}));
  run.read_line();
  collector.reset();
  run.write("unheard\n");
  run.await_error_text("requires the audit log");
  CHECK(run.finish().code == 125);
  CHECK(s.jail({"log", "--verify"}));
}

TEST_CASE("otlp: it follows Retry-After, and withholds the token's variable") {
  Scene s;
  const Collector collector(s);
  s.env["NOTE"] = "dummy";
  const std::string keys = std::string(kPlain) + kRequired + "env.pass = ['NOTE']\n";
  CHECK(s.jail_sh("echo $NOTE", with(s, keys)).out == "dummy\n");
  CHECK(s.jail_sh("echo $NOTE", with(s, keys + "audit.otlp_token.env = 'NOTE'")).out == "\n");
  CHECK(collector.requests().back()["authorization"] == "Bearer dummy");
  const size_t before = collector.requests().size();
  collector.answer("later");
  CHECK(s.jail(with(s, keys) + Strings{"true"}).code == 125);
  CHECK(collector.requests().size() == before + 1);
}

TEST_CASE("otlp: a project cannot name a collector, and a URL holds no secret") {
  const Scene s;
  s.write(".jail.toml", kPlain);
  CHECK(Json::parse(s.jail({"explain", "--json", "true"}).out)["audit"].empty());
  for (const char* url : {"localhost:4318", "https://u:dummy@a.test", "https://a.test/?k=dummy"}) {
    const Result result = s.jail(with(s, sys::format("audit.otlp = '{}'", url)) + Strings{"true"});
    CHECK(result.code == 125);
    CHECK_THAT(result.err, has("p.toml:1") && !has("dummy"));
  }
}

TEST_CASE("otlp: the collector also gets the log of a service's own jail") {
  const Scene s;
  const Collector collector(s);
  const std::string service = R"sh(audit.programs = true
[[service]]
name = "worker"
profile = "github"
project = "write"
restart = "no"
command = ["sh", "-c", "touch from-$((6 * 7))"])sh";
  CHECK(s.jail_sh("until [ -e from-* ]; do sleep 0.05; done", with(s, kPlain + service)));
  CHECK_THAT(collector.take(), has(R"(["touch","from-42"])"));
}

}  // namespace jail::test::THIS_FILE
