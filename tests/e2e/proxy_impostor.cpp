// What a proxy process that has been taken over can do. See probe/impostor.cpp.
#include "support/acme_login.h"
#include "support/broker_lab.h"
#include "support/catch.h"
#include "support/net_lab.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

/// Runs `launch` with the impostor in jail's place.
Result with_impostor(Command launch) {
  launch.argv.front() = sys::format("{}/jail-impostor", kBuildDir);
  return run(launch);
}

/// A command that gives the impostor its order, and prints what that gained.
Strings ordering(const std::string& order) {
  return {"bash", "-c", "exec 3<>/dev/tcp/127.0.0.1/61080; echo \"$0\" >&3; cat <&3; true", order};
}

/// The same, and then it waits until the supervisor has seen the proxy's end.
Strings ordering_fatally(const std::string& order) {
  Strings command = ordering(order);
  command[2] += "; exec 3<>/dev/tcp/127.0.0.1/61080; echo free nothing >&3; cat <&3 >/dev/null";
  return command;
}

struct ImpostorLab : BrokerLab {
  // The secrets are 0: $TOKEN, 1: the access token, 2: the refresh token.
  const std::string profile = kCredential + acme_login("sub.a.test");
  const std::string login = R"({"access": "real-access-token", "refresh": "real-refresh-token"})";

  ImpostorLab() { write("~/.acme/login.json", login, 0600); }

  Result attempt(const std::string& order, const Strings& options = {}) const {
    return with_impostor(jailed(with(profile) + options + ordering("confined " + order)));
  }
};

TEST_CASE("impostor: the proxy cannot open a file, connect, or start or signal a program") {
  const network::NetLab s;
  const std::string file = s.write("~/private", "private text");
  const Cases cases = {
      {"open " + file, "private text"}, {"socket 7001", "welcome"}, {"connect 7001", "welcome"},
      {"fastopen 7001", "welcome"},     {"exec", "started"},        {"fork", "forked"},
      {"signal", "signalled"}};
  for (const auto& [order, gain] : cases) {
    CAPTURE(order);
    CHECK_THAT(with_impostor(s.jailed(ordering("free " + order))).out, has(gain));
    if (order.starts_with("open")) {
      CHECK(with_impostor(s.jailed(ordering("confined " + order))).out ==
            "cannot open: Permission denied");
      continue;
    }
    const Result confined = with_impostor(s.jailed(ordering_fatally("confined " + order)));
    CHECK(confined.out.empty());
    CHECK_THAT(confined.err, has("the network proxy ended: it was killed by SIGSYS"));
  }
}

TEST_CASE_METHOD(ImpostorLab, "impostor: it gets a credential only on a connection to its host") {
  CHECK(attempt("secret a.test:443 0").out == kSecret);
  CHECK(attempt("secret a.test:443 1").out == "real-access-token");
  CHECK(attempt("refresh sub.a.test:443").out == "real-refresh-token");
  CHECK(attempt("certificate a.test:443").out == "a certificate");

  const Cases cases = {{"secret b.test:443 0", "it asks for TOKEN, which is not for b.test:443"},
                       {"secret sub.a.test:443 0", "which is not for sub.a.test:443"},
                       {"secret a.test:443 2", "acme's refresh, which is not for a.test:443"},
                       {"secret a.test:443 3", "it names no credential"},
                       {"secret invented 0", "a connection that is not open"},
                       {"secret a.test:443 0 released", "a connection that is not open"},
                       {"refresh a.test:443", "a login that a.test:443 does not issue"},
                       {"certificate b.test:443", "a certificate that is not needed"}};
  for (const auto& [order, complaint] : cases) {
    CAPTURE(order);
    const Result result = attempt(order);
    CHECK(result.out.empty());
    CHECK_THAT(result.err, has("the network proxy ended") && has(complaint));
  }
  CHECK_THAT(attempt("secret a.test:443 0", {"--deny", "a.test"}).out, has("blocked a.test:443"));
  CHECK_THAT(attempt("save sub.a.test:443").out, has("lock has run out"));
  CHECK(read("~/.acme/login.json") == login);
}

TEST_CASE_METHOD(ImpostorLab,
                 "impostor: it can neither stall the supervisor nor write to the terminal") {
  CHECK(attempt("nothing").out == "still served");
  for (const auto& [order, complaint] :
       Cases{{"nonsense", "malformed"}, {"flood", "stopped reading"}}) {
    const Result result = attempt(order);
    CHECK(result);
    CHECK(result.out.empty());
    CHECK_THAT(result.err, has("the network proxy ended") && has(complaint));
  }
  const Result complained = attempt("complain b.test:443");
  CHECK(complained.out == "complained");
  CHECK_THAT(complained.err, has("\\x1b[2Jxxx") && !has("\x1b[2J"));
  CHECK(complained.err.size() < 4096);
}

}  // namespace
}  // namespace jail::test::THIS_FILE
