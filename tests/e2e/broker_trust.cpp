// Nothing that a run could write has a say in where a secret goes.

#include "support/broker_lab.h"
#include "support/catch.h"
#include "sys/format.h"
#include "sys/hash.h"

namespace jail::test::THIS_FILE {
namespace {

constexpr const char* kCheck = R"(curl -s -H "Authorization: Bearer $TOKEN" https://a.test/check)";

/// Has three places that some run could write: the project, another project, and a folder that an
/// earlier run was granted.
struct TrustLab : BrokerLab {
  TrustLab() {
    Command elsewhere = jailed({"--write", mkdir("~/granted"), "true"});
    elsewhere.directory = mkdir("~/src/other");
    REQUIRE(run(elsewhere));
  }

  const Strings places = {project, path("~/src/other"), path("~/granted")};
};

TEST_CASE_METHOD(TrustLab, "trust: no authority that a run could write gets a key") {
  const std::string authority = read(env["SSL_CERT_FILE"]);
  const std::string safe = write("~/safe/ca.pem", authority);
  for (const char* name : {"SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "GIT_SSL_CAINFO"})
    env.erase(name);
  Cases cases;
  for (const auto& place : places)
    cases.emplace_back("NODE_EXTRA_CA_CERTS", write(place + "/certs/ca.pem", authority));
  cases.insert(cases.end(), {{"SSL_CERT_FILE", "certs/ca.pem"},
                             {"SSL_CERT_FILE", link("~/to-project.pem", path("certs/ca.pem"))},
                             {"SSL_CERT_FILE", link("to-safe.pem", safe)},
                             {"SSL_CERT_DIR", path("certs")},
                             {"SSL_CERT_DIR", link("to-safe", path("~/safe"))},
                             {"SSL_CERT_DIR", mkdir("~/links")}});
  link("~/links/ca.pem", path("certs/ca.pem"));
  for (const auto& [name, value] : cases) {
    CAPTURE(name, value);
    env[name] = value;
    const Result run = inside(kCheck);
    CHECK_THAT(run.err, has("ignoring the certificate authorities in") &&
                            has("a jailed command could have changed"));
    env.erase(name);
  }
  CHECK(service.seen().empty());

  env["SSL_CERT_FILE"] = safe;
  const Result trusted = inside(kCheck);
  CHECK(trusted.out + trusted.err == "accepted\n");
  // Programs inside still trust it, for the hosts that get no secret.
  env["SSL_CERT_FILE"] = path("certs/ca.pem");
  CHECK(inside("curl -s https://b.test/check").out == "rejected\n");
  CHECK_THAT(jail(Strings{"explain"} + with(kCredential)).out,
             has("ignored") && has("certs/ca.pem"));
}

TEST_CASE_METHOD(TrustLab, "trust: no base URL that a run could write gets a key") {
  const std::string profile = R"(
      network.base_urls = [{ file = '~/.tool.json', key = 'url' }]
      [[credential]]
      env = 'TOKEN'
      base_urls = [{ file = '~/.tool.json', key = 'url' }])";
  const auto keep_settings_in = [&](const std::string& place) {
    prepare(sys::format("ln -sf {} ~/.tool.json",
                        write(place + "/tool.json", R"({"url": "https://a.test"})")));
  };
  for (const auto& place : places) {
    CAPTURE(place);
    keep_settings_in(place);
    const Result run = inside(kCheck, profile);
    CHECK(run.out == "rejected\n");
    CHECK_THAT(run.err, has("ignoring the gateways in ~/.tool.json"));
  }
  CHECK_THAT(service.seen(), !has(kSecretTail));

  // The message names the way on.
  const std::string notice = inside("true", profile).err;
  const size_t command = notice.find("jail trust ");
  REQUIRE(command != std::string::npos);
  CHECK(jail({"trust", path("~/granted/tool.json")}));
  CHECK(inside(kCheck, profile).out == "accepted\n");

  Process writer(jailed({"--write", path("~/granted"), "sh", "-c", "echo ready; read go"}));
  REQUIRE(writer.read_line() == "ready");
  CHECK_THAT(inside(kCheck, profile).err, has("end the session that can write there"));
  CHECK(writer.finish("go\n"));
  write("~/granted/tool.json", R"({"url": "https://a.test/other"})");
  CHECK(inside(kCheck, profile).out == "rejected\n");
}

TEST_CASE_METHOD(TrustLab, "trust: no profile counts that changed while a run could write it") {
  const auto check_with = [&](const std::string& profile) {
    return jail_sh(kCheck, with("") + Strings{"-p", profile});
  };
  const auto change_inside = [&](const std::string& place, const std::string& script) {
    Command edit = jailed({"--write", path("~/granted"), "sh", "-c", script, place});
    if (place != path("~/granted")) edit.directory = place;
    REQUIRE(run(edit));
  };
  for (const auto& place : places) {
    CAPTURE(place);
    const std::string profile = write(place + "/ci.toml", kCredential);
    const std::string child = write("~/child.toml", "extends = ['" + profile + "']");
    change_inside(place, "touch $0/other");
    CHECK(check_with(profile).out == "accepted\n");

    change_inside(place, "ln -s ci.toml $0/link.toml");
    CHECK(check_with(place + "/link.toml").code == 125);
    change_inside(place, "sed -i s/a.test/b.test/ $0/ci.toml");
    CHECK_THAT(check_with(profile).err, has("changed while a jailed command could write it") &&
                                            has("jail trust " + profile));
    CHECK(check_with(child).code == 125);
    CHECK(jail({"trust", profile}));
    CHECK(check_with(child).out == "rejected\n");
    CHECK(jail({"trust", "--revoke", profile}));
    CHECK(check_with(profile).code == 125);

    // The user's own edit, at once after a run.
    change_inside(place, "true");
    write(profile, kCredential);
    CHECK(check_with(profile).out == "accepted\n");
  }
}

TEST_CASE_METHOD(TrustLab, "trust: a key from a file that a run could write needs a yes") {
  env.erase("TOKEN");
  const auto profile = [](const std::string& file) {
    return sys::format("network.own_keys_only = ['a.test']\n{}from.file = '{}'", kCredential, file);
  };
  for (const auto& place : places) {
    CAPTURE(place);
    CHECK_THAT(inside(kCheck, profile(write(place + "/token", kSecret))).out,
               has("the file of TOKEN, which a jailed command could write"));
    CHECK_THAT(inside("true", profile(link(place + "/link", write("~/private", "x")))).err,
               has("is a link that a jailed command could have made"));
  }
  CHECK(service.seen().empty());
  CHECK(inside(kCheck, profile(write("~/token", kSecret))).out == "accepted\n");
  CHECK(jail({"allow", "--save", "--key", sys::sha256_hex(kSecret)}));
  CHECK(inside(kCheck, profile(path("token"))).out == "accepted\n");
}

TEST_CASE_METHOD(TrustLab, "trust: no login, helper or host key that a run could write is used") {
  const std::string login = R"(
      [[oauth]]
      name = 'acme'
      file = '~/.acme.json'
      token_url = 'https://b.test/token'
      token = [{ key = 'access', field = 'access_token', hosts = ['a.test'] }])";
  const auto log_in_from = [&](const std::string& place) {
    prepare("ln -sf " + write(place + "/login.json", R"({"access": "planted"})") + " ~/.acme.json");
    return inside("cat ~/.acme.json", login);
  };
  env["SSH_AUTH_SOCK"] = path("~/agent.sock");
  Process agent(command({"ssh-agent", "-D", "-a", env["SSH_AUTH_SOCK"]}));
  REQUIRE(eventually([&] { return exists("~/agent.sock"); }));
  const std::string host_key =
      "a.test " + prepare("ssh-keygen -q -t ed25519 -N '' -f ~/host; cat ~/host.pub");
  const auto know_host_from = [&](const std::string& place) {
    prepare("mkdir -p ~/.ssh; ln -sf " + write(place + "/hosts", host_key) + " ~/.ssh/known_hosts");
    return inside("true", "ssh.hosts = ['a.test']");
  };
  const auto ask_helper_in = [&](const std::string& place) {
    const std::string helper = write(place + "/helper", "#!/bin/sh\necho $TOKEN\n", 0755);
    return inside(kCheck, sys::format("{}from.command = ['{}']", kCredential, helper));
  };
  for (const auto& place : places) {
    CAPTURE(place);
    const Result run = log_in_from(place);
    CHECK(run.out.empty());
    CHECK_THAT(run.err, has("the login in ~/"));
    CHECK_THAT(know_host_from(place).err, has("not trusted for the key of a.test"));
    CHECK_THAT(ask_helper_in(place).err, has("is not run"));
  }
  CHECK_THAT(log_in_from("~/safe").out, has("jailplaceholder"));
  CHECK(know_host_from("~/safe"));
  CHECK(ask_helper_in("~/safe").out == "accepted\n");
}

}  // namespace
}  // namespace jail::test::THIS_FILE
