#include <nlohmann/json.hpp>

#include "host/document.h"
#include "support/catch.h"

namespace jail::test::THIS_FILE {

TEST_CASE("TOML values that JSON lacks come through a rewrite of the settings") {
  const std::string value =
      GENERATE("inf", "-inf", "nan", "0079-05-27", "07:32:00", "07:32:00.500000000",
               "1979-05-27T07:32:00", "1979-05-27T07:32:00-00:30", "1979-05-27T07:32:00+05:45");
  const std::string text = "a = " + value + "\nb = [" + value + "]\n";
  const auto document = host::parse_document("a.toml", text);
  CHECK(host::print_document("a.toml", document) == text);
  CHECK(host::Json::parse(host::print_document("a.json", document))["b"][0] == value);
}

}  // namespace jail::test::THIS_FILE
