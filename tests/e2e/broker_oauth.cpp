#include <deque>

#include "support/broker_lab.h"
#include "support/catch.h"
#include "support/net_lab.h"
#include "sys/files.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

using network::count;

constexpr const char* kProfile = R"(
    [[oauth]]
    name = 'acme'
    file = '~/.acme/login.json'
    token_url = 'https://b.test/token'
    keep = ['plan']
    expires_at = 'until'
    lock_beside = '~/.acme'
    token = [
      { key = 'access', field = 'access_token', prefix = 'at-', hosts = ['a.test'] },
      { key = 'refresh', field = 'refresh_token' },
    ]
)";
constexpr const char* kHostLogin =
    R"({"access": "real-access-token-0", "refresh": "real-refresh-token-0", "plan": "pro", "private": 7})";
const std::string kTools = R"sh(
    field() { sed -n "s/.*\"$1\": *\"\([^\"]*\).*/\1/p" ~/.acme/login.json; }
    use() { curl -s -H "Authorization: Bearer $(field access)" https://a.test/echo; }
    renew() { curl -s -d grant_type=refresh_token -d "refresh_token=$(field refresh)" "$@" https://b.test/token; }
)sh";

struct OauthLab : BrokerLab {
  OauthLab() { write("~/.acme/login.json", kHostLogin, 0600); }
  Command script(const std::string& text, const Strings& options = {}) const {
    return jailed(with(kProfile) + options + Strings{"sh", "-c", kTools + text});
  }
};

TEST_CASE_METHOD(OauthLab, "broker oauth: a refresh reaches the host's file, and not the jail") {
  const Result first = run(script("cat ~/.acme/login.json; use; renew; use" + search_for("real-")));
  CHECK_THAT(first.out, has(R"("plan": "pro")") && has("<Bearer at-jailplaceholder") &&
                            has(R"("access_token":"at-jail)"));
  CHECK_THAT(first.out, !has("real-access") && !has("real-refresh") && !has("private") &&
                            !has("id_token") && !has("FOUND in " + home) && has("searched"));
  CHECK(first.err.empty());
  CHECK_THAT(service.seen(), has("Bearer real-access-token-0"));
  CHECK_THAT(service.last(), has("Bearer real-access-token-1"));
  CHECK_THAT(read("~/.acme/login.json"),
             has("real-refresh-token-1") && has("\"private\": 7") && has("until"));
  CHECK(prepare("stat -c %a ~/.acme/login.json; ls -A ~/.acme; ls -d ~/.acme*") ==
        "600\nlogin.json\n" + home + "/.acme\n");
  CHECK_THAT(host_sh(kTools + "renew").out, has("real-access-token-2"));
}

TEST_CASE_METHOD(OauthLab, "broker oauth: jails that refresh together all stay logged in") {
  const Command renew = script("echo ready; read go; renew; renew; use");
  std::deque<Process> jails;
  for (int i = 0; i < 5; ++i) jails.emplace_back(renew).read_line();
  for (Process& jail : jails) jail.write("go\n");
  for (Process& jail : jails) CHECK(count(jail.finish("go\n").out, "\"access_token\"") == 2);
  CHECK_THAT(read("~/.acme/login.json"), has("real-refresh-token-10"));
}

TEST_CASE_METHOD(OauthLab, "broker oauth: it waits for the program outside, and takes its tokens") {
  prepare("mkdir ~/.acme.lock; touch -d '1 hour' ~/.acme.lock");  // So that it never goes stale.
  Process jail(script("echo ready; renew; use"));
  jail.read_line();
  CHECK_THAT(host_sh(kTools + "sleep 0.3; renew").out, has("real-refresh-token-1"));
  write("~/.acme/login.json",
        R"({"access": "real-access-token-1", "refresh": "real-refresh-token-1"})");
  prepare("rmdir ~/.acme.lock");
  CHECK_THAT(jail.finish().out, has("access_token") && !has("real-"));
  CHECK_THAT(service.last(), has("real-access-token-2"));
}

TEST_CASE_METHOD(OauthLab, "broker oauth: a refresh is saved even if the command ends first") {
  Process jail(script("renew -d client_id=slow & read stop"));
  REQUIRE(eventually([&] { return !service.seen().empty(); }));
  jail.finish("stop\n");
  CHECK_THAT(read("~/.acme/login.json"), has("real-refresh-token-1"));
}

TEST_CASE_METHOD(OauthLab, "broker oauth: the refresh token serves for nothing but a refresh") {
  const Result misuse = run(script(R"sh(
      r=$(field refresh)
      curl -s -d grant_type=exchange -d refresh_token=$r https://b.test/token
      curl -s -d grant_type=refresh_token -d refresh_token=$r https://b.test/other/token
      curl -s -d grant_type=refresh_token -d refresh_token=$r https://a.test/token
      curl -s -d grant_type=refresh_token -d refresh_token=$r http://b.test/token
      curl -s -H "Authorization: $r" https://a.test/echo)sh"));
  CHECK(count(misuse.out, "invalid_grant") == 4);
  CHECK_THAT(service.seen(), !has("real-"));

  CHECK_THAT(run(script("renew -d scope=$(field refresh) -d requested_token=key")).out,
             has("access_token"));
  CHECK_THAT(service.last(), has("scope=jailplaceholder") && !has("requested_token"));
  // The server's error quotes the token, which is now spent.
  write("~/.acme/login.json", kHostLogin);
  CHECK_THAT(run(script("renew")).out, has("invalid_grant") && !has("real-"));
  CHECK(read("~/.acme/login.json") == kHostLogin);
}

TEST_CASE_METHOD(OauthLab,
                 "broker oauth: a login made inside serves every project, beside the host's") {
  const Result login = run(script(R"(
      curl -s -d grant_type=authorization_code -d code=1 https://b.test/token
      sed -i s/pro/team/ ~/.acme/login.json)",
                                  {"--accept-login", "b.test"}));
  CHECK_THAT(login.out, has("at-jailplaceholder") && !has("real-"));
  CHECK_THAT(login.err,
             has("saved a new acme login") && has("rm ~/.local/state/jail/logins/acme.json"));

  Command elsewhere = script("field plan; renew; use");
  elsewhere.directory = mkdir("~/src/other");
  CHECK_THAT(run(elsewhere).out, has("team\n") && !has("real-"));
  CHECK_THAT(service.last(), has("real-inside-access-token-2"));
  CHECK(read("~/.acme/login.json") == kHostLogin);
  CHECK(prepare("cd ~/.local/state/jail/logins; stat -c %a . acme.json") == "700\n600\n");

  write("~/.local/state/jail/logins/acme.json", R"({"version": 2})");
  CHECK_THAT(run(elsewhere).err, has("from a later version of jail"));
  prepare("rm ~/.local/state/jail/logins/acme.json");
  CHECK(run(script("field plan")).out == "pro\n");
  prepare("rm ~/.acme/login.json");
  CHECK(run(script("ls -A ~/.acme")).out.empty());
}

TEST_CASE_METHOD(OauthLab, "broker oauth: what else the program keeps in its file stays") {
  CHECK(run(script(R"(sed -i 's/^{/{"other": "mine",/' ~/.acme/login.json)")));
  CHECK(run(script("field other; field plan")).out == "mine\npro\n");
  prepare("rm ~/.acme/login.json");
  CHECK(run(script("field other; field plan; field access")).out == "mine\n");
}

TEST_CASE_METHOD(OauthLab, "broker oauth: no grant and no link shows the host's file") {
  const Result granted = run(script("cat ~/.acme/login.json; renew", {"--read", home + "/.acme"}));
  CHECK_THAT(granted.out + service.seen(), !has("real-"));
  CHECK_THAT(granted.err, has("the login in ~/.acme/login.json is not used"));

  write("~/victim/login.json", "untouched");
  CHECK(run(script("rm -rf ~/.acme; ln -s " + home + "/victim ~/.acme")));
  CHECK(run(script("field plan")).out == "pro\n");
  CHECK(read("~/victim/login.json") == "untouched");
}

TEST_CASE_METHOD(OauthLab, "broker oauth: the file inside belongs to the command") {
  if (running_as_root()) prepare(sys::format("chown -R {0}:{0} .", kOtherUser));
  CHECK(run(script("stat -c %u ~/.acme ~/.acme/login.json | uniq; field plan")).out ==
        prepare("id -u") + "pro\n");
}

}  // namespace
TEST_CASE_METHOD(OauthLab, "broker oauth: it stays logged in if a program outside renews first") {
  REQUIRE_THAT(host_sh(kTools + "renew").out, has("real-refresh-token-1"));
  Process jail(script("renew -d client_id=slow; use"));
  REQUIRE(eventually([&] { return count(service.seen(), "real-refresh-token-0") == 2; }));
  const std::string renewed =
      R"({"access": "real-access-token-1", "refresh": "real-refresh-token-1"})";
  write("~/.acme/login.json", renewed);
  CHECK_THAT(jail.finish().out,
             has(R"("access_token":"at-jail)") && !has("invalid_grant") && !has("real-"));
  CHECK_THAT(service.last(), has("Bearer real-access-token-1"));
  CHECK(read("~/.acme/login.json") == renewed);
}

TEST_CASE_METHOD(OauthLab, "broker oauth: a refresh does not replace a login made meanwhile") {
  Process jail(script("renew -d client_id=slow"));
  REQUIRE(eventually([&] { return !service.seen().empty(); }));
  const std::string other = R"({"access": "other-access-token", "refresh": "other-refresh-token"})";
  write("~/.acme/login.json", other);
  CHECK_THAT(jail.finish().out, has("access_token") && !has("real-"));
  CHECK(read("~/.acme/login.json") == other);
}

}  // namespace jail::test::THIS_FILE
