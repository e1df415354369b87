#include "features/limits/settings.h"

#include "policy/keys.h"
#include "support/catch.h"

namespace jail::test::THIS_FILE {
namespace {

limits::Limits with(const std::string& key, const std::string& text) {
  policy::Policy policy;
  policy::apply(policy::option_item("limits." + key, "--" + key, text), policy);
  return policy.sections.get<limits::Limits>();
}

}  // namespace

TEST_CASE("limits: durations are read as people type them") {
  const auto read = [](const char* text) { return with("timeout", text).timeout.value; };
  CHECK(read("90") == 90'000);
  CHECK(read("500ms") == 500);
  CHECK(read("0.25s") == 250);
  CHECK(read("20m") == 1'200'000);
  CHECK(read("20 Minutes") == 1'200'000);
  CHECK(read("1h30m") == 5'400'000);
  CHECK(read(" 1h 30min ") == 5'400'000);
  CHECK(read("1.5h") == 5'400'000);
  CHECK(read("2d") == 172'800'000);
  CHECK(read("none") == 0);
  for (const char* bad : {"", "0", "-1", "m", "1x", "1h30", "1..5s", ".", "1e3", "inf", "nan", "5G",
                          "1 2", "1,5s", "0.1ms", "99999999999999999999999d"}) {
    CAPTURE(bad);
    CHECK_THROWS_WITH(read(bad), has("--timeout"));
  }
}

TEST_CASE("limits: sizes and counts are read as people type them") {
  const auto read = [](const char* text) { return with("memory", text).memory.value; };
  for (const char* text : {"512M", "512m", "512MB", "512 MiB", "512Mi", "0.5G", "536870912"})
    CHECK(read(text) == 512 << 20);
  CHECK(read("2T") == uint64_t{2} << 40);
  for (const char* bad : {"512", "0", "1G1M", "4X", "G", "50%", "99999999T"}) {
    CAPTURE(bad);
    CHECK_THROWS(read(bad));
  }
  CHECK(with("processes", "512").processes.value == 512);
  CHECK(with("cpus", "1.5").cpus.value == 1500);
  for (const char* bad : {"0", "1.5", "-3", "1k", "5000000"}) CHECK_THROWS(with("processes", bad));
  for (const char* bad : {"0", "0.001", "two"}) CHECK_THROWS(with("cpus", bad));
}

TEST_CASE("limits: amounts are shown as they can be typed") {
  CHECK(policy::show_duration(5'400'000) == "1h30m");
  CHECK(policy::show_duration(1500) == "1s500ms");
  CHECK(policy::show_size(1536 << 20) == "1.5G");
  CHECK(policy::show_size(1023 << 20) == "1023M");
  CHECK(policy::show_cpus(2000) == "2");
  CHECK(policy::show_cpus(250) == "0.25");
}

}  // namespace jail::test::THIS_FILE
