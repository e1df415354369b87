// Which files and folders the search for secrets hides.
#include "support/secret_samples.h"
#include "sys/codec.h"

namespace jail::test::THIS_FILE {
namespace {

using namespace secret_samples;

}  // namespace

TEST_CASE("ordinary secret files are hidden by their name or by their content") {
  const RepoScene s;
  const std::string mark = kMark;
  const std::vector<std::pair<std::string, std::string>> secrets = {
      {"service-account.json", R"({"type": "service_account", "key": "-----BEGIN )"
                               "PRIVATE KEY-----\\n" +
                                   mark + "\\n\"}"},
      {"deploykey", pem()},
      {"prod.env", dotenv()},
      {"PROD.ENV", dotenv()},
      {".env~", dotenv()},
      {"#.env#", dotenv()},
      {".envrc", "export " + dotenv()},
      {".npmrc", "//registry.example.com/:_authToken=" + mark + "\n"},
      {".netrc", "machine example.com login me password " + mark + "\n"},
      {".pypirc", "[pypi]\r\npassword = " + mark + "\r\n"},
      {".pgpass", "db:5432:app:me:" + mark + "\n"},
      {"infra/prod.tfvars", "db_password = \"" + mark + "\"\n"},
      {"infra/terraform.tfstate.backup", mark},
      {".aws/credentials", "[default]\naws_secret_access_key = " + mark + "\n"},
      {".docker/config.json", R"({"auths": {"example.com": {"auth": ")" + mark + "\"}}}"},
      {"kubeconfig", "users:\n- user:\n    token: " + mark + "\n"},
      {"config/database.yml", "url: postgres://app:" + mark + "@db/app\n"},
      {"config/master.key", mark + "\n"},
      {"config/ci.toml",
       "github = \"gh"
       "p_" +
           mark + "\"\n"},
      {"config/settings.json.bak", json()},
      {"app.properties",
       "\xef\xbb\xbf"
       "spring.datasource.password=" +
           mark + "\n"},
      {"settings.xml", "<server><password>" + mark + "</password></server>\n"},
      {"secrets/db_password", mark + "\n"},
      {"api_key.txt", mark + "\n"},
      {"requests.http", "GET /\nAuthorization: Bearer " + mark + "\n"},
  };
  for (const auto& [name, content] : secrets) s.write(name, content);
  check_hidden(s, secrets.size());

  s.prepare("iconv -t UTF-16 config/settings.json.bak > wide.json");
  CHECK(s.jail({"cat", "wide.json"}).out.empty());
}

TEST_CASE("a key that is not text is hidden, and a certificate or a public key is not") {
  const Scene s;
  s.prepare(R"(openssl genpkey -algorithm ed25519 -outform DER -out deploykey
      openssl genpkey -algorithm rsa -outform DER -out rsa.key
      openssl ecparam -name prime256v1 -genkey -noout -outform DER -out ec.der
      printf '\0GITCRYPTKEY\0\1\2' > raw.key
      openssl pkey -in rsa.key -pubout -outform DER -out public.der
      openssl req -x509 -key rsa.key -subj /CN=a -outform DER -out certificate.der)");
  const std::string readable = "for f in *; do if cat $f > /dev/null; then echo $f; fi; done";
  CHECK(sys::split(s.host_sh(readable).out, '\n').size() == 6);
  CHECK(s.jail_sh(readable).out == "certificate.der\npublic.der\n");
}

TEST_CASE("a script on PATH is hidden if it holds a key, and not for the names in its code") {
  Scene s;
  const std::string folder = GENERATE("~/bin", "~/scripts");
  s.env["PATH"] += ":" + s.path(folder);
  s.write(folder + "/deploy", "#!/bin/sh\n" + std::string(5000, '\n') + "export " + dotenv(), 0755);
  s.write(folder + "/ask.py", sys::format("#!/usr/bin/python3\ntoken = '{}'\n", kMark), 0755);
  s.write(folder + "/connect", "#!/bin/sh\npassword=unset; API_KEY=$1; echo ran\n", 0755);
  check_hidden(s, 2, folder);
  const Result run = s.jail({"connect"});
  CHECK(run.out == "ran\n");
  CHECK_THAT(run.err, has("2 secret files") && has("--unhide"));
  CHECK(s.jail({"--unhide", s.path(folder + "/deploy"), "deploy"}));
}

