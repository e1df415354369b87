#include <nlohmann/json.hpp>

#include "features/audit/missing_entries.h"
#include "features/otlp/encoding.h"
#include "fuzz.h"

namespace jail::fuzz::THIS_FILE {
namespace {

bool missing_entries(std::string_view input) {
  audit::MissingEntries missing;
  for (const auto& line : sys::split(input, '\n')) missing.add(line);
  for (const auto& line : sys::split(missing.toml(), '\n')) HOLDS(sys::printable(line) == line);
  HOLDS(nlohmann::json::accept(missing.json()));
  return !missing.empty();
}

const Target kMissingEntries(
    "missing_entries", missing_entries,
    {R"(x {"event":"would_refuse","policy":"p","key":"limits.memory","value":"\"2G\""})",
     R"({"event":"would_refuse","session":"1","key":"credential","value":"{ env = \"A\" }"})"});

bool otlp_answer(std::string_view input) { return !otlp::rejection_in(input).empty(); }

const Target kOtlpAnswer("otlp_answer", otlp_answer,
                         {R"({"partialSuccess":{"rejectedLogRecords":"1","errorMessage":"a"}})"});

}  // namespace
}  // namespace jail::fuzz::THIS_FILE
