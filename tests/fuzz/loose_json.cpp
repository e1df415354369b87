#include "host/loose_json.h"

#include <nlohmann/json.hpp>

#include "fuzz.h"

namespace jail::fuzz::THIS_FILE {
namespace {

bool ordered_json(std::string_view input) {
  const host::Json document = host::parse_loose_json(input);
  if (!document.is_object()) {
    HOLDS(!host::why_invalid_json(std::string(input)).empty());
    return false;
  }
  HOLDS(host::parse_loose_json(host::print_json_like(document, input)) == document);
  return true;
}

const Target kOrderedJson("ordered_json", ordered_json,
                          {"\xef\xbb\xbf{z: {'b': [{}], a: \"\\ud83d \xe9 \\ud83d\\ude00\",\n}}",
                           "{\"a\": [1, /* b"});

}  // namespace
}  // namespace jail::fuzz::THIS_FILE
