#include "features/login/callback_port.h"
#include "features/login/settings.h"
#include "support/catch.h"
#include "sys/error.h"

namespace jail::test::THIS_FILE {
namespace {

using namespace std::chrono_literals;
using login::LoginUrl;

std::string redirecting(const std::string& target) {
  return "https://login.test/authorize?a=1&redirect_uri=" + target;
}

TEST_CASE("a login URL is spelt anew, without shell characters", "[login]") {
  CHECK(LoginUrl::parse("HTTPS://Login.Test.:443/a?b=%2F+c#d").text ==
        "https://login.test/a?b=%2F+c#d");
  CHECK(LoginUrl::parse("https://login.test:8443").text == "https://login.test:8443");
  CHECK(LoginUrl::parse("https://login.test/?a=$(b);'").text ==
        "https://login.test/?a=%24%28b%29%3B%27");
}

TEST_CASE("the callback port is a loopback redirect_uri's", "[login]") {
  const auto port = [](const std::string& url) { return LoginUrl::parse(url).callback_port; };
  CHECK(port(redirecting("http%3A%2F%2Flocalhost%3A1455%2Fcb&z=1")) == 1455);
  CHECK(port(redirecting("http://127.0.0.1:1024")) == 1024);
  CHECK(port(redirecting("http://%5B::1%5D:4000/")) == 4000);
  CHECK_FALSE(port(redirecting("https://login.test/code")));
  CHECK_FALSE(port(redirecting("http://localhost.other.test:4000/")));
  CHECK_FALSE(port("https://login.test/device"));
  CHECK_FALSE(port("https://login.test/#?redirect_uri=http://localhost:4000"));
}

TEST_CASE("a login URL that could be read in two ways is refused", "[login]") {
  const auto [url, cause] = GENERATE(table<std::string, std::string>({
      {"", "not an https URL"},
      {"http://login.test/", "not an https URL"},
      {"file:///etc/hosts", "not an https URL"},
      {"--new-window", "not an https URL"},
      {"https:/login.test/", "not an https URL"},
      {"https:///login.test/", "plain host"},
      {"https://login.test@other.test/", "plain host"},
      {"https://other.test:1@login.test/", "plain host"},
      {"https://login%2Etest/", "plain host"},
      {"https://login.test:0/", "plain host"},
      {"https://other.test\\.login.test/", "a character"},
      {"https://login.test/a b", "a character"},
      {"https://login.test/\n", "a character"},
      {"https://login.test/\xc3\xa9", "a character"},
      {std::string("https://login.test/\0a", 21), "a character"},
      {"https://login.test/" + std::string(login::kMaxLoginUrlSize, 'a'), "longer than"},
      {redirecting("http://localhost:4000&redirect%5Furi=http://localhost:5000"), "more than one"},
      {redirecting("http://a@localhost:4000"), "not a plain"},
      {redirecting("http://localhost:4000/%0A"), "not a plain"},
      {redirecting("editor://done"), "not a plain"},
      {redirecting("http://localhost:4000/%4"), "two hexadecimal digits"},
      {redirecting("http://127.0.0.2:4000"), "not on localhost"},
      {redirecting("http://localhost/"), "below 1024"},
      {redirecting("http://localhost:1023/"), "below 1024"},
  }));
  CAPTURE(url);
  CHECK_THROWS_WITH(LoginUrl::parse(url), has(cause));
}

/// A callback port whose server never goes away.
struct HeldPort {
  explicit HeldPort(login::CallbackPort::Bounds bounds)
      : port(loop,
             {.publish = [this](uint16_t number) { events += "+" + std::to_string(number); },
              .unpublish =
                  [this](uint16_t number) {
                    events += "-" + std::to_string(number);
                    loop.stop();
                  },
              .is_served = [](uint16_t) { return true; }},
             bounds) {}

  sys::Loop loop;
  std::string events;
  login::CallbackPort port;
};

TEST_CASE("a login that never ends gives its port back", "[login]") {
  HeldPort held({.one_login = 1ms});
  held.port.open(4000);
  held.loop.run();
  held.port.open(4001);
  held.port.open(4002);
  CHECK(held.events == "+4000-4000+4001-4001+4002");
}

TEST_CASE("logging in again and again does not keep a port", "[login]") {
  HeldPort held({.all_logins = 1ms});
  held.port.open(4000);
  held.loop.run();
  CHECK_THROWS_WITH(held.port.open(4000), has("too long"));
  CHECK(held.events == "+4000-4000");
}

}  // namespace
}  // namespace jail::test::THIS_FILE
