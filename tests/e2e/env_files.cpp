#include <csignal>

#include "support/catch.h"
#include "support/org_policy.h"
#include "support/repo_scene.h"
#include "support/scoped_mount.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

/// Every secret in these tests has this in it.
constexpr const char* kMark = "hush";
constexpr const char* kEnv =
    "PORT=3000\n"
    "API_KEY=hush-one\n"
    "DATABASE_URL=postgres://app:hush-two@localhost:5432/shop\n"
    "LOG_LEVEL=info\n";

/// The three ways in which a command's edit comes to wait for review.
enum class Mode { monitor, draft, no_monitor };

class EnvScene : public RepoScene {
 public:
  explicit EnvScene(Mode mode = Mode::monitor) : mode_(mode) { write(".env", kEnv, 0600); }

  Strings options() const {
    if (mode_ == Mode::no_monitor)
      return {"-p", write("~/unmonitored.toml", "filesystem.monitor = false\n")};
    return {mode_ == Mode::draft ? "--draft" : "--snapshot"};
  }
  Result edit(const std::string& script) const { return jail_sh(script, options()); }
  Result apply(const std::string& name = ".env", const Strings& more = {}) const {
    return jail(Strings{"apply", "--yes"} + more + Strings{"--", name});
  }
  /// The file as the command sees it, with PH for each placeholder.
  std::string seen(const std::string& name, const Strings& more = {}) const {
    return jail(more + Strings{"sed", "-E", "s/jailplaceholder[0-9a-f]{24}/PH/g", name}).out;
  }
  std::string kept() const { return host_sh(sys::format("grep -rl {} ~/.local/state", kMark)).out; }
  std::string patch() const {
    return jail({"changes", "--patch"}).out + jail({"changes", "--patch", "--json"}).out;
  }

 private:
  Mode mode_;
};

using Lines = std::vector<std::pair<std::string, std::string>>;

/// Each pair is some lines of the file and what the command sees of them; "" if that is the same.
void check_masks(const std::string& name, const Lines& lines) {
  const EnvScene s;
  std::string real;
  std::string masked;
  for (const auto& [line, shown] : lines) {
    real += line + "\n";
    masked += (shown.empty() ? line : shown) + "\n";
  }
  s.write(name, real);
  CHECK(s.seen(name) == masked);
  REQUIRE(s.edit(sys::format("sed -i '1i # new' {}", name)));
  CHECK(s.apply(name));
  CHECK(s.read(name) == "# new\n" + real);
  CHECK_THAT(s.kept(), !has("/"));
}

}  // namespace

