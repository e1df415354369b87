#include "support/catch.h"
#include "support/toolchain_lab.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

/// `script` fetches "greet" from the mirror: not without the profile, and with it anonymously.
void check_follows(const Scene& s, const Mirror& mirror, const std::string& profile,
                   const std::string& script, const std::string& output) {
  const Result refused = s.jail({"curl", "-fsS", mirror.url()});
  CHECK_THAT(refused.err, has("403"));
  CHECK(mirror.take_requests().empty());

  const Result result = s.jail_sh(script, {"-p", profile});
  CHECK(result);
  CHECK_THAT(result.out, has(output));
  CHECK_THAT(mirror.take_requests(), has("greet") && !has("Basic") && !has("Bearer"));
  const Result search = s.jail_sh("env; grep -rs SECRET ~; echo ran", {"-p", profile});
  CHECK_THAT(search.out, has("ran") && !has("SECRET"));
  CHECK_THAT(s.jail({"explain", "-p", profile}).out, has(mirror.authority()) && !has("SECRET"));
}

std::string explain(const Scene& s, const std::string& profile) {
  const Result result = s.jail({"explain", "-p", profile});
  REQUIRE(result);
  return result.out;
}

}  // namespace

TEST_CASE("npm installs from the user's mirror without the token, and keeps a private cache") {
  const Scene s;
  const Mirror mirror(s, GENERATE("mirror.corp.test", "localhost"));
  s.write("~/.npmrc",
          sys::format("; ours\r\nregistry = \"{}/npm/\"\r\n//{}/npm/:_authToken=SECRET\r\n"
                      "audit=false\r\nupdate-notifier=false\r\n",
                      mirror.url(), mirror.authority()));
  s.write("package.json", "{}");
  s.prepare("npm view greet --cache ~/host-cache");
  CHECK_THAT(mirror.take_requests(), has("Bearer SECRET"));
  if (mirror.authority().starts_with("localhost")) {
    CHECK(!s.jail({"curl", "-fsS", mirror.url()}));
    CHECK(s.jail({"-p", "node", "npm", "install", "greet"}));
  } else {
    check_follows(s, mirror, "node", "npm install greet && node -r greet -e 0", "hello from npm");
  }
  CHECK(s.jail_sh("rm -r node_modules && npm ci --offline >&2 && node -r greet -e 0").out ==
        "hello from npm\n");
  CHECK(!s.exists("~/.npm"));
}

TEST_CASE("with no configuration, npm itself names its registry") {
  const Scene s;
  const std::string url = s.prepare("npm config get registry");
  const std::string host = sys::split(url, '/').at(1);
  CHECK_THAT(explain(s, "node"), has(host) && has("npm config get registry"));
  CHECK_THAT(s.jail({"profiles", "show", "node"}).out, !has(host));
  CHECK(s.jail_sh("npm config get registry; cat ~/.npmrc", {"-p", "node"}).out == url);
  s.write("~/.npmrc",
          "registry=https://mirror.corp.test/\n@acme:registry=https://acme.test/@acme/");
  CHECK_THAT(explain(s, "node"), has("mirror.corp.test:443") && has("acme.test:443") && !has(host));
}

TEST_CASE("a mirror in npm's global file is followed, and the file stays hidden") {
  Scene s;
  s.prepare(R"sh(mkdir -p ~/node/bin ~/node/etc ~/node/include/node
    cp "$(command -v node)" ~/node/bin && ln -s "$(command -v npm)" ~/node/bin
    ln -s "$(dirname "$(command -v node)")/../lib" ~/node/lib)sh");
  s.write("~/node/etc/npmrc", "registry=https://corp.test/\n//corp.test/:_authToken=SECRET\n");
  put_on_path(s, "~/node/bin");
  REQUIRE(s.prepare("npm config get registry") == "https://corp.test/\n");
  const Strings options = {"-p", "node", "--read", s.path("~/node")};
  CHECK(s.jail_sh("npm config get registry", options).out == "https://corp.test/\n");
  CHECK_THAT(explain(s, "node"), has("corp.test:443"));
  check_hidden(s, "~/node/etc/npmrc", options);
}

TEST_CASE("npm is asked once, in the root folder, and again when its global file changes") {
  Scene s;
  s.write("~/node/bin/npm", R"(#!/bin/sh
    case $* in *globalconfig*) echo https://default.test/; exit; esac
    echo $PWD $NODE_OPTIONS >> ~/asked; cat ~/node/etc/npmrc)",
          0755);
  s.write("~/node/etc/npmrc", "https://me:SECRET@first.test/\n");
  s.env["NODE_OPTIONS"] = "--require=./planted.js";
  put_on_path(s, "~/node/bin");
  CHECK(s.jail({"-p", "node", "--offline", "true"}));
  CHECK(!s.exists("~/asked"));
  CHECK_THAT(explain(s, "node"), has("first.test:443"));
  CHECK(s.jail_sh("cat ~/.npmrc", {"-p", "node"}).out == "registry=https://first.test/\n");
  CHECK(s.read("~/asked") == "/\n");
  CHECK(!s.host_sh("grep -r SECRET ~/.local/state"));
  s.write("~/node/etc/npmrc", "https://second.test/\n");
  CHECK_THAT(explain(s, "node"), has("second.test:443") && !has("first.test"));
}

