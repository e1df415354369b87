#include "features/pushes/proxy/receive_pack.h"
#include "proxy/http/graphql.h"
#include "proxy/http/method_field.h"
#include "support/catch.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

std::string mutations_in(const std::string& json) try {
  return sys::join(proxy::graphql_mutations(json), " ");
} catch (const proxy::GraphqlError& error) {
  return std::string("error: ") + error.what();
}

/// `document` is escaped for JSON already.
std::string mutations_of(const std::string& document) {
  return mutations_in(R"({"query": ")" + document + "\"}");
}

std::string updates_in(const std::string& body) try {
  pushes::PushCommands commands;
  commands.read(body, true);
  return std::to_string(commands.updates().size());
} catch (const sys::Error& error) {
  return error.what();
}

}  // namespace

TEST_CASE("graphql: only an operation's own keyword makes it a mutation") {
  for (const char* query :
       {"{mutation}", "query mutation($a: [In!] = [{b: -1.5e+3}]) @x(y: 1) {a: b(c: $a) {d}}",
        R"({a(b: \"\\\"} mutation {c}\")} # mutation {d}\r\n)", R"(\ufeff{a(b: \"\"\"}\n\"\"\")})",
        "{...F ... on Q {a} ... @skip(if: true) {b}} fragment F on Mutation {a}"}) {
    CHECK(mutations_of(query).empty());
  }
  CHECK(mutations_of(R"({a} \u006dutation M {x: b(c: {}) @d {e}, f})") == "b f");
  CHECK(mutations_of("mutation {... on Mutation {a}}") == "...");
  CHECK(mutations_of("subscription {a}") == "subscription a");
}

TEST_CASE("graphql: what two servers could read differently is an error, as is too much") {
  for (const char* document :
       {"", "{a", "{a)}", "mutation {}", "type T {a}", "query a mutation {b}",
        R"({a} #\rmutation {b})", R"({a} #\u2028mutation {b})",
        R"({a(b: \"\"\"\\\"\"\")} mutation {c} #\"\"\")})", R"({a(b: \"\n\")})",
        R"({a}\u0000mutation {b})"}) {
    CHECK_THAT(mutations_of(document), has("error: its GraphQL"));
  }
  for (const char* json :
       {"", "[]", "{}", "1", R"([[{"query": "{a}"}]])", R"([{"query": "{a}"}, {}])",
        R"({"query": ["{a}"]})", R"({"query": {"query": "{a}"}})", R"({"query": "{a}"} {})",
        R"({"query": "mutation {a}", "query": "{a}"})", R"({"query": "{a}", "Query": "x"})",
        R"({"query": "{a}", "id": "stored"})"}) {
    CHECK_THAT(mutations_in(json), has("error: "));
  }
  const auto nested = [](size_t depth) {
    return std::string(depth, '[') + std::string(depth, ']');
  };
  CHECK(mutations_of("{a(b: " + nested(62) + ")}").empty());
  CHECK_THAT(mutations_of("{a(b: " + nested(63) + ")}"), has("nested too deeply"));
  CHECK_THAT(mutations_in(R"({"variables": )" + nested(64) + "}"), has("nested too deeply"));
  CHECK_THAT(mutations_of("{a}" + std::string(proxy::kMaxGraphqlSize, ' ')), has("over 1 MiB"));
}

TEST_CASE("a long JSON list names no method, and does not stall the search") {
  std::string list = "[";
  for (int i = 0; i < 200'000; ++i) list += R"("_method",{},)";
  CHECK(proxy::methods_named_in("application/json", list + "0]").empty());
  CHECK(proxy::methods_named_in("application/json", R"({"a": [{}], "_method": "put"})").size() ==
        1);
}

TEST_CASE("receive-pack: odd ref names and too many commands are errors") {
  const auto commands = [](const std::string& ref, size_t count) {
    std::string body;
    while (count-- > 0) body += pushes::pkt_line(sys::format("{0:040} {1:040} {2}\n", 0, 1, ref));
    return body + "0000";
  };
  CHECK(updates_in(commands("refs/heads/a", pushes::kMaxUpdates)) == "4096");
  CHECK_THAT(updates_in(commands("refs/heads/a", pushes::kMaxUpdates + 1)), has("over 4096 refs"));
  CHECK_THAT(updates_in(commands("refs/" + std::string(1000, 'a'), 1000)), has("over 1 MiB"));
  for (const char* ref : {"HEAD", "refs/heads/agent/../main", "refs/heads//a", "refs/heads/a b",
                          "refs/heads/./a", "refs/heads/a\n", "refs/heads/agent/\\a"}) {
    CHECK_THAT(updates_in(commands(ref, 1)), has("malformed ref name"));
  }
}

}  // namespace jail::test::THIS_FILE