TEST_CASE("in .env, a value is a placeholder unless it is plainly no secret") {
  check_masks(".env",
              {
                  {"# Settings for the shop. See https://example.com/docs", ""},
                  {"PORT=3000", ""},
                  {"export NODE_ENV=development", ""},
                  {"DEBUG = true # for now", ""},
                  {"APP_NAME=\"My Shop\"", ""},
                  {"AWS_REGION='eu-west-1'", ""},
                  {"HOST=0.0.0.0", ""},
                  {"TOKEN_TTL=15m", ""},
                  {"UPLOADS=./var/uploads", ""},
                  {"NEXTAUTH_URL=http://localhost:${PORT}/api/auth", ""},
                  {"CORS_ORIGINS=http://localhost:3000,https://shop.example.com", ""},
                  {"EMPTY=", ""},
                  {"ALIAS_KEY=${API_KEY}", ""},
                  {"WHATEVER=hush", "WHATEVER=PH"},
                  {"DB_PASSWORD=1234", "DB_PASSWORD=PH"},
                  {"PASSWORD_ROOT=hush", "PASSWORD_ROOT=PH"},
                  {"DOLLAR_PASSWORD=$hush1", "DOLLAR_PASSWORD=PH"},
                  {"APP_HOST=hushA8f3kQ9zX2mB7", "APP_HOST=PH"},
                  {"API_KEY=hush-old", "API_KEY=PH"},
                  {"export API_KEY='hush # new' # was hush", "export API_KEY='PH' # was PH"},
                  {"# API_KEY=hush-older", "# API_KEY=PH"},
                  {"# old key: hush", "# old key: PH"},
                  {"# use hush9f8e7d6c5b in staging", "# use PH in staging"},
                  {"QUOTED=\"hush \\\" hush\"", "QUOTED=\"PH\""},
                  {"JSON=\"{\"a\":\"hush\"}\"", "JSON=PH"},
                  {"LINES=\"hush\nPORT=hush\"", "LINES=\"PH\""},
                  {"PEM=-----BEGIN X-----\nhush=\n-----END X-----", "PEM=PH"},
                  {"DOC=<<EOT\nPORT=hush\nEOT", "DOC=PH"},
                  {"LONG=hush\\\nhush", "LONG=PH"},
                  {"COLON: hush", "COLON: PH"},
                  {"hush on a line of its own", "#PH"},
                  {"DATABASE_URL=postgres://app:hu@sh/hush@db:5432/shop?sslmode=require",
                   "DATABASE_URL=postgres://app:PH@db:5432/shop?sslmode=require"},
                  {"REDIS_URL=redis://:hush@localhost", "REDIS_URL=redis://:PH@localhost"},
                  {"JDBC_URL=jdbc:postgresql://db/shop?user=app&password=hush",
                   "JDBC_URL=jdbc:postgresql://db/shop?user=app&password=PH"},
                  {"SENTRY_DSN=https://hush@errors.example.com/7",
                   "SENTRY_DSN=https://PH@errors.example.com/PH"},
                  {"WEBHOOK_URL=https://example.com/hush", "WEBHOOK_URL=https://example.com/PH"},
                  {"DB_CONNECTION=Server=db;Password=hush", "DB_CONNECTION=PH"},
                  {"GO_DATABASE=app:hush@tcp(db)/shop", "GO_DATABASE=PH"},
                  {"FALLBACK_TOKEN=${OTHER:-hush}", "FALLBACK_TOKEN=PH"},
                  {"OPEN=\"hush\nPORT=hush", "#PH"},
              });
}

TEST_CASE("scripts, .npmrc and *.tfvars keep their shapes") {
  check_masks(".envrc", {
                            {"use flake", ""},
                            {"if [ -f .env.local ]; then dotenv .env.local; fi", ""},
                            {"export PORT=${PORT:-3000} PATH=\"$PWD/bin:$PATH\"", ""},
                            {"export REV=$(git rev-parse HEAD)", ""},
                            {"export API_TOKEN=hush; export B_KEY='hush\nhush'",
                             "export API_TOKEN=PH; export B_KEY='PH'"},
                            {"login --password hush", "login --password PH"},
                            {"cat > key <<'EOF'\nhush\nEOF", "cat > key <<'EOF'\nPH\nEOF"},
                        });
  check_masks(".npmrc", {
                            {"registry=https://npm.example.com/team/", ""},
                            {"@shop:registry = https://npm.example.com/", ""},
                            {"save-prefix=~", ""},
                            {"always-auth=true", ""},
                            {"//a.example.com/:_authToken=${NPM_TOKEN}", ""},
                            {"//npm.example.com/team/:_authToken=hush8Kq2Lm9x",
                             "//npm.example.com/team/:_authToken=PH"},
                            {"; _password=hush", "; _password=PH"},
                        });
  check_masks("prod.auto.tfvars",
              {
                  {"size = \"t3.micro\" # small", ""},
                  {"zones = [\"a\", \"b\"]", ""},
                  {"db_password = \"hush8Kq2Lm9x\"", "db_password = \"PH\""},
                  {"pin = 1234", "pin = \"PH\""},
                  {"db = {\n  port = 5432\n  \"token\" : \"hush\"\n}",
                   "db = {\n  port = 5432\n  \"token\" : \"PH\"\n}"},
                  {"secrets = [\"hush\"] /* key: hush */", "secrets = [\"PH\"] /* key: PH */"},
                  {"text = <<-EOT\n  hush\n  EOT", "text = <<-EOT\nPH\n  EOT"},
              });
}