TEST_CASE("source code, tracked files and settings without a secret stay visible") {
  const RepoScene s;
  s.write("fixture.json", json());
  s.write("edited.json", "{}");
  s.prepare("git add -A; git commit -qm fixtures");
  s.write("edited.json", json());
  s.write("main.py", dotenv());
  s.write("deploy", "#!/bin/sh\n" + dotenv(), 0755);
  s.write("prod.env.example", dotenv());
  s.write(".npmrc", "save-exact=true\n//registry.example.com/:_authToken=${NPM_TOKEN}\n");
  s.write("compose.yml",
          "password: ${DB_PASSWORD}\ntoken: '{{ vault }}'\nsecret: /run/secrets/db\n"
          "url: postgres://app:$PASSWORD@db\napi_key: changeme\nmax_token: 4096\n");
  s.write("errors.txt", "The command export --secret called with too many keys.\n");
  s.write("en.json", R"({"password": "Enter your password", "auth-token": "^4.0.0"})");
  for (int run = 0; run < 2; ++run) CHECK(s.jail({"true"}).err.empty());
  CHECK(s.jail_sh(grep()).out == s.host_sh(grep()).out);

  // What the user commits between runs is tracked too.
  s.write("later.json", "{}");
  s.prepare("git add later.json");
  s.write("later.json", json());
  CHECK(s.jail({"cat", "later.json"}).out == json());
}

TEST_CASE("an agent's settings in the project lose their keys, and keep their rules") {
  const RepoScene s;
  const std::string settings = R"json({
  "permissions": {"deny": ["Read(./secrets/**)", "Bash(cat secret.txt a)"]},
  "env": {"MODE": "readonly", "DEPLOY": "MARK"},
  "mcpServers": {
    "a": {"command": "npx", "args": ["-y", "server", "--api-key", "MARK"]},
    "b": {"url": "https://b.test/?apiKey=MARK", "headers": {"Authorization": "Bearer MARK"}}
  }
}
)json";
  const std::string file = ".claude/settings.local.json";
  s.write(file, sys::replace_all(settings, "MARK", kMark));
  check_hidden(s, 1);
  CHECK(s.jail({"jq", "-c", ".permissions.deny, .env.MODE, .mcpServers.a.args[2]", file}).out ==
        "[\"Read(./secrets/**)\",\"Bash(cat secret.txt a)\"]\n\"readonly\"\n\"--api-key\"\n");

  s.jail_sh("new=$(sed s/readonly/write/ " + file + "); echo \"$new\" > " + file);
  REQUIRE(s.jail({"apply", "--yes"}));
  CHECK(s.read(file) ==
        sys::replace_all(sys::replace_all(settings, "MARK", kMark), "readonly", "write"));

  s.write(file, "{broken " + json());
  check_hidden(s, 1);
}

TEST_CASE("the search has no bound on count or depth, and a folder's name proves nothing") {
  const RepoScene s;
  s.prepare(
      "mkdir -p $(seq -f pkg/%g 60); for i in pkg/*; do (cd $i; touch $(seq -f %g.js 60)); done");
  for (int i = 1; i <= 60; ++i) s.write(sys::format("pkg/{}/.env", i), dotenv());
  for (const char* folder :
       {"1/2/3/4/5/6/7/8/9/10/11", "target", "venv", "node_modules/a", ".next"})
    s.write(std::string(folder) + "/.env", dotenv());
  check_hidden(s, 65);
  CHECK_THAT(s.jail({"true"}).err, has("65 secret files") && has("jail explain"));
}

TEST_CASE("nothing that a run does to git's index makes a later secret count as tracked") {
  const RepoScene s;
  s.write("sub/old.json", "{}");
  s.write("sub/loose.json", "{}");
  s.prepare("git add sub/old.json; git commit -qm old");
  const std::string forge =
      "git update-index --add --cacheinfo 100644,$(git hash-object -w /dev/null),";
  const auto [trick, later] = GENERATE_COPY(table<std::string, std::string>({
      {forge + "sub/new.json", "sub/new.json"},
      {forge + "sub/new.json; git update-index --split-index", "sub/new.json"},
      {"git add -A; git commit -qm all", "sub/loose.json"},
      {"git rm -q --cached sub/old.json", "sub/old.json"},
      {"cd sub; git init -q; " + forge + "new.json", "sub/new.json"},
  }));
  CAPTURE(trick);
  REQUIRE(s.jail_sh(trick));
  s.prepare("git status");
  s.write(later, json());
  check_hidden(s, 1);
}

