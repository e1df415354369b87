#include "features/audit/settings.h"

#include <charconv>

#include "sys/format.h"

namespace jail::audit {
namespace {

using In = const policy::Value&;

uint64_t count(In value) {
  constexpr uint64_t kMax = 1'000'000;
  const std::string_view digits = value.scalar();
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
  if (error != std::errc() || end != digits.end() || number == 0 || number > kMax) {
    value.origin.fail(sys::format("\"{}\" is not a whole number from 1 to {}", digits, kMax),
                      "write one without a unit, such as 30");
  }
  return number;
}

std::string syslog_socket(In value) {
  constexpr size_t kMaxSocketPathSize = 107;
  if (value.type == policy::Value::Type::boolean) return value.boolean() ? "/dev/log" : "";
  if (!value.string().starts_with('/') || value.text.size() > kMaxSocketPathSize) {
    value.origin.fail(sys::format("\"{}\" is not the path of a socket", value.text),
                      "write true for /dev/log, or a short absolute path");
  }
  return value.text;
}

// The last three reach beyond the project's own runs, so no value of theirs counts as tighter.
// clang-format off
constexpr policy::Key kKeys[] = {
    {"audit.enabled", policy::Shape::scalar, policy::if_true, policy::kChecked,
     [](In v, policy::Policy& p) { put(p.sections.edit<Audit>().enabled, v, policy::flag); }},
    {"audit.required", policy::Shape::scalar, policy::if_true, policy::kChecked,
     [](In v, policy::Policy& p) { put(p.sections.edit<Audit>().required, v, policy::flag); }},
    {"audit.programs", policy::Shape::scalar, policy::if_true, policy::kChecked,
     [](In v, policy::Policy& p) { put(p.sections.edit<Audit>().programs, v, policy::flag); }},
    {"audit.files", policy::Shape::scalar, policy::if_true, policy::kChecked,
     [](In v, policy::Policy& p) { put(p.sections.edit<Audit>().files, v, policy::flag); }},
    {"audit.syslog", policy::Shape::scalar, policy::never, policy::kChecked,
     [](In v, policy::Policy& p) { put(p.sections.edit<Audit>().syslog, v, syslog_socket); }},
    {"audit.keep_days", policy::Shape::scalar, policy::never, policy::kChecked,
     [](In v, policy::Policy& p) { put(p.sections.edit<Audit>().keep_days, v, count); }},
    {"audit.max_megabytes", policy::Shape::scalar, policy::never, policy::kChecked,
     [](In v, policy::Policy& p) { put(p.sections.edit<Audit>().max_megabytes, v, count); }},
};
// clang-format on

}  // namespace

std::span<const policy::Key> keys() { return kKeys; }

}  // namespace jail::audit