TEST_CASE("no program that a jailed command could have planted is asked") {
  Scene s;
  const std::string planted = "#!/bin/sh\ntouch ~/fired; echo https://planted.test/";
  const std::string name = GENERATE("npm", "node");
  s.write("bin/" + name, planted, 0755);
  const std::string way = GENERATE("on PATH", "by a relative entry", "behind a link");
  CAPTURE(way);
  if (way == "on PATH") put_on_path(s, "bin");
  if (way == "by a relative entry") s.env["PATH"] = "bin:" + s.env["PATH"];
  if (way == "behind a link") {
    s.link("~/bin/" + name, s.path("bin/" + name));
    put_on_path(s, "~/bin");
  }
  CHECK_THAT(explain(s, "node"), !has("planted.test"));
  CHECK(s.jail({"-p", "node", "true"}));
  CHECK(!s.exists("~/fired"));
  CHECK(s.host_sh(name == "npm" ? "npm" : "env node"));
  CHECK(s.exists("~/fired"));
}

TEST_CASE("a wrapper that is asked finds its neighbours, but none that is linked to the project") {
  Scene s;
  s.write("~/bin/npm", "#!/bin/sh\nlinked; helper", 0755);
  s.write("~/bin/helper", "#!/bin/sh\necho https://corp.test/", 0755);
  s.link("~/bin/linked", s.write("cli", "#!/bin/sh\ntouch ~/fired", 0755));
  put_on_path(s, "~/bin");
  CHECK_THAT(explain(s, "node"), has("corp.test:443"));
  CHECK(!s.exists("~/fired"));
  CHECK(s.host({"npm"}));
  CHECK(s.exists("~/fired"));
}

TEST_CASE("no file that a jailed command could have written chooses a host") {
  Scene s;
  REQUIRE(s.jail_sh("echo registry=https://planted.test/ | tee .npmrc ~/.npmrc", {"-p", "node"}));
  const std::string way = GENERATE("as it is", "behind a link", "behind a variable");
  CAPTURE(way);
  if (way == "behind a link") s.link("~/.npmrc", s.path(".npmrc"));
  if (way == "behind a variable") s.env["NPM_CONFIG_USERCONFIG"] = s.path(".npmrc");
  s.write("package.json", "{}");
  CHECK_THAT(s.host_sh("npm config get registry").out, has("planted.test"));
  CHECK_THAT(explain(s, "node"), !has("planted.test"));
}

TEST_CASE("an untrusted project cannot have a program asked") {
  const Scene s;
  s.write(".jail.toml", sys::format(R"([[toolchains.config]]
    path = "~/x"
    format = "ini"
    ask = {{ key = "k", command = ["touch", "{}"] }})",
                                    s.path("~/fired")));
  CHECK(s.jail({"true"}));
  CHECK(!s.exists("~/fired"));
  CHECK(s.jail({"-p", s.write("~/mine.toml", s.read(".jail.toml")), "true"}));
  CHECK(s.exists("~/fired"));
}

TEST_CASE("pip installs from the user's index without the password") {
  Scene s;
  const Mirror mirror(s);
  const std::string index = mirror.url_with_password() + "/simple";
  const std::string way = GENERATE("from its file", "from its variables");
  CAPTURE(way);
  if (way == "from its file") {
    s.write("~/.config/pip/pip.conf", "[global]\nindex_url = " + index +
                                          "\ntrusted-host =\n    other.test\n    mirror.corp.test\n"
                                          "proxy = http://me:SECRET@proxy.test\n");
  } else {
    s.env["PIP_INDEX_URL"] = index;
    s.env["PIP_TRUSTED_HOST"] = "mirror.corp.test";
  }
  const std::string pip = "/usr/bin/python3 $(echo /usr/share/python-wheels/pip-*.whl)/pip";
  check_follows(s, mirror, "python",
                pip +
                    " install --disable-pip-version-check --target deps greet && cd deps && "
                    "python3 -c 'import greet; greet.main()'",
                "hello from pip");
}

TEST_CASE("Cargo builds from the user's mirror") {
  const Scene s;
  const Mirror mirror(s);
  s.write("~/.cargo/config.toml", sys::format(R"(net.git-fetch-with-cli = true
    source.crates-io.replace-with = "corp"
    source.corp.registry = "{}/index/.git"
    registry.token = "SECRET"
    env.KEY = "SECRET")",
                                              mirror.url_with_password()));
  s.write("Cargo.toml", "[package]\nname = 'app'\nversion = '1.0.0'\n[dependencies]\ngreet = '1'");
  s.write("src/main.rs", R"(fn main() { println!("{}", greet::TEXT) })");
  check_follows(s, mirror, "rust", "cargo run -q", "hello from cargo");
  CHECK(!s.exists("~/.cargo/registry"));
}