TEST_CASE("granted folders, those on PATH and nested clones are searched too") {
  RepoScene s;
  s.write("~/bin/tool", "#!/bin/sh\necho ran\n", 0755);
  s.write("~/kit/bin/other", "#!/bin/sh\n", 0755);
  s.env["PATH"] += ":" + s.path("~/bin") + ":" + s.path("~/kit/bin");
  s.prepare("git init -q clone; git init -q ~/read");
  for (const char* folder :
       {"~/read/a", "~/write/a", "~/bin", "~/bin/doc", "~/kit/lib/app", "clone"})
    s.write(std::string(folder) + "/.env", dotenv());
  const Strings grants = {"--read", s.path("~/read"), "--write", s.path("~/write")};
  check_hidden(s, 6, ". ~/read ~/write ~/bin ~/kit", grants);
  CHECK(s.jail({"tool"}).out == "ran\n");

  s.write("~/read/fixture.json", json());
  s.prepare("git -C ~/read add fixture.json");
  CHECK(s.jail_sh("cat ~/read/fixture.json", grants).out == json());
  CHECK(s.jail_sh("cat ~/read/a/.env", {"--read", s.path("~/read/a/.env")}).out == dotenv());
  CHECK(s.jail_sh("cat ~/bin/.env", {"--unhide", s.path("~/bin/.env")}).out == dotenv());
}

TEST_CASE("a running session is granted a folder without its secrets") {
  const RepoScene s;
  s.write("~/other/deep/.env", dotenv());
  s.write("~/other/deploykey", pem());
  s.write("~/other/notes", "plain\n");
  // It reads as soon as the folder is there.
  const std::string script =
      "echo started; until test -e ~/other/notes; do :; done; cat ~/other/deploykey "
      "~/other/deep/.env ~/other/notes";
  CHECK_THAT(s.host_sh(script).out, has(kMark));
  Process run(s.jailed({"--name", "one", "sh", "-c", script}));
  run.read_line();
  CHECK_THAT(s.jail({"allow", "--session", "one", "--write", s.path("~/other")}).err,
             has("start it again with --write"));
  REQUIRE(s.jail({"allow", "--session", "one", "--read", s.path("~/other")}));
  CHECK_THAT(run.finish().out, has("plain\n") && !has(kMark));
}

TEST_CASE("a file of keys and values is found by the rules that mask it") {
  const RepoScene s;
  s.write(".envrc", "layout python\nexport KEY=some-hush-words\n");
  s.write(".envrc~", "export FOO=hush\n");
  s.write(".flaskenv", "FOO=hush\n");
  s.write(".npmrc", "//registry.example.com/:_auth=hush\n");
  s.write("prod.tfvars", "db_password = \"correct hush horse\"\n");
  s.write("plain/.envrc", "use flake\nPATH_add bin\nexport PORT=3000\n");
  s.write("plain/dev.tfvars",
          "# see: docs\nregion = \"eu-west-1\"\nami = \"ami-0c55b159cbfafe1f0\"\n");
  s.write("plain/iam.tfvars",
          "role = \"arn:aws:iam::123456789012:role/OrganizationAccountAccessRole\"\n");
  s.write("plain/.npmrc", "shamefully-hoist\npublic-hoist-pattern[]=*eslint*\n");
  CHECK(s.host_sh("grep -rls hush . | wc -l").out == "5\n");
  CHECK(s.jail_sh("grep -rls hush .").out.empty());
  CHECK_THAT(s.jail({"explain", "true"}).out, !has("plain/"));
}