TEST_CASE("a byte order mark and CRLF stay, and what is no text is hidden whole") {
  const EnvScene s;
  s.write(".env", "\xEF\xBB\xBFPORT=3000\r\nKEY=\"hush\"\r\nLAST=hush");
  CHECK(s.seen(".env") == "\xEF\xBB\xBFPORT=3000\r\nKEY=\"PH\"\r\nLAST=PH");
  REQUIRE(s.edit("sed -i s/3000/4000/ .env"));
  CHECK(s.apply());
  CHECK(s.read(".env") == "\xEF\xBB\xBFPORT=4000\r\nKEY=\"hush\"\r\nLAST=hush");

  s.prepare(
      "echo KEY=hush | iconv -t UTF-16 > .env.wide; yes KEY=hush | head -c 2000000 > .env.big");
  CHECK(s.jail({"cat", ".env.wide", ".env.big"}).out.empty());
  CHECK(s.jail({"--hide", ".env", "cat", ".env"}).out.empty());
}

TEST_CASE("a placeholder is the same in every run, whatever the value") {
  const EnvScene s;
  s.write("api/.env", kEnv);
  const std::string first = s.jail({"cat", ".env"}).out;
  s.prepare("sed -i s/hush-one/another-and-longer/ .env");
  CHECK_THAT(first, has("PORT=3000"));
  CHECK(s.jail({"cat", ".env"}).out == first);
  CHECK(s.jail({"cat", "api/.env"}).out != first);
}

TEST_CASE("one key can be shown, for a run or for the project, but not by an untrusted project") {
  const EnvScene s;
  s.write("api/.env", kEnv);
  const Strings both = {"cat", ".env", "api/.env"};
  CHECK_THAT(s.seen(".env", {"--show-key", "DATABASE_URL"}), has("hush-two") && !has("hush-one"));
  CHECK_THAT(s.seen(".env", {"--show-key", "api/.env:API_KEY"}), !has(kMark));
  CHECK_THAT(s.seen("api/.env", {"--show-key", "api/.env:API_KEY"}), has("hush-one"));
  CHECK_THAT(s.jail(both).out, !has(kMark));
  CHECK_THAT(s.jail(both).err, has("jail allow --show-key"));
  CHECK_THAT(s.jail({"why", "./.env"}).out, has("placeholders") && has("--show-key"));

  CHECK(s.jail({"allow", "--show-key", "DATABASE_URL"}));
  CHECK_THAT(s.jail(both).out, has("hush-two") && !has("hush-one"));
  CHECK_THAT(s.jail({"explain"}).out, has("masked") && has("DATABASE_URL") && !has(kMark));
  REQUIRE(s.edit("sed -i s/shop/test/ .env"));
  CHECK_THAT(s.patch(), has("5432/test") && !has(kMark));
  CHECK(s.jail({"allow", "--revoke", "--show-key", "DATABASE_URL"}));
  CHECK_THAT(s.jail(both).out, !has(kMark));

  s.write(".jail.toml", "masks.show = ['API_KEY']\n");
  CHECK_THAT(s.jail(both).out, !has(kMark));
  CHECK_THAT(s.patch(), has("5432/test") && !has(kMark));
  CHECK(s.jail({"trust", "--yes"}));
  CHECK_THAT(s.jail(both).out, has("hush-one"));
}

TEST_CASE("an edit of a masked file is seen inside, held, and applied with the real values") {
  const Mode mode = GENERATE(Mode::monitor, Mode::draft, Mode::no_monitor);
  CAPTURE(mode);
  const EnvScene s(mode);
  const Result run =
      s.edit(R"(set -e; echo NEW=mine >> .env; sed -i 's/3000/4000/; s/shop/test/' .env
      grep -v LOG_ .env > next; mv next .env; cat .env; git add -A; git status --porcelain)");
  CHECK(run);
  CHECK_THAT(run.out, has("PORT=4000") && has("NEW=mine") && !has(kMark) && !has(".env"));
  CHECK(s.read(".env") == kEnv);
  CHECK_THAT(s.patch(), has("+NEW=mine") && has("API_KEY=jailplaceholder") && !has(kMark));

  s.prepare("sed -i s/hush-one/hush-rotated/ .env; echo OWN_KEY=hush-three >> .env");
  CHECK(s.apply());
  CHECK(
      s.read(".env") ==
      "PORT=4000\nAPI_KEY=hush-rotated\nDATABASE_URL=postgres://app:hush-two@localhost:5432/test\n"
      "OWN_KEY=hush-three\nNEW=mine\n");
  CHECK(s.prepare("stat -c %a .env") == "600\n");
  CHECK_THAT(s.kept(), !has("/"));
}

