#include "support/catch.h"
#include "support/org_policy.h"
#include "support/toolchain_lab.h"
#include "support/world.h"
#include "sys/codec.h"
#include "sys/format.h"

// The real package managers, against a private registry that speaks TLS and demands a login.
namespace jail::test::THIS_FILE {
namespace {

constexpr const char* kSecret = "dummy0SECRET1of2the3registry";

struct Lab {
  Scene s;
  Mirror mirror{s, "private.corp.test", kSecret};

  /// Writes a file in which <URL>, <HOST>, <CA> and <TOKEN> stand for the registry's.
  void write(const std::string& name, const std::string& text) const { s.write(name, fill(text)); }

  std::string fill(std::string text) const {
    text = sys::replace_all(text, "<URL>", mirror.url());
    text = sys::replace_all(text, "<HOST>", mirror.authority());
    text = sys::replace_all(text, "<CA>", mirror.ca_file());
    return sys::replace_all(text, "<TOKEN>", kSecret);
  }

  /// `script` succeeds with the profile, and the command finds no form of the secret.
  void check_installs(const Strings& options, const std::string& script,
                      const std::string& output) const {
    const Result result =
        s.jail_sh(fill(script) +
                      " && env && { grep -rhs . ~/.[a-z]*rc* ~/.config ~/.cargo/c* ~/.m2/s* "
                      "~/.gradle /run/jail/toolchains; true; }",
                  options);
    INFO(result.err);
    CHECK(result.code == 0);
    CHECK_THAT(result.out, has(output) && !has("SECRET") && !has(sys::to_base64(kSecret)) &&
                               !has(sys::to_base64(std::string("me:") + kSecret)));
    CHECK_THAT(result.err, !has("left out") && !has("unchanged"));
    CHECK_THAT(s.jail(Strings{"explain"} + options).out, has("registry login") && !has("SECRET"));
  }
};

std::string npm_tool(const std::string& file) {
  return sys::format("node {}/agents/node_modules/{}", kBuildDir, file);
}

Strings with_npm_tool(const std::string& package) {
  return {"-p", "node", "--read", sys::format("{}/agents/node_modules/{}", kBuildDir, package)};
}

/// Prints the status of a request with the token that the copy of ~/.npmrc has.
constexpr const char* kRequest = R"sh(request() {
  curl -s -o /dev/null -w '%{http_code} ' -X $1 "<URL>$2" \
    -H "Authorization: Bearer $(sed -n 's/.*_authToken=//p' ~/.npmrc)"; }
)sh";

}  // namespace

TEST_CASE("npm installs with the token and the cafile of ~/.npmrc, and cannot publish") {
  Lab lab;
  lab.write("~/.npmrc",
            "\xef\xbb\xbfregistry=<URL>/npm/\r\n//<HOST>/npm/:_authToken=${NPM_TOKEN}\r\n"
            "cafile=<CA>\r\nupdate-notifier=false\r\n");
  lab.s.env["NPM_TOKEN"] = kSecret;
  // The project's file wins, and needs the variable.
  lab.write(".npmrc", "//<HOST>/npm/:_authToken=${NPM_TOKEN}\n");
  lab.s.write("package.json", R"({"name": "app", "version": "1.0.0"})");
  lab.check_installs({"-p", "node"}, "npm install greet && node -r greet -e 0", "hello from npm");
  CHECK_THAT(lab.s.jail({"-p", "node", "npm", "publish"}).err,
             has("E401") && has("not for PUT /npm/app"));
  CHECK(lab.s.host({"npm", "publish"}));
}

