#include <fcntl.h>

#include "features/audit/entry.h"
#include "features/changes/guard/records.h"
#include "support/catch.h"
#include "support/scene.h"

namespace jail::test::THIS_FILE {

TEST_CASE("a log record whose number is not a whole one is unreadable") {
  const auto event_with = [](const std::string& seq) {
    return audit::Entry::parse(R"({"time":"","event":"held","seq":)" + seq + "}").event;
  };
  CHECK(event_with("7") == "held");
  CHECK(event_with(GENERATE("1e22", "1.5", "-1", "true")) == "unreadable");
}

TEST_CASE("a log version beyond every integer is a later one") {
  CHECK_THROWS_WITH(audit::Entry::parse(R"({"seq":1,"time":"","event":"start","version":1e22})"),
                    has("a later version of jail"));
}

TEST_CASE("a guard record with a float or deep nesting is damaged") {
  const Scene s;
  const auto read_with = [&](const std::string& members) {
    s.write("record", R"({"format":1,"session":"","command":"é","changes":[],)" + members + "}");
    return changes::guard::read_record<changes::guard::Held>(AT_FDCWD, s.path("record"));
  };
  CHECK(read_with(R"("time":7)").value().time == 7);
  CHECK_THROWS_WITH(read_with(R"("time":1e22)"), has("is damaged"));
  const std::string deep = std::string(200'000, '[') + std::string(200'000, ']');
  CHECK_THROWS_WITH(read_with(R"("time":7,"a":)" + deep), has("is damaged"));
}

}  // namespace jail::test::THIS_FILE
