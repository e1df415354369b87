// Answers of another machine that are too long for the fuzzers to come upon.
#include "features/remote/home/shaped_json.h"
#include "support/catch.h"
#include "sys/error.h"

namespace jail::test::THIS_FILE {

TEST_CASE("remote: a long answer is cut to its shape, and a deep one is refused") {
  const auto shape = remote::Json::parse(R"({"list": [{"id": ""}], "count": 0})");
  // A parser that is quadratic in the list's length would take many minutes.
  std::string text = R"({"count": 7, "list": [{"id": "first"})";
  for (int count = 0; count < 400'000; ++count) text += ",{}";
  const remote::Json answer = remote::parse_shaped(text + "]}", shape);
  CHECK(answer["count"] == 7);
  CHECK(answer["list"].size() == 1024);
  CHECK(answer["list"][0]["id"] == "first");
  CHECK_THROWS_AS(remote::parse_shaped(std::string(100'000, '['), shape), sys::Error);
}

}  // namespace jail::test::THIS_FILE