TEST_CASE("a registry's token reads beneath its URL and does nothing else") {
  const Lab lab;
  lab.write("~/.npmrc", "registry=<URL>/npm/\n//<HOST>/npm/:_authToken=<TOKEN>\ncafile=<CA>\n");
  const std::string script = lab.fill(std::string(kRequest) + R"(
    request GET /npm/greet; request POST /npm/-/npm/v1/security/advisories/bulk
    request PUT /npm/greet; request POST /npm/-/npm/v1/tokens; request GET /npm/-/npm/v1/tokens
    request GET /simple/greet/)");
  CHECK(lab.s.host_sh(lab.fill("export CURL_CA_BUNDLE=<CA>; ") + script).out ==
        "200 200 200 200 404 200 ");
  CHECK(lab.s.jail_sh(script, {"-p", "node"}).out == "200 200 401 401 401 401 ");
}

TEST_CASE("a token that only the project's .npmrc names goes where --registry says") {
  Lab lab;
  lab.s.env["NPM_TOKEN"] = kSecret;
  lab.s.env["SSL_CERT_FILE"] = lab.mirror.ca_file();
  lab.write("~/.npmrc", "registry=<URL>/npm/");
  lab.write(".npmrc", "//<HOST>/npm/:_authToken=${NPM_TOKEN}\n");
  const Result unbound = lab.s.jail_sh("env", {"-p", "node"});
  CHECK_THAT(unbound.err, has("--registry NPM_TOKEN=URL"));
  CHECK_THAT(unbound.out, !has("NPM_TOKEN"));
  lab.check_installs({"-p", "node", "--registry", lab.fill("NPM_TOKEN=<URL>/npm/")},
                     R"(curl -fsS <URL>/npm/greet -H "Authorization: Bearer $NPM_TOKEN")",
                     "tarball");
}

TEST_CASE("a [[credential]] for the token's variable lets it publish") {
  Lab lab;
  lab.write("~/.npmrc", "registry=<URL>/npm/\n//<HOST>/npm/:_authToken=${NPM_TOKEN}\ncafile=<CA>");
  lab.write("~/publish.toml", "[[credential]]\nenv = 'NPM_TOKEN'\nhosts = ['<HOST>']");
  lab.s.env["NPM_TOKEN"] = kSecret;
  CHECK(lab.s
            .jail_sh(lab.fill(std::string(kRequest) + "request PUT /npm/greet"),
                     {"-p", "node", "-p", lab.s.path("~/publish.toml")})
            .out == "200 ");
}

TEST_CASE("pnpm and Yarn install with each form of login") {
  const Lab lab;
  lab.s.write("package.json", "{}");
  const std::string plain = "registry=<URL>/npm/\ncafile=<CA>\nupdate-notifier=false\n";
  const std::string run = " add greet && node -r greet -e 0";
  SECTION("pnpm 10, with _auth") {
    conda_tool("pnpm");
    lab.write("~/.npmrc",
              plain + "//<HOST>/:_auth=\"" + sys::to_base64(std::string("me:") + kSecret) + "\"");
    lab.check_installs({"-p", "node"}, "pnpm" + run, "hello from npm");
  }
  SECTION("pnpm 11, with auth.ini") {
    lab.write("~/.npmrc", plain);
    lab.write("~/.config/pnpm/auth.ini", "//<HOST>/npm/:_authToken=<TOKEN>");
    lab.check_installs(with_npm_tool("pnpm-11"), npm_tool("pnpm-11/bin/pnpm.mjs") + run,
                       "hello from npm");
  }
  SECTION("Yarn 1, with _password") {
    conda_tool("yarn");
    lab.write("~/.yarnrc", "# yarn lockfile v1\n\nregistry \"<URL>/npm/\"\n");
    lab.write("~/.npmrc", plain + "always-auth=true\n//<HOST>/npm/:username=me\n" +
                              "//<HOST>/npm/:_password=" + sys::to_base64(kSecret));
    lab.check_installs({"-p", "node"}, "yarn" + run, "hello from npm");
  }
  SECTION("Yarn 4") {
    lab.write("~/.yarnrc.yml", R"(---
npmRegistryServer: "<URL>/npm" # ours
nodeLinker: node-modules
enableTelemetry: false
npmMinimalAgeGate: 0
httpsCaFilePath: <CA>
npmRegistries:
  //<HOST>/npm:
    npmAlwaysAuth: true
    npmAuthToken: '<TOKEN>'
  "https://other.test": {npmAuthIdent: "me:<TOKEN>"}
)");
    lab.check_installs(with_npm_tool("yarn-4"), npm_tool("yarn-4/bin/yarn.js") + run,
                       "hello from npm");
  }
}

