#include <sys/mount.h>

#include "support/broker_lab.h"
#include "support/catch.h"
#include "support/net_lab.h"
#include "support/world.h"
#include "sys/files.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

using network::count;

const std::string kCurl = R"(curl -sS -H "Authorization: Bearer $TOKEN" )";

TEST_CASE_METHOD(BrokerLab, "broker tls: it works on every way in, also through a company proxy") {
  const bool chained = GENERATE(false, true);
  Process proxy(
      command({"tinyproxy", "-d", "-c",
               write("~/proxy.conf",
                     sys::format("Listen 127.0.0.1\nPort 3128\nLogLevel Info\nLogFile \"{}\"\n",
                                 path("~/proxy.log")))}));
  REQUIRE(eventually([&] { return count(read("~/proxy.log"), "Accepting connections") > 0; }));
  if (chained) env["HTTPS_PROXY"] = "http://127.0.0.1:3128";
  const Result run = inside(
      "for way in '' '-x socks5h://127.0.0.1:61080' '--noproxy a.test' --tls-max\\ 1.2; do " +
      kCurl + "$way https://a.test/check; done");
  CHECK(count(run.out, "accepted") == 4);
  CHECK(count(read("~/proxy.log"), "CONNECT a.test:443 ") == (chained ? 4 : 0));
}

TEST_CASE_METHOD(BrokerLab, "broker tls: the usual clients trust it") {
  write("get.js",
        R"(fetch(process.argv[2], {headers: {Authorization: "Bearer " + process.env.TOKEN}})
      .then(answer => answer.text()).then(text => process.stdout.write(text)))");
  write("get.py", R"(
import os, ssl, sys, urllib.request, requests
headers = {"Authorization": "Bearer " + os.environ["TOKEN"]}
strict = ssl.create_default_context()
strict.verify_flags |= ssl.VERIFY_X509_STRICT
urllib.request.urlopen(urllib.request.Request(sys.argv[1], headers=headers), context=strict)
print(requests.get(sys.argv[1], headers=headers).text, end=""))");
  write("Get.java", R"(
      import java.net.http.*;
      class Get { public static void main(String[] words) throws Exception {
        var request = HttpRequest.newBuilder(java.net.URI.create(words[0]))
            .header("Authorization", "Bearer " + System.getenv("TOKEN")).build();
        System.out.print(HttpClient.newHttpClient().send(request, HttpResponse.BodyHandlers.ofString()).body());
      }})");
  // gh stands for Go, as it uses the standard library's TLS. wget stands for GnuTLS.
  const std::string client = GENERATE("node get.js", "/usr/bin/python3 get.py", "java Get.java",
                                      R"(wget -qO- --header "Authorization: Bearer $TOKEN")",
                                      R"(GH_TOKEN=x gh api -H "Authorization: Bearer $TOKEN")");
  CAPTURE(client);
  const Result run = inside(client + " https://a.test/check");
  CAPTURE(run);
  CHECK(run.out == "accepted\n");
}

TEST_CASE_METHOD(BrokerLab, "broker tls: cargo trusts it") {
  write("Cargo.toml",
        "[package]\nname = 'app'\nversion = '0.1.0'\n[dependencies]\n"
        "x = { git = 'https://a.test/x' }\n");
  write("src/lib.rs", "");
  inside("cargo fetch");
  CHECK_THAT(service.seen(), has("GET /x/info/refs") && has("[accept-encoding: identity]"));
}

