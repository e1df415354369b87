#include <nlohmann/json.hpp>

#include "policy/key_docs.h"
#include "policy/key_table.h"
#include "policy/keys.h"
#include "support/catch.h"
#include "support/scene.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

using Json = nlohmann::json;

std::string schema_file() { return sys::format("{}/docs/profile.schema.json", kSourceDir); }

/// A line for each file: "ok", or what a real validator has against it.
Strings validate(const Scene& s, const Strings& files) {
  const Result result = s.host(Strings{"/usr/bin/python3", "-c", R"(
import json, jsonschema, sys, tomllib
schema = json.load(open(sys.argv[1]))
jsonschema.Draft7Validator.check_schema(schema)
for name in sys.argv[2:]:
    errors = jsonschema.Draft7Validator(schema).iter_errors(tomllib.load(open(name, "rb")))
    print(next((f"{name}: {error.message}" for error in errors), "ok")))",
                                       schema_file()} +
                               files);
  REQUIRE(result);
  return sys::split(result.out, '\n');
}

}  // namespace

TEST_CASE("schema: the committed copy is what the key tables give") {
  const Scene s;
  const bool is_current = s.read(schema_file()) == policy::profile_schema();
  INFO("regenerate it with: cmake --build build --target key-docs");
  CHECK(is_current);
}

TEST_CASE("schema: the parser takes every word that a key offers") {
  size_t words = 0;
  for (const policy::Key& key : policy::all_keys()) {
    const policy::ValueType& type = key.type->entry != nullptr ? *key.type->entry : *key.type;
    for (const std::string_view word : type.choices) {
      const auto item = policy::option_item(std::string(key.path), "test", std::string(word));
      CAPTURE(item.str());
      policy::Policy policy;
      CHECK_NOTHROW(policy::apply(item, policy));
      ++words;
    }
  }
  CHECK(words > 0);
}

TEST_CASE("schema: it has the parser's keys, and no others") {
  const Scene s;
  const Json schema = Json::parse(s.read(schema_file()));
  std::set<std::string> described;
  for (const auto& section : schema["properties"].items()) {
    described.insert(section.key());
    const Json members = section.value().value("properties", Json::object());
    for (const auto& member : members.items()) described.insert(section.key() + "." + member.key());
  }
  for (const auto& key : policy::known_keys()) {
    CAPTURE(key);
    CHECK(described.erase(key) == 1);
  }
  const Strings left(described.begin(), described.end());
  CAPTURE(left);
  CHECK(left.empty());
}

TEST_CASE("schema: it accepts every built-in profile") {
  const Scene s;
  const Strings files =
      sys::split(s.prepare(sys::format("ls {}/profiles/*.toml", kSourceDir)), '\n');
  CHECK(validate(s, files) == Strings(files.size(), "ok"));
}

TEST_CASE("schema: for every key, it takes the types that the parser takes") {
  const Scene s;
  Strings files;
  Strings complaints;
  for (const auto& key : policy::known_keys()) {
    for (const char* value : {"true", "[]", "[true]", "[{ no_such_member = 1 }]"}) {
      const std::string text = sys::format("{} = {}", key, value);
      files.push_back(s.write(sys::format("{}.toml", text), text));
      try {
        policy::Policy policy;
        for (const auto& item : policy::items_of(policy::parse_toml(text, "")))
          policy::apply(item, policy);
        complaints.emplace_back();
      } catch (const sys::Error& error) {
        complaints.emplace_back(error.what());
      }
    }
  }
  const Strings verdicts = validate(s, files);
  REQUIRE(verdicts.size() == files.size());
  for (size_t i = 0; i < files.size(); ++i) {
    CAPTURE(files[i], verdicts[i], complaints[i]);
    CHECK((verdicts[i] == "ok") == complaints[i].empty());
  }
}

}  // namespace jail::test::THIS_FILE