TEST_CASE("an edit of masked JSON is merged with the user's by lines") {
  const EnvScene s;
  const auto text = [](const char* first, const char* last) {
    return sys::format(
        "{{\n \"a\": {},\n \"env\": {{\n  \"API_TOKEN\": \"hush8Kq2Lm9x\"\n }},\n \"z\": {}\n}}\n",
        first, last);
  };
  s.write(".mcp.json", text("1", "2"));
  CHECK_THAT(s.edit(R"(sed -i 's/: 1,/: "${GITHUB_TOKEN}",/' .mcp.json; cat .mcp.json)").out,
             has("GITHUB") && !has(kMark));
  s.write(".mcp.json", text("1", "3"));
  CHECK(s.apply(".mcp.json"));
  CHECK(s.read(".mcp.json") == text(R"("${GITHUB_TOKEN}")", "3"));
}

TEST_CASE("the removal of a masked file is held, also with its folder") {
  const Mode mode = GENERATE(Mode::monitor, Mode::draft, Mode::no_monitor);
  CAPTURE(mode);
  const EnvScene s(mode);
  s.write("api/.env", kEnv);
  CHECK(s.edit("rm .env; rm -r api; cat .env api/.env").out.empty());
  CHECK_THAT(s.jail({"apply", "--yes"}).err, has(".env") && has("jail apply"));
  CHECK(s.read(".env") + s.read("api/.env") == std::string(kEnv) + kEnv);
  CHECK_THAT(s.patch(), has("loses API_KEY") && !has(kMark));
  CHECK(s.apply());
  CHECK(!s.exists(".env"));
  CHECK_THAT(s.kept(), !has("/"));
}

TEST_CASE("a masked file that a draft has moved keeps its values") {
  const EnvScene s(Mode::draft);
  s.write("api/.env", kEnv);
  s.write("api/main.js", "");
  REQUIRE(s.edit("mv api server"));
  CHECK_THAT(s.jail({"apply", "--yes"}).err, has("move it yourself"));
  CHECK(!s.apply("api/.env"));
  s.prepare("mv api/.env server/.env");
  CHECK(s.jail({"apply", "--yes"}));
  CHECK(s.read("server/.env") == kEnv);
}