TEST_CASE("pip installs with the password in its index's URL") {
  const Lab lab;
  lab.write("~/.config/pip/pip.conf",
            "[global]\nindex-url = https://me%40corp:<TOKEN>@<HOST>/simple\ncert = <CA>\n");
  lab.check_installs({"-p", "python"},
                     "/usr/bin/python3 $(echo /usr/share/python-wheels/pip-*.whl)/pip install "
                     "--disable-pip-version-check --target deps greet && cat deps/greet.py",
                     "hello from pip");
}

TEST_CASE("uv installs with ~/.netrc, or with its variables") {
  Lab lab;
  conda_tool("uv");
  lab.s.env["SSL_CERT_FILE"] = lab.mirror.ca_file();
  lab.write("~/.config/uv/uv.toml",
            "[[index]]\nname = 'our-corp'\nurl = '<URL>/simple'\ndefault = true");
  if (GENERATE(true, false)) {
    lab.write("~/.netrc",
              "# machine private.corp.test password old\nmachine other.test password SECRET\n"
              "machine private.corp.test\n  login me\n  password <TOKEN>\ndefault password SECRET");
  } else {
    lab.s.env["UV_INDEX_OUR_CORP_USERNAME"] = "me";
    lab.s.env["UV_INDEX_OUR_CORP_PASSWORD"] = kSecret;
  }
  lab.check_installs({"-p", "python"}, "uv venv && uv pip install greet && .venv/bin/greet",
                     "hello from pip");
}

TEST_CASE("Go downloads with ~/.netrc") {
  Lab lab;
  lab.s.env["SSL_CERT_FILE"] = lab.mirror.ca_file();
  lab.write("~/.config/go/env", "GOSUMDB=off\nGOPROXY=<URL>/go\n");
  lab.write("~/.netrc", "machine private.corp.test login me password <TOKEN>\n");
  lab.check_installs({"-p", "go"}, "go mod download -json corp.test/greet@v1.0.0", "\"Sum\"");
}

// Debian 12's Cargo sends no token when it reads, and so curl stands in for it.
TEST_CASE("Cargo's token for a registry is brokered, and the one for crates.io is left out") {
  const Lab lab;
  lab.write("~/.cargo/config.toml",
            "registries.corp.index = 'sparse+<URL>/index/'\nhttp.cainfo = '<CA>'");
  lab.write("~/.cargo/credentials.toml",
            "[registry]\ntoken = 'SECRET'\n[registries.corp]\ntoken = '<TOKEN>'");
  lab.check_installs({"-p", "rust"}, R"sh(
    curl -fsS <URL>/crates/greet/1.0.0/download -H "Authorization: $(grep -o 'jailpl[a-z0-9]*' ~/.cargo/config.toml)" | zcat | grep -a hello)sh",
                     "hello from cargo");
}