TEST_CASE_METHOD(BrokerLab, "broker tls: other hosts stay tunnels, and the authority is bound") {
  const std::string script = R"(
      for host in a.test b.test; do curl -sv https://$host/ 2>&1 | grep issuer; done
      openssl x509 -in $NODE_EXTRA_CA_CERTS -noout -ext nameConstraints
      grep -rl 'PRIVATE KEY' /run/jail/*.pem; echo $SSL_CERT_FILE; head -n3 $SSL_CERT_FILE)";
  const Result run = inside(script);
  CHECK_THAT(run.out, has("issuer: CN=jail ") && has("issuer: CN=authority"));
  CHECK_THAT(run.out, has("Name Constraints: critical") && has("DNS:a.test") && !has("DNS:b.test"));
  CHECK(count(run.out, "/run/jail") == 1);
  const auto authority = [&] { return inside("cat $NODE_EXTRA_CA_CERTS").out; };
  CHECK(authority() != authority());
  CHECK_THAT(inside(script, "").out, !has("CN=jail") && has(service.folder()));
}

TEST_CASE_METHOD(BrokerLab, "broker tls: a server that cannot be verified gets nothing") {
  const HostsEntry impostor("127.0.0.1", "c.test");
  const std::string profile =
      "network.allow = ['c.test']\n[[credential]]\nenv = 'TOKEN'\nhosts = ['a.test', 'c.test']";
  CHECK_THAT(inside(kCurl + "-k https://c.test/check", profile).err, has("hostname mismatch"));
  for (const char* name : {"SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "GIT_SSL_CAINFO"})
    env.erase(name);
  const Result run = inside(kCurl + "-k https://a.test/check", profile);
  CHECK_THAT(run.out, has("jail: cannot reach a.test:443"));
  CHECK_THAT(run.err, has("its TLS is not trusted") && has("SSL_CERT_FILE"));
  CHECK(service.seen().empty());
  CHECK(host_sh(kCurl + "-k https://c.test/check").out == "accepted\n");

  env[GENERATE("NODE_EXTRA_CA_CERTS", "CURL_CA_BUNDLE")] = service.folder() + "/ca.pem";
  CHECK(inside(kCurl + "https://a.test/check https://b.test/check", profile).out ==
        "accepted\nrejected\n");
}

TEST_CASE_METHOD(BrokerLab, "broker tls: the system's bundle counts beside a few hashed names") {
  for (const char* name : {"SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "GIT_SSL_CAINFO"})
    env.erase(name);
  write("certs/ca-certificates.crt", sys::read_file("/etc/ssl/certs/ca-certificates.crt").value() +
                                         sys::read_file(service.folder() + "/ca.pem").value());
  write("certs/00000000.0", "");
  {
    const AsRoot powers;
    REQUIRE(::mount(path("certs").c_str(), "/etc/ssl/certs", nullptr, MS_BIND, nullptr) == 0);
  }
  const Result run = inside(kCurl + "https://a.test/check");
  const AsRoot powers;
  ::umount2("/etc/ssl/certs", MNT_DETACH);
  CHECK(run.out == "accepted\n");
}

TEST_CASE_METHOD(BrokerLab, "broker tls: a hello is not answered before Node is ready for that") {
  // Node 24.24 looks for early bytes when the request gets its socket. This looks at the same
  // point in any version, after some work that would give the proxy time to answer.
  write("hello.js", R"(
    const {HttpsProxyAgent} = require(process.argv[2] + "/https-proxy-agent");
    const agent = new HttpsProxyAgent(process.env.https_proxy);
    const options = {agent, headers: {Authorization: "Bearer " + process.env.TOKEN},
                     ALPNProtocols: process.argv[3] && [process.argv[3]]};
    function look(socket) {
      const start = process.cpuUsage();
      for (let used = start; (used = process.cpuUsage(start)).user + used.system < 4000;);
      try { require("fs").readSync(socket._handle.fd, Buffer.alloc(1)); process.exit(3); }
      catch (error) { if (error.code != "EAGAIN") throw error; }
    }
    const get = left => require("https").get("https://a.test/check", options, answer =>
      answer.on("data", text => process.stdout.write(text)).on("end", () => left && get(left - 1))
    ).on("socket", look);
    get(9))");
  const std::string modules = std::string(kBuildDir) + "/agents/node_modules";
  const std::string profile = sys::format(
      "filesystem.read = ['{0}/https-proxy-agent', '{0}/agent-base', '{0}/debug', '{0}/ms']\n{1}",
      modules, kCredential);
  const Result run =
      inside(sys::format("node hello.js {0} && node hello.js {0} http/1.1", modules), profile);
  CAPTURE(run);
  CHECK(count(run.out, "accepted") == 20);
}

TEST_CASE_METHOD(BrokerLab, "broker tls: Node is answered in a jail that never sleeps") {
  write("get.js", R"(fetch("https://a.test/check", {headers: {Authorization: "Bearer " +
      process.env.TOKEN}}).then(answer => answer.text()).then(console.log))");
  CHECK_THAT(inside("timeout 60 sh -c 'while :; do :; done' & node get.js").out, has("accepted"));
}

TEST_CASE_METHOD(BrokerLab, "broker tls: connections are kept, and bodies of any framing pass") {
  const std::string digest =
      prepare("head -c 40000000 /dev/urandom > big; sha256sum < big | cut -c-64");
  for (const char* framing : {"-H Expect:", "-H 'Expect: 100-continue' --expect100-timeout 900",
                              "-H 'Transfer-Encoding: chunked'"}) {
    CHECK(inside(kCurl + framing + " -T big https://a.test/digest").out == digest);
  }
  const Strings ports =
      sys::split(inside(kCurl + "https://a.test/peer https://a.test/peer").out, '\n');
  REQUIRE(ports.size() == 2);
  CHECK(ports[0] == ports[1]);
  CHECK_THAT(inside(kCurl + "-I https://a.test/check").out, has("Content-Length: 9"));
}

TEST_CASE_METHOD(BrokerLab, "broker tls: an event arrives before the next is sent") {
  Process run(jailed(with(kCredential) + Strings{"sh", "-c", kCurl + "-N https://a.test/events"}));
  CHECK(run.read_line() == "data: first");
  host_sh("curl -s a.test/proceed");
  CHECK_THAT(run.finish().out, has("data: second"));
}

TEST_CASE_METHOD(BrokerLab, "broker tls: a request for another host, or of unclear length, stops") {
  const Cases cases = {
      {R"(GET / HTTP/1.1\r\nHost: b.test)", "403"},
      {R"(GET / HTTP/1.1\r\nHost: a.test:8443)", "403"},
      {R"(GET http://b.test/ HTTP/1.1\r\nHost: a.test)", "403"},
      {R"(GET / HTTP/1.1\r\nHost: a.test\r\nHost: b.test)", "400"},
      {R"(CONNECT b.test:443 HTTP/1.1\r\nHost: a.test)", "403"},
      {R"(POST / HTTP/1.1\r\nHost: a.test\r\nContent-Length: 0\r\nTransfer-Encoding: chunked)",
       "400"},
      {R"(POST / HTTP/1.1\r\nHost: a.test\r\nContent-Length: 0\r\nContent-Length: 5)", "400"},
  };
  for (const auto& [head, answer] : cases) {
    service.forget();
    const std::string script =
        "printf '" + head + R"(\r\nX-Key: %s\r\nConnection: close\r\n\r\n0\r\n\r\n' $TOKEN |
      timeout 150 openssl s_client -quiet -connect a.test:443 2>/dev/null)";
    CHECK(inside(script).out.substr(0, 12) == "HTTP/1.1 " + answer);
    CHECK(service.seen().empty());
    if (!head.starts_with("CONNECT")) CHECK(host_sh(script).out.starts_with("HTTP/1.1 200"));
  }
}

TEST_CASE_METHOD(BrokerLab, "broker tls: a client that will not trust it is named") {
  const Result run = inside("curl -s --cacert /etc/ssl/certs/ca-certificates.crt https://a.test/");
  CHECK(run.code == 60);
  CHECK_THAT(run.err, has("blocked a.test:443: a program refused jail's TLS"));
}

}  // namespace
}  // namespace jail::test::THIS_FILE
