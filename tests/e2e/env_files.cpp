// What the command sees of a masked file, and where a real value may return.
#include "support/catch.h"
#include "support/env_scene.h"
#include "support/org_policy.h"

namespace jail::test::THIS_FILE {
namespace {

using namespace env_scene;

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

TEST_CASE("the org's ceiling bounds the keys that can be shown") {
  const EnvScene s;
  const OrgPolicy org("[ceiling]\nmasks.show = ['DATABASE_*']\n");
  CHECK_THAT(s.seen(".env", {"--show-key", "DATABASE_URL"}), has("hush-two"));
  CHECK(s.jail({"--show-key", "API_KEY", "true"}).code == 125);
  CHECK(!s.jail({"allow", "--show-key", "API_KEY"}));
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
