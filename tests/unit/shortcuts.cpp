// What a start skips or keeps to save time must not change an answer.
#include <climits>
#include <cstdlib>
#include <nlohmann/json.hpp>
#include <thread>

#include "host/document_cache.h"
#include "support/catch.h"
#include "support/scene.h"
#include "sys/codec.h"
#include "sys/resolve.h"

namespace jail::test::THIS_FILE {

TEST_CASE("a settings file that has been parsed is read anew after each change") {
  const Scene s;
  const auto value = [&] {
    return host::shared_document("a.json", s.path("a.json"))->at("key").get<int>();
  };
  s.write("a.json", R"({"key": 0})");
  std::this_thread::sleep_for(std::chrono::milliseconds(100));  // Now it is old enough to be kept.
  CHECK(value() == 0);
  for (int digit = 1; digit < 10; ++digit) {
    s.write("a.json", R"({"key": )" + std::to_string(digit) + "}");
    CHECK(value() == digit);
  }
}

TEST_CASE("a deep path resolves as realpath has it, with every link on the way") {
  const Scene s;
  s.write("a/b/c/d/file", "");
  s.prepare(R"(ln -s "$PWD/a/b/c/d/file" a/b/c/d/last; ln -s last a/b/c/d/twice
               ln -s "$PWD/a/b" middle; ln -s "$PWD/middle/c/d/../d/twice" up)");
  const std::pair<const char*, size_t> paths[] = {
      {"a/b/c/d/last", 1}, {"a/b/c/d/twice", 2}, {"middle/c/d/file", 1}, {"up", 4}};
  for (const auto& [path, links] : paths) {
    CAPTURE(path);
    const sys::Resolved found = sys::resolve(s.path(path));
    std::array<char, PATH_MAX> real{};
    REQUIRE(::realpath(s.path(path).c_str(), real.data()) != nullptr);
    CHECK(found.real == real.data());
    CHECK(found.kind == sys::Resolved::Kind::file);
    CHECK(found.links.size() == links);
  }
  CHECK(sys::resolve(s.path("middle/c/d/file/x/y/z")).error == ENOTDIR);
  CHECK(sys::resolve(s.path("middle/c/d/none")).real == s.path("a/b/c/d/none"));
}

TEST_CASE("base64 of any length is decoded, with or without padding and blanks") {
  std::string bytes;
  for (int byte = 255; byte >= 0; --byte) {
    const std::string text = sys::to_base64(bytes);
    CHECK(sys::from_base64(text.substr(0, text.find('='))) == bytes);
    CHECK(sys::from_base64(" \t" + text + "\r\n") == bytes);
    bytes += static_cast<char>(byte);
  }
  CHECK_FALSE(sys::from_base64("QU=JD"));
  CHECK_FALSE(sys::from_base64("QU\xffJD"));
}

}  // namespace jail::test::THIS_FILE