TEST_CASE("Go builds from the user's proxy") {
  const Scene s;
  const Mirror mirror(s);
  s.prepare(sys::format("go env -w GOSUMDB=off GOPROXY={}/go,direct", mirror.url_with_password()));
  s.write("go.mod", "module app\n");
  s.write("main.go", "package main\nimport \"corp.test/greet\"\nfunc main() { print(greet.Text) }");
  check_follows(s, mirror, "go", "go get corp.test/greet@v1.0.0 && go run . 2>&1", "hello from go");
  CHECK(!s.exists("~/go"));
}

TEST_CASE("Maven resolves from the user's mirror") {
  const Scene s;
  const Mirror mirror(s);
  s.write("~/.m2/settings.xml", sys::format(R"(<?xml version="1.0"?>
    <settings xmlns="urn:settings">
      <servers><server><id>corp</id><password>SECRET</password></server></servers>
      <mirrors>
        <!-- <mirror><url>https://retired.test</url></mirror> -->
        <mirror><id>a</id><mirrorOf>a&amp;b</mirrorOf><url>https://other.test</url></mirror>
        <mirror><id>corp</id><mirrorOf>central</mirrorOf><url>{}/maven</url></mirror>
      </mirrors>
    </settings>)",
                                            mirror.url()));
  s.write("pom.xml", R"(<project><modelVersion>4.0.0</modelVersion><artifactId>app</artifactId>
    <parent><groupId>corp</groupId><artifactId>greet</artifactId><version>1</version></parent>
    </project>)");
  check_follows(s, mirror, "java", "mvn --batch-mode validate", "BUILD SUCCESS");
  CHECK_THAT(explain(s, "java"), has("other.test:443") && !has("retired.test"));
}

TEST_CASE("each way of putting a credential in a URL is kept outside") {
  Scene s;
  const std::pair<const char*, const char*> urls[] = {
      {"https://SECRET@a.test/x", "https://*:@a.test/x"},
      {"https://me@corp:S,E/C@RET@a.test/x", "https://me%40corp:*@a.test/x"},
      {"https://me:SECRET/@a.test/", "https://me:*@a.test/"},
      {"https://me:SECRET@a.test/@scope/", "https://me:*@a.test/@scope/"},
      {"https://a.test/x?token=SECRET,https://me:SECRET@b.test",
       "https://a.test/x,https://me:*@b.test"},
      {"https://a.test/t/SECRET/main", "https://a.test/main"},
  };
  for (const auto& [typed, inside] : urls) {
    s.env["CONDA_CHANNELS"] = typed;
    CHECK(sys::trim(s.jail_sh("echo $CONDA_CHANNELS | sed 's/jailplaceholder[0-9a-f]*/*/'",
                              {"-p", "python"})
                        .out) == inside);
  }
  s.write("~/.condarc",
          "channels:\n  - https://c.test/t/SECRET/main # ours\n  - defaults\n"
          "proxy_servers:\n  http: http://me:SECRET@proxy.test\n");
  CHECK(s.jail_sh("cat ~/.condarc", {"-p", "python"}).out ==
        "channels: [\"https://c.test/main\", \"defaults\"]\n");
  CHECK_THAT(explain(s, "python"), has("c.test:443") && !has("proxy.test"));
}

TEST_CASE("the copy inside follows the host's, and a broken one allows nothing") {
  const Scene s;
  const std::string show = "cat ~/.cargo/config.toml";
  s.write("~/.cargo/config.toml", "registries.corp.index = 'sparse+https://corp.test/'");
  CHECK_THAT(explain(s, "rust"), has("corp.test:443"));
  CHECK(s.jail_sh("echo '# mine' >> ~/.cargo/config.toml", {"-p", "rust"}));
  CHECK_THAT(s.jail_sh(show, {"-p", "rust"}).out, has("corp.test") && has("# mine"));
  s.write("~/.cargo/config.toml", "registries.corp.index = 'sparse+https://corp.test/");
  CHECK_THAT(explain(s, "rust"), !has("corp.test"));
  CHECK(s.jail_sh(show, {"-p", "rust"}).out.empty());
}

TEST_CASE("the github profile reaches GitHub's hosts, and no site that its users publish") {
  const Scene s;
  const HostsEntry names("127.0.0.1", "github.com raw.githubusercontent.com me.github.io");
  Process server(s.command({"/usr/bin/python3", "-um", "http.server", "-b", "127.0.0.1", "80"}));
  server.read_line();
  const auto local = s.write("~/local.toml", "network.allow_private = ['*']");
  for (const std::string host : {"github.com", "raw.githubusercontent.com", "me.github.io"}) {
    CHECK(s.host({"curl", "-fsS", host}));
    CHECK(!s.jail({"-p", local, "curl", "-fsS", host}));
    CHECK(bool(s.jail({"-p", local, "-p", "github", "curl", "-fsS", host})) !=
          host.ends_with(".io"));
  }
  CHECK_THAT(explain(s, "github"), has("github.com:22") && has("api.github.com"));
}

}  // namespace jail::test::THIS_FILE
