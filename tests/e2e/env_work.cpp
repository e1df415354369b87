// Ordinary work beside masked files, with real servers and clients.
#include "support/broker_lab.h"
#include "support/catch.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

constexpr const char* kPythonServer = R"(
import http.server, os
import dotenv, redis
dotenv.load_dotenv()

class Page(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        try:
            text = redis.from_url(os.environ["DATABASE_URL"]).get("greeting").decode()
        except redis.RedisError:
            text = "refused"
        self.send_response(200)
        self.end_headers()
        self.wfile.write(f"{text} {os.environ['API_KEY']}".encode())

server = http.server.HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Page)
print("listening", flush=True)
server.serve_forever()
)";

constexpr const char* kRegistry = R"(
import http.server, ssl, sys

class Registry(http.server.SimpleHTTPRequestHandler):
    def do_GET(self):
        known = self.headers["Authorization"] == "Bearer " + sys.argv[1]
        super().do_GET() if known else self.send_error(401)

    def do_PUT(self):
        self.send_error(418 if sys.argv[1] in self.headers["Authorization"] else 401)

server = http.server.ThreadingHTTPServer(("127.0.0.1", 4873), Registry)
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain("server.pem", "server.key")
server.socket = context.wrap_socket(server.socket, server_side=True)
print("listening", flush=True)
server.serve_forever()
)";

}  // namespace

TEST_CASE_METHOD(Scene, "a Node server gets PORT from .env, and a URL that it can parse") {
  write(".env", "PORT=3000\r\nDATABASE_URL=\"postgres://app:hush@localhost/shop\"\r\n");
  write("server.js", R"(
    const url = new URL(process.env.DATABASE_URL);
    require("http").createServer((_, response) => response.end(url.pathname + " " + url.password))
      .listen(process.env.PORT, () => console.log("listening"));)");
  Process server(jailed({"--publish", "3000", "node", "--env-file=.env", "server.js"}));
  server.read_line();
  CHECK_THAT(host({"curl", "-s", "localhost:3000"}).out, has("/shop jailplaceholder"));
}

TEST_CASE_METHOD(Scene, "a Python server logs in to Redis once that one key is shown") {
  // One binary is both, by the name that it is called under.
  const std::string redis = link("~/redis-server", "/usr/bin/redis-check-rdb");
  const Process database(
      command({redis, "--bind", "127.0.0.1", "--save", "", "--requirepass", "hush-one"}));
  REQUIRE(eventually([&] {
    return host({"redis-cli", "-a", "hush-one", "set", "greeting", "hello"}).out == "OK\n";
  }));
  write(".env", "PORT=3001\nDATABASE_URL=redis://:hush-one@localhost:6379/0\nAPI_KEY=hush-two\n");
  write("server.py", kPythonServer);
  const Strings serve = {"/usr/bin/python3", "server.py"};
  const Strings ports = {"--publish", "3001", "--host-port", "6379"};
  const auto page_of = [&](const Command& how) {
    Process server(how);
    server.read_line();
    return host({"curl", "-s", "127.0.0.1:3001"}).out;
  };
  CHECK(page_of(command(serve)) == "hello hush-two");
  CHECK_THAT(page_of(jailed(ports + serve)), has("refused jailplaceholder"));
  REQUIRE(jail({"allow", "--show-key", "DATABASE_URL"}));
  CHECK_THAT(page_of(jailed(ports + serve)), has("hello jailplaceholder"));
}

TEST_CASE_METHOD(BrokerLab, "a value in .env is brokered to the hosts of its credential") {
  const bool has_variable = GENERATE(false, true);
  has_variable ? void(env["TOKEN"] = "another-value-altogether") : void(env.erase("TOKEN"));
  write("api/.env", sys::format("TOKEN=\"{}\"\n", kSecret));
  const Result run = inside(R"(echo $TOKEN | cut -c1-7; . api/.env
      for host in a.test b.test; do curl -s -H "Authorization: Bearer $TOKEN" https://$host/check; done)" +
                                search_for(kSecret),
                            kCredential + std::string("prefix = 'tk-'\n"));
  CHECK_THAT(run.out, has("tk-jail\naccepted\n") && !has("accepted\naccepted") && !has("FOUND"));
  CHECK_THAT(service.last(), has("tk-jailplaceholder"));

  REQUIRE(inside("sed -i 's/^/export /' api/.env", kCredential + std::string("prefix = 'tk-'\n")));
  CHECK(jail({"apply", "--yes"}));
  CHECK(read("api/.env") == sys::format("export TOKEN=\"{}\"\n", kSecret));
  CHECK(!host({"grep", "-r", kSecretTail, path("~/.local/state")}));
}

TEST_CASE_METHOD(BrokerLab, "an optional credential's variable is not set from .env") {
  env.erase("TOKEN");
  write(".env", sys::format("TOKEN={}\n", kSecret));
  CHECK(
      inside(
          R"(echo "[$TOKEN]"; . ./.env; curl -s -H "Authorization: Bearer $TOKEN" https://a.test/check)",
          kCredential + std::string("optional = true\n"))
          .out == "[]\naccepted\n");
}

TEST_CASE_METHOD(BrokerLab, "npm ci uses the token in the project's .npmrc, which it never sees") {
  Command serve = command({"/usr/bin/python3", "-c", kRegistry, kSecretTail});
  serve.directory = service.folder();
  Process registry(serve);
  registry.read_line();
  write("~/package/package.json", R"({"name": "greet", "version": "1.0.0"})");
  write("~/package/index.js", "console.log('hello')");
  prepare(sys::format("tar -C ~ -czf {}/greet.tgz package; git init -q", service.folder()));
  write("package.json", R"({"dependencies": {"greet": "1.0.0"}})");
  write("package-lock.json", R"({"lockfileVersion": 3, "packages": {
      "": {"dependencies": {"greet": "1.0.0"}},
      "node_modules/greet": {"version": "1.0.0", "resolved": "https://a.test:4873/greet.tgz"}}})");
  write(".npmrc", sys::format("registry=https://a.test:4873/\naudit=false\nupdate-notifier=false\n"
                              "//a.test:4873/:_authToken={}\n",
                              kSecretTail));
  const Result run =
      jail_sh(R"sh(set -e; npm ci >&2; node -r greet -e 0; git add -A; git ls-files '.n*'
      curl -so /dev/null -w '%{http_code}\n' -X PUT https://a.test:4873/greet \
          -H "Authorization: Bearer $(sed -n 's/.*Token=//p' .npmrc)"; set +e)sh" +
                  search_for(kSecretTail),
              {"--allow", "a.test:4873"});
  CAPTURE(run.err);
  CHECK(run.out == "hello\n401\nsearched\n");
}

}  // namespace jail::test::THIS_FILE
