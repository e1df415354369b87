#include "support/catch.h"
#include "support/https_site.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

TEST_CASE_METHOD(Scene, "a Node server inside is reached from outside if published", "[servers]") {
  const std::string address = GENERATE("127.0.0.1", "::1", "0.0.0.0", "::");
  CAPTURE(address);
  write("server.js", R"(
    const serve = port => new Promise(ready => require("http")
      .createServer((request, response) => response.end("page " + request.url))
      .listen(port, process.argv[2], ready));
    Promise.all([serve(3000), serve(3001)]).then(() => console.log("listening"));)");
  Process server(jailed({"--publish", "3000", "node", "server.js", address}));
  server.read_line();
  CHECK(host({"curl", "-s", "127.0.0.1:3000/a", "[::1]:3000/b"}).out == "page /apage /b");
  CHECK_FALSE(host({"curl", "-s", "localhost:3001"}));
}

TEST_CASE_METHOD(Scene, "a Redis outside is reached only as a host port", "[servers]") {
  // One binary is both, by the name that it is called under.
  const std::string redis = link("~/redis-server", "/usr/bin/redis-check-rdb");
  const Process server(command({redis, "--bind", "127.0.0.1", "--save", ""}));
  REQUIRE(eventually([&] { return host({"redis-cli", "set", "from", "outside"}).out == "OK\n"; }));

  const Result closed = jail({"redis-cli", "get", "from"});
  CHECK_FALSE(closed);
  CHECK_THAT(closed.err, has("Connection refused"));
  CHECK(jail({"--host-port", "6379", "redis-cli", "getset", "from", "inside"}).out == "outside\n");
  CHECK(host({"redis-cli", "get", "from"}).out == "inside\n");
}

TEST_CASE_METHOD(Scene, "the host's extra certificate authorities work inside", "[servers]") {
  const std::string curl = "curl -fsS https://site.test";
  const std::string git = "git ls-remote https://site.test/app.git";
  const std::string node = "node -e \"fetch('https://site.test')\"";
  const std::string python =
      "python3 -c \"import urllib.request as web; web.urlopen('https://site.test')\"";
  const std::string requests =
      "/usr/bin/python3 -c \"import requests; requests.get('https://site.test')\"";
  const std::pair<std::string, Strings> users[] = {
      {"CURL_CA_BUNDLE", {curl}},       {"SSL_CERT_FILE", {curl, python}},
      {"SSL_CERT_DIR", {curl, python}}, {"GIT_SSL_CAINFO", {git}},
      {"NODE_EXTRA_CA_CERTS", {node}},  {"REQUESTS_CA_BUNDLE", {requests}}};

  const HttpsSite site(*this, {"site.test"});
  prepare(sys::format("git init -q --bare {}/app.git; openssl rehash ~/company", site.folder()));
  const Strings options = names_on_loopback(*this) + Strings{"--allow", "site.test"};
  for (const auto& client : {curl, git, node, python, requests}) {
    CAPTURE(client);
    CHECK_THAT(jail_sh(client, options).err, has("certificate"));
  }
  for (const auto& [variable, clients] : users) {
    env[variable] = variable == "SSL_CERT_DIR" ? path("~/company") : site.authority();
    for (const auto& client : clients) {
      CAPTURE(variable, client);
      CHECK(jail_sh(client, options));
    }
    env.erase(variable);
  }
}

}  // namespace
}  // namespace jail::test::THIS_FILE
