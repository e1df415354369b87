// Hosts, URLs, path patterns and profiles. A project's profile may have been written from inside.
#include "fuzz/fuzz.h"
#include "net/address.h"
#include "policy/org/org.h"
#include "policy/pattern.h"
#include "policy/profile_text.h"
#include "proxy/http/head.h"
#include "sys/codec.h"

namespace jail::fuzz::THIS_FILE {
namespace {

bool host_name(std::string_view input) {
  if (const auto pattern = attempt([&] { return policy::HostPattern::parse(input); }))
    HOLDS(policy::HostPattern::parse(pattern->str()).str() == pattern->str());
  if (const auto address = net::Address::parse(input)) {
    HOLDS(net::Address::parse(address->host().text()) == address);
    net::why_not_public(*address);
  }
  const auto endpoint = policy::parse_authority(input, 443);
  if (!endpoint) return false;
  const policy::Host& host = endpoint->host;
  HOLDS(policy::parse_authority(endpoint->str()) == endpoint);
  HOLDS(policy::Host::parse(host.text()) == host);
  HOLDS(host.text().find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_.:") ==
        std::string::npos);
  HOLDS(host.is_address() == net::Address::parse(host.text()).has_value());
  // A rule that is copied from a refusal names what was refused.
  HOLDS(policy::HostPattern::parse(endpoint->str()).matches(host));
  return true;
}

const Target kHost("host", host_name,
                   {"Example.COM.:8080", "[::ffff:10.0.0.1]:80", "*.b\xc3\xbcro.test", "0x7f.1",
                    "fe80::1", "https://a.test/"});

bool url(std::string_view input) {
  attempt([&] { return policy::parse_url_endpoint(input); });
  if (const auto plain = attempt([&] { return proxy::HttpUrl::parse(input); })) {
    const auto again = proxy::HttpUrl::parse("http://" + plain->authority() + plain->path);
    HOLDS(again.endpoint == plain->endpoint && again.path == plain->path);
  }
  const auto login = attempt([&] { return login::LoginUrl::parse(input); });
  if (!login) return false;
  HOLDS(login->text.find_first_of("$'();`\"\\ \n") == std::string::npos);
  if (const auto again = attempt([&] { return login::LoginUrl::parse(login->text); })) {
    HOLDS(again->site == login->site && again->text == login->text &&
          again->callback_port == login->callback_port);
  }
  return true;
}

const Target kUrl("url", url,
                  {"https://a.test:444/$(x)?redirect_uri=http%3A%2F%2Flocalhost%3A1455%2F#f",
                   "ws://[::1]:80?q"});

/// The input is a pattern and a path, on two lines.
bool path_pattern(std::string_view input) {
  if (input.size() > 256 || has(input, "\0"s)) return false;
  const std::string written(cut(input, '\n').first);
  const std::string name(cut(input, '\n').second);
  HOLDS(policy::matches_name(policy::literal_pattern(name), name));
  const auto pattern = attempt([&] {
    policy::check_pattern(written);
    return policy::PathPattern("/top", written);
  });
  const sys::Strings parts = sys::split(name, '/');
  if (!pattern || parts.empty()) return false;
  if (!pattern->matches("/top/" + sys::join(parts, "/"), true)) return false;
  // The shortcuts of a search skip nothing that matches.
  std::string folder = "/top";
  for (const auto& part : parts) {
    HOLDS(pattern->may_match_beneath(folder));
    folder += "/" + part;
  }
  HOLDS(pattern->may_match_name(parts.back()) && pattern->covers(folder + "/inner", false));
  return true;
}

const Target kPattern("pattern", path_pattern,
                      {"a/**/[b-c]?/*.pem\na/x/y/bz/k.pem", ".env/\n.env"});

bool profile(std::string_view input) {
  attempt([&] {
    policy::Org().read(std::string(input), "policy.toml");
    return true;
  });
  const auto items = attempt([&] { return policy::items_of(policy::parse_toml(input, "p.toml")); });
  if (!items) return false;
  policy::Policy merged;
  for (const policy::Item& item : *items) {
    HOLDS(item.str().starts_with(item.key));
    attempt([&] { return policy::only_tightens(item, merged); });
    attempt([&] {
      policy::apply(item, merged);
      return true;
    });
  }
  return !merged.rules.network.allow.empty();
}

// scripts/fuzz adds the built-in profiles.
const Target kProfile(
    "profile", profile,
    {"[network]\nallow = ['a.test:1']\npublish = ['80:81']\nhost_ports = [5]\n",
     "[limits]\nmemory = '1.5G'\ntimeout = '1h30m'\n",
     "profiles = ['a']\n[ceiling]\nprojects = ['~/a']\nnetwork.allow = ['*.b']\n"});

/// `jail learn` and `jail profiles import` put a command's own words into a profile.
bool profile_text(std::string_view input) {
  const std::string words(input);
  policy::ProfileText text({words});
  text.note("title", words);
  attempt([&] {
    text.add(policy::option_item("filesystem.read", "", words), words);
    return true;
  });
  const auto items = policy::items_of(policy::parse_toml(text.str(), "p.toml"));
  size_t grants = 0;
  for (const auto& item : items) {
    if (item.key == "schema") continue;
    HOLDS(item.key == "filesystem.read" && item.value.text == words);
    ++grants;
  }
  HOLDS(grants == text.size());
  return grants == 1;
}

const Target kProfileText("profile_text", profile_text, {"~/a b", "/a\"]\nwrite = ['/']#\\"});

bool text(std::string_view input) {
  const std::string shown = sys::printable(input);
  HOLDS(sys::printable(shown) == shown && shown.find_first_of("\033\r\n\a") == std::string::npos);
  HOLDS(sys::from_base64(sys::to_base64(input)) == input);
  HOLDS(sys::percent_decode(sys::percent_encode(input)) == input);
  HOLDS(sys::percent_decode(input).size() <= input.size());
  return sys::from_base64(input).has_value();
}

const Target kText("text", text, {"aGVs\nbG8=", "%41%4\xe2\x80\xae\xc2\x9b"});

}  // namespace
}  // namespace jail::fuzz::THIS_FILE