TEST_CASE("a real value returns only under its own key, in its own file") {
  const EnvScene s;
  s.write(".envrc", "export API_KEY=hush-three\n");
  s.write(".env.local", "API_KEY=hush-four\n");
  REQUIRE(s.edit(R"(. ./.env
      printf 'COPY=%s\nA=${API_KEY}\nB=x$DATABASE_URL\nC=${PORT}\n' $API_KEY >> .env
      grep ^API_KEY .env | tee plain.txt >> .env.local
      echo "echo $(cut -d' ' -f2 .envrc) > out; export D=\$API_KEY" >> .envrc
      sed -i 's/^API_KEY/# &/' .env)"));
  CHECK(s.jail({"apply", "--yes"}));
  CHECK(s.prepare("grep -h hush .env .env.local .envrc plain.txt") ==
        "# API_KEY=hush-one\nDATABASE_URL=postgres://app:hush-two@localhost:5432/shop\n"
        "API_KEY=hush-four\nexport API_KEY=hush-three\n");
  const std::string values = s.prepare(". ./.envrc; . ./.env; echo $COPY $A $B $C $D; cat out");
  CHECK_THAT(values, has(" 3000 ") && !has(kMark));
}

TEST_CASE("an edit that would uncover or garble a value is not applied") {
  const std::string script =
      GENERATE(R"(sed -i -E 's|app:(\w+)@localhost|\1|' .env)",
               R"(sed -i '1a X=a"\nY=' .env; echo 'Z=b"' >> .env)", R"(sed -i '1a X="open' .env)");
  CAPTURE(script);
  const EnvScene s;
  s.write(".env", "PORT=1\nDATABASE_URL=postgres://app:hush@localhost/shop\n");
  REQUIRE(s.edit(script));
  const Result applied = s.apply();
  CHECK(!applied);
  CHECK_THAT(applied.err, has("DATABASE_URL"));
  CHECK(s.read(".env") == "PORT=1\nDATABASE_URL=postgres://app:hush@localhost/shop\n");
}

TEST_CASE("what the user saves during a run is masked, and is not lost to the command's edit") {
  const EnvScene s;
  PausedJail run(
      s, "echo NEW=1 >> .env; sed -i 's/^API_KEY=.*/API_KEY=mine/' .env",
      "for _ in $(seq 600); do grep -q 5000 .env && grep -q NEW .env && break; sleep 0.1; done; "
      "grep -q NEW .env && echo LAST=1 >> .env; cat .env",
      s.options());
  s.prepare(
      GENERATE("sed -i 's/hush-one/hush-rotated/; s/3000/5000/' .env",
               "sed 's/hush-one/hush-rotated/; s/3000/5000/' .env > ~/new; cat ~/new > .env"));
  CHECK_THAT(run.go_on().out, has("PORT=5000") && has("NEW=1") && has("LAST=1") && !has(kMark));
  CHECK_THAT(s.apply().err, has("has changed outside the jail"));
  CHECK_THAT(s.read(".env"), has("hush-rotated"));
  CHECK(s.apply(".env", {"--force"}));
  CHECK_THAT(s.read(".env"), has("PORT=5000\nAPI_KEY=mine\n") && has("hush-two") && has("LAST=1"));
  CHECK_THAT(s.kept(), !has("/"));
}

TEST_CASE(
    "a draft's edit lasts through its runs, a snapshot and a fork, with no copy of a secret") {
  const EnvScene s;
  s.write("deploy.pem", "-----BEGIN PRIVATE KEY-----\n" + std::string(200, 'A') + "hush\n");
  s.write("api/.env", kEnv);
  const Strings draft = {"--draft", "--name", "one"};
  REQUIRE(s.jail_sh("echo NEW=1 >> .env", draft));
  s.prepare("sed -i s/3000/5000/ api/.env");
  CHECK_THAT(s.jail_sh("cat .env api/.env", draft).out, has("NEW=1") && has("5000") && !has(kMark));
  CHECK_THAT(s.jail_sh("cat api/.env", draft + Strings{"--unhide", "api/.env"}).out, has(kMark));
  REQUIRE(s.jail_sh("true", draft));
  REQUIRE(s.jail({"snapshot", "one", "kept"}));
  s.prepare("echo MORE_KEY=hush >> api/.env; rm deploy.pem");
  CHECK_THAT(s.jail({"changes", "kept", "--patch"}).out, has("NEW=") && !has(kMark));
  CHECK(s.jail({"fork", "kept", "--name", "two", "--", "sh", "-c", "echo TWO=2 >> .env"}));
  CHECK(s.jail({"wait", "two"}));
  CHECK(s.jail({"--draft", "--name", "two", "grep", "-c", "^NEW\\|^TWO\\|hu[s]h", ".env"}).out ==
        "2\n");
  CHECK(s.jail({"apply", "two", "--yes", "--", ".env"}));
  CHECK(s.read(".env") == std::string(kEnv) + "NEW=1\nTWO=2\n");
  CHECK_THAT(s.kept(), !has("/"));
}

TEST_CASE("a file that the user has made or saved during a run can be edited too") {
  const EnvScene s;
  const std::string name = GENERATE(".env", ".env.local");
  PausedJail run(
      s, "true",
      sys::format("for _ in $(seq 600); do grep -qs SAVED_KEY=jail {0} && break; sleep 0.1; done; "
                  "echo NEW=1 >> {0}; cat {0}",
                  name),
      s.options());
  s.prepare("echo SAVED_KEY=hush > ~/new; mv ~/new " + name);
  CHECK_THAT(run.go_on().out, has("NEW=1") && !has(kMark));
  CHECK(s.apply(name));
  CHECK(s.read(name) == "SAVED_KEY=hush\nNEW=1\n");
  CHECK_THAT(s.kept(), !has("/"));
}

TEST_CASE("an edit of a masked file can be discarded by itself") {
  const Mode mode = GENERATE(Mode::monitor, Mode::draft);
  const EnvScene s(mode);
  REQUIRE(s.edit("echo NEW=1 >> .env; echo a > .exrc"));
  CHECK(s.jail({"discard", "--yes", "--", ".env"}));
  CHECK_THAT(s.patch(), has(".exrc") && !has(".env"));
  CHECK(s.read(".env") == kEnv);
  CHECK_THAT(s.kept(), !has("/"));
}

TEST_CASE("a draft that is a whole copy has only masked copies") {
  const EnvScene s;
  s.prepare("git init -q clone; git -C clone remote add origin https://me:hush@example.com/a");
  const ScopedTmpfs mount(s.mkdir("mounted"), "1m");
  CHECK_THAT(s.jail_sh("sed -i s/3000/4000/ .env; cat .env", {"--draft"}).out,
             has("PORT=4000") && !has(kMark));
  CHECK(s.host_sh("ls ~/.local/state/jail/projects/*/drafts/*/0/files/file"));
  CHECK_THAT(s.kept(), !has("/"));
  CHECK(s.apply());
  CHECK_THAT(s.read(".env"), has("PORT=4000\nAPI_KEY=hush-one"));
}

TEST_CASE("a failed write to a hidden file leaves no copy of it") {
  const EnvScene s;
  s.write("id_rsa", "hush\n");
  PausedJail run(s, "rm id_rsa; echo x > new; mv new id_rsa; mv id_rsa b; chmod 777 id_rsa; true",
                 "true", s.options());
  CHECK_THAT(s.kept(), !has("/"));
  run.go_on();
  CHECK_THAT(s.kept(), !has("/"));
  CHECK(s.read("id_rsa") == "hush\n");
}

TEST_CASE("undo and apply do not replace, or store, a file that has become hidden") {
  const Mode mode = GENERATE(Mode::monitor, Mode::draft);
  const EnvScene s(mode);
  REQUIRE(s.edit("mkdir api; echo API_KEY= > api/.env"));
  s.write("api/.env", kEnv);
  const std::string verb = mode == Mode::draft ? "apply" : "undo";
  CHECK(s.jail({verb, "--yes"}).code == 1);
  const Strings again = mode == Mode::draft ? Strings() : Strings{"--", "api/.env"};
  CHECK_THAT(s.jail(Strings{verb, "--yes", "--force"} + again).err, has("api/.env is hidden"));
  CHECK(s.read("api/.env") == kEnv);
  CHECK_THAT(s.patch(), !has(kMark));
  if (mode == Mode::draft) CHECK(s.jail({"discard", "--yes", "--", "api/.env"}));
  CHECK_THAT(s.kept(), !has("/"));
}

TEST_CASE("many edits of a masked file take one mount") {
  const EnvScene s;
  CHECK(s.edit("for n in 1 2 3; do echo A=$n >> .env; sed -i s/A=/B=/ .env; done; "
               "grep -c '/[.]env ' /proc/self/mountinfo")
            .out == "2\n");
}

TEST_CASE("an edit of a masked file outlasts a kill") {
  const EnvScene s;
  PausedJail run(s, "echo NEW=1 >> .env", "true", s.options());
  run.signal(SIGKILL);
  run.finish();
  CHECK(s.apply());
  CHECK(s.read(".env") == std::string(kEnv) + "NEW=1\n");
  CHECK_THAT(s.kept(), !has("/"));
}

TEST_CASE("the org's ceiling bounds the keys that can be shown") {
  const EnvScene s;
  const OrgPolicy org("[ceiling]\nmasks.show = ['DATABASE_*']\n");
  CHECK_THAT(s.seen(".env", {"--show-key", "DATABASE_URL"}), has("hush-two"));
  CHECK(s.jail({"--show-key", "API_KEY", "true"}).code == 125);
  CHECK(!s.jail({"allow", "--show-key", "API_KEY"}));
}

TEST_CASE("a secret file that the user has shown is kept for undo, and never printed") {
  const EnvScene s;
  s.write("id_rsa", "hush\n");
  s.write(".envrc", "export API_TOKEN=hush-three\n");
  REQUIRE(
      s.jail_sh("sed -i s/3000/4000/ .env; cp .env .env.bak; echo x >> id_rsa; echo two > file; "
                "echo 'export PROMPT_COMMAND=evil' >> .envrc",
                {"--snapshot", "--unhide", ".env*", "--unhide", "id_rsa"}));
  CHECK_THAT(s.patch(), has("+PORT=4000") && has("id_rsa") && has("COMMAND=evil") && !has(kMark));
  s.write("~/patch", s.jail({"changes", "--patch"}).out);
  CHECK(!s.kept().empty());
  CHECK(s.jail({"undo", "--yes"}));
  CHECK(s.read(".env") + s.read("id_rsa") == std::string(kEnv) + "hush\n");
  CHECK_THAT(s.patch(), has("-PORT=4000") && !has(kMark));
  CHECK(s.host_sh("git apply ~/patch"));
  CHECK(s.read(".env") + s.read("file") == std::string(kEnv) + "two\n");
}

TEST_CASE("the tokens in git's configuration are not kept, and outlast apply and undo") {
  const Mode mode = GENERATE(Mode::monitor, Mode::draft, Mode::no_monitor);
  CAPTURE(mode);
  const EnvScene s(mode);
  s.prepare(
      "git remote add origin https://me:hush@example.com/a.git; "
      "git config http.extraHeader 'Authorization: Bearer hush'");
  const std::string before = s.prepare("git config --local --list");
  REQUIRE(s.edit("git remote add more https://example.com/b.git; git config core.pager evil"));
  CHECK_THAT(s.patch(), has("evil") && !has(kMark));
  if (mode == Mode::draft) CHECK(s.jail({"apply", "--yes"}));
  CHECK_THAT(s.prepare("git remote -v"), has("b.git") && has("me:hush"));
  CHECK(s.jail({"undo", "--yes"}));
  CHECK(s.prepare("git config --local --list") == before);
  REQUIRE(s.jail_sh("echo two > file", {"--draft", "--name", "one"}));
  CHECK(s.jail({"snapshot", "one", "kept"}));
  CHECK_THAT(s.kept(), !has("/"));
}

TEST_CASE("an edit that drops a secret value is applied only with --force") {
  const auto [mode, script] = GENERATE(
      table<Mode, std::string>({{Mode::monitor, "sed -i s/API_KEY/NEW_KEY/ .env"},
                                {Mode::draft, "sed -i /API_KEY/d .env"},
                                {Mode::draft, "ln -sf .env.example .env"},
                                {Mode::no_monitor, "sed -i 's/^API_KEY=.*/API_KEY=/' .env"},
                                {Mode::monitor, "sed -i '/^#/d' .env"}}));
  CAPTURE(mode, script);
  const EnvScene s(mode);
  const std::string real = "API_KEY=hush-one\n# use hush9f8e7d6c5b in staging\n";
  s.write(".env", real);
  REQUIRE(s.edit(script));
  const Result refused = s.apply();
  CHECK(refused.code == 1);
  CHECK_THAT(refused.err, has("would lose") && has("--force") && !has(kMark));
  CHECK(s.read(".env") == real);
  CHECK(s.apply(".env", {"--force"}));
  CHECK(s.read(".env") != real);
}

}  // namespace jail::test::THIS_FILE