TEST_CASE("Maven resolves with a server's login, once a file of the user's gives its URL") {
  Lab lab;
  lab.s.env["SSL_CERT_FILE"] = lab.mirror.ca_file();
  lab.s.env["CORP_PASSWORD"] = kSecret;
  const std::string server =
      "<servers><server><id>corp</id><username>me</username>"
      "<password>${env.CORP_PASSWORD}</password></server></servers>";
  lab.write("pom.xml", R"(<project><modelVersion>4.0.0</modelVersion><artifactId>app</artifactId>
    <parent><groupId>corp</groupId><artifactId>greet</artifactId><version>1</version></parent>
    <repositories><repository><id>corp</id><url><URL>/maven</url></repository></repositories>
    </project>)");
  lab.write("~/.m2/settings.xml", "<settings>" + server + "</settings>");
  const Result unbound = lab.s.jail_sh("cat ~/.m2/settings.xml", {"-p", "java"});
  CHECK_THAT(unbound.err, has("corp's password") && has("--registry corp=URL"));
  CHECK_THAT(unbound.out, !has("password"));
  lab.check_installs({"-p", "java", "--registry", lab.fill("corp=<URL>/maven")},
                     "mvn --batch-mode validate", "BUILD SUCCESS");

  lab.write("~/.m2/settings.xml", "<settings>" + server +
                                      "<mirrors><mirror><id>corp</id><url><URL>/maven</url>"
                                      "</mirror></mirrors></settings>");
  lab.check_installs({"-p", "java"}, R"sh(curl -fsS <URL>/maven/corp/greet/1/greet-1.pom \
    -u "me:$(sed -n 's/.*<password>\(.*\)<.*/\1/p' ~/.m2/settings.xml)")sh",
                     "<artifactId>greet");
}

TEST_CASE("Gradle's properties arrive for a repository, and for nothing else") {
  Lab lab;
  lab.s.env["SSL_CERT_FILE"] = lab.mirror.ca_file();
  lab.write("~/.gradle/gradle.properties",
            "corpUrl=https\\://<HOST>/maven\ncorpUsername = me\ncorpPassword: <TOKEN>\n"
            "webhookUrl=https://chat.test/SECRET\n");
  lab.check_installs({"-p", "java"}, R"sh(. ~/.gradle/gradle.properties
    curl -fsS -u $corpUsername:$corpPassword $corpUrl/corp/greet/1/greet-1.pom)sh",
                     "<artifactId>greet");
  lab.write("~/.gradle/init.d/corp.gradle", "password = 'SECRET'");
  CHECK_THAT(lab.s.jail({"-p", "java", "true"}).err, has("init.d/corp.gradle"));
}

TEST_CASE("a login that cannot be brokered stays out, and is named with the cause") {
  const Scene s;
  const auto check = [&](const std::string& cause) {
    const Result result = s.jail_sh("cat ~/.npmrc; env", {"-p", "node"});
    CHECK_THAT(result.err, has("_authToken") && has(cause) && !has("SECRET"));
    CHECK_THAT(result.out, has("corp.test") && !has("_authToken") && !has("SECRET"));
  };
  const std::string login = "://corp.test/\n//corp.test/:_authToken=SECRET\n";
  s.write("~/.npmrc", "registry=http" + login);
  check("https");
  s.write("~/dotfiles/npmrc", "registry=https" + login);
  s.prepare("ln -sf ~/dotfiles/npmrc ~/.npmrc");
  CHECK_THAT(s.jail_sh("cat ~/.npmrc", {"-p", "node"}).out, has("_authToken=jailplaceholder"));
  {
    const OrgPolicy policy("[ceiling]\nnetwork.allow = ['corp.test']\n");
    check("organisation");
  }
  CHECK(s.jail({"--write", s.path("~/dotfiles"), "sh", "-c", "echo >> ~/dotfiles/npmrc"}));
  check("could have changed");
}

TEST_CASE("a project cannot say where a login goes") {
  const Scene s;
  s.write("~/.m2/settings.xml",
          "<settings><servers><server><id>corp</id><password>SECRET</password></server></servers>"
          "</settings>");
  const std::string profile =
      s.write("~/p.toml", "toolchains.registries = ['corp=https://a.test']");
  s.write(".jail.toml", s.read(profile));
  CHECK_THAT(s.jail({"explain", "-p", "java"}).out, !has("a.test:443"));
  CHECK_THAT(s.jail({"explain", "-p", "java", "-p", profile}).out, has("GET,HEAD a.test:443"));
}

}  // namespace jail::test::THIS_FILE
