// The records of agents' conversations, on their way into a jail and out of it.
#include <nlohmann/json.hpp>

#include "features/conversations/masker.h"
#include "features/conversations/records.h"
#include "fuzz/fuzz.h"
#include "policy/layers.h"

namespace jail::fuzz::THIS_FILE {
namespace {

using namespace conversations;

bool masked_record(std::string_view input) {
  static const policy::Policy policy = policy::merge({}, policy::Catalog({}, ""));
  std::string masked(input);
  Masker(policy).mask_records(masked);
  HOLDS(masked.size() == input.size());
  // Other lines are masked as plain text.
  if (input.starts_with('{') && !has(input, "\n") && !has(input, "\\u") &&
      nlohmann::json::accept(input))
    HOLDS(nlohmann::json::accept(masked));
  return masked != input;
}

bool passed_records(std::string_view input) {
  static const LogKind kind{.keeps_offsets = true,
                            .records = {{policy::parse_toml("type = ['user', 'a*']", "when"),
                                         {"type", "data.text"},
                                         policy::parse_toml("data.cwd = '$DIRECTORY'", "set")}}};
  const PassedRecords passed = filter_records(kind, input, "id", "/project");
  HOLDS(passed.lines.size() >= input.size());
  for (const std::string& line : sys::split(passed.lines, '\n')) {
    if (sys::trim(line).empty()) continue;
    nlohmann::json record = nlohmann::json::parse(line);
    HOLDS(record.size() == 2 && record["data"].size() <= 2 && record["data"]["cwd"] == "/project");
  }
  return passed.count > 0;
}

const Target kMaskedRecord("masked_record", masked_record,
                           {R"({"password":"hunter2x","a":["x\nAPI_KEY=\"k3Jq9ZpL0x\"\\"]})"});
const Target kPassedRecords("passed_records", passed_records,
                            {R"({"type":"user","mode":"all","data":{"text":["a"],"cwd":"/"}})"
                             "\n{\"type\":\"mode\"}\n"});

}  // namespace
}  // namespace jail::fuzz::THIS_FILE
