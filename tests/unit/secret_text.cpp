#include "policy/secret_text.h"

#include "support/catch.h"

namespace jail::test::THIS_FILE {
namespace {

policy::SecretMatcher matcher() {
  return policy::SecretMatcher(
      {.private_keys = {{"-----BEGIN KEY-----", {}}},
       .tokens = {{"tok_", {}}},
       .names = {{"*password", {}}, {"*api_key", {}}, {"authorization", {}}},
       .random_names = {{"*_KEY", {}}},
       .not_names = {{"*public*", {}}},
       .not_values = {{"changeme", {}}}});
}

}  // namespace

TEST_CASE("a secret is redacted, and the text around it stays") {
  const auto [text, redacted] = GENERATE(table<std::string, std::string>({
      {"a tok_Ab3dEf6hIj9lMn2pQr5t. b", "a #. b"},
      {"postgres://me:p@ss@db:5432/app", "postgres://me:#@db:5432/app"},
      {"DB_PASSWORD=hunter2 next", "DB_PASSWORD=# next"},
      {R"({"apiKey": "hun\"ter2", "b": 1})", R"({"apiKey": "#", "b": 1})"},
      {R"("{\"apiKey\": \"hunter2\"}")", R"("{\"apiKey\": \"#\"}")"},
      {"tool --api-key hunter2 --next", "tool --api-key # --next"},
      {"https://host/?apiKey=hunter2&page=2", "https://host/?apiKey=#&page=2"},
      {"Authorization: Bearer hunter2\r\n", "Authorization: Bearer #\r\n"},
      {"<password>hunter2</password>", "<password>#</password>"},
      {"MAIL_KEY=Ab3dEf6hIj9lMn2pQr5t", "MAIL_KEY=#"},
      {"password: -----BEGIN KEY-----\nabc\n-----END KEY-----\nb", "password: #\nb"},
      {"password=" + std::string(1000, 'a') + " b", "password=# b"},
  }));
  CHECK(matcher().redact(text, "#") == redacted);
}

TEST_CASE("what only looks like a secret is none") {
  const std::string text = GENERATE(
      "", "password=", "password: \"", "password=$PASSWORD", "password: ${A:-b}",
      "password=changeme", "password = read(\"a\")", "password: /run/secrets/db",
      "\"password\": \"Your password\"", "password == other", "--password --next",
      "--password <text>", "SORT_KEY=name", "PUBLIC_KEY=Ab3dEf6hIj9lMn2pQr5t",
      "tok_some_long_function_name", "stok_Ab3dEf6hIj9lMn2pQr5t", "tok_chunk-Ab3dEf6hIj9lMn2p.js",
      "https://host:8080/a@b", "ssh://git@host", "\"-----BEGIN KEY-----\"");
  CAPTURE(text);
  CHECK_FALSE(matcher().find(text));
}

}  // namespace jail::test::THIS_FILE