TEST_CASE("the user's private folders in /opt are hidden, and their open ones are searched") {
  const RepoScene s;
  const std::string script = sys::format(
      "mount -t tmpfs -o mode=755 none /opt; cd /opt; mkdir -p mine vendor/mine open; chmod 700 "
      "mine vendor/mine\n"
      "echo {0} | tee mine/notes vendor/mine/notes > /dev/null; echo API_KEY={0} > open/.env; echo "
      "hello > open/notes\n"
      "chown -R {1} mine vendor/mine open",
      kMark, ::getuid());
  const auto in_opt = [&](Command command) {
    command.before = with_mounts(script);
    return test::run(command).out;
  };
  const Strings search = {"sh", "-c", grep("/opt") + "; cat /opt/open/notes"};
  CHECK(in_opt(s.command(search)) ==
        "/opt/mine/notes\n/opt/open/.env\n/opt/vendor/mine/notes\nhello\n");
  CHECK(in_opt(s.jailed(search)) == "hello\n");
  CHECK(in_opt(s.jailed({"--read", "/opt/mine", "ls", "/opt/mine"})) == "notes\n");
}

TEST_CASE("files that only root can read are hidden deep in /opt too") {
  const Scene s;
  const auto in_opt = [](Command command) {
    command.before = with_mounts(
        "mount -t tmpfs -o mode=755 none /opt; mkdir -p /opt/app/conf/tls; cd /opt/app/conf/tls\n"
        "echo closed > a; echo open > b; chmod -R a+rX /opt; chmod 600 a");
    return test::run(command).out;
  };
  const Strings read = {"cat", "/opt/app/conf/tls/a", "/opt/app/conf/tls/b"};
  CHECK(in_opt(s.command(read)) == (running_as_root() ? "closed\nopen\n" : "open\n"));
  CHECK(in_opt(s.jailed(read)) == "open\n");
}

TEST_CASE("what cannot be searched is hidden and named, and odd files do not stall the search") {
  const RepoScene s;
  s.write("closed/.env", dotenv());
  s.write("closed.json", json());
  s.prepare(R"(chmod 0 closed closed.json; mkfifo pipe.json; ln -s /dev/zero zero.json; ln -s . loop
      truncate -s 1T sparse.json sparse; head -c 900000 /dev/zero | tr '\0' : > colons.yml
      yes token= | head -c 900000 | tr -d '\n' > names.ini)");
  s.prepare(
      sys::format("bash -c 'for i in $(seq 25); do mkdir {0}; cd {0}; done; echo A_KEY={1} > .env'",
                  std::string(200, 'd'), kMark));
  const Result run =
      s.jail_sh(sys::format("chmod 700 closed closed.json; cat closed/.env closed.json; find ddd* "
                            "-name .env -execdir cat {{}} +"));
  CHECK_THAT(run.out, !has(kMark));
  CHECK_THAT(run.err, has("cannot be searched"));
  CHECK(sys::split(s.prepare("chmod 700 closed closed.json; cat closed/.env; find ddd* -name .env "
                             "-execdir cat {} +"),
                   '\n')
            .size() == 2);
}

TEST_CASE("more secret files than can be hidden are refused, with the way out") {
  const Scene s;
  s.prepare("mkdir data; cd data; touch $(seq -f %g.p12 5001)");
  const Result refused = s.jail({"true"});
  CHECK_FALSE(refused);
  CHECK_THAT(refused.err, has("5001 files") && has("--hide " + s.path("data")));
  CHECK(s.jail({"--hide", s.path("data"), "true"}));
}

TEST_CASE("jail explain says what is hidden or shown, and why") {
  const RepoScene s;
  s.write("deploykey", pem());
  s.write("app.json", json());
  s.write("id_rsa", pem());
  const std::string rows = s.host_sh(std::string(kJail) +
                                     " explain --json --unhide id_rsa true | "
                                     "jq -r '.secret_files[] | [.state, (.path | split(\"/\") | "
                                     "last), .origin] | join(\" \")'")
                               .out;
  CHECK_THAT(rows, has("hidden deploykey holds a private key (built-in base:") &&
                       has("hidden app.json holds a value under a secret's name") &&
                       has("shown id_rsa named like a file of secrets"));
  CHECK_THAT(s.jail({"explain", "true"}).out, has("Secret files") && !has(kMark));
}

}  // namespace jail::test::THIS_FILE
