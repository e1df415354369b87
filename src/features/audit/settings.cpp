#include "features/audit/settings.h"

#include <charconv>

#include "sys/format.h"

namespace jail::audit {
namespace {

namespace types = policy::types;
using In = const policy::Value&;

constexpr policy::ValueType kCountType{
    .syntax = "_number_", .schema = R"({"type": "integer", "minimum": 1, "maximum": 1000000})"};
constexpr policy::ValueType kSyslogType{.syntax = "true | false | _path_",
                                        .schema = R"({"type": ["boolean", "string"]})"};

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

// The last three keys affect more than the project's own runs, so an untrusted project may not set
// them.
constexpr policy::Key kKeys[] = {
    {
        .path = "audit.enabled",
        .type = &types::kBoolean,
        .description = "Write the audit log. The default is true.",
        .tightens = policy::if_true,
        .bound = policy::kChecked,
        .merge = [](In v,
                    policy::Policy& p) { put(p.sections.edit<Audit>().enabled, v, policy::flag); },
    },
    {
        .path = "audit.required",
        .type = &types::kBoolean,
        .description = "If the log cannot be written, refuse to start the run, or end it, with "
                       "status 125. This wins over `audit.enabled`.",
        .tightens = policy::if_true,
        .bound = policy::kChecked,
        .merge = [](In v,
                    policy::Policy& p) { put(p.sections.edit<Audit>().required, v, policy::flag); },
    },
    {
        .path = "audit.programs",
        .type = &types::kBoolean,
        .description =
            "Record each program that starts. The default is true. See also `filesystem.monitor`.",
        .tightens = policy::if_true,
        .bound = policy::kChecked,
        .merge = [](In v,
                    policy::Policy& p) { put(p.sections.edit<Audit>().programs, v, policy::flag); },
    },
    {
        .path = "audit.files",
        .type = &types::kBoolean,
        .description = "Record changes in the project as they happen.",
        .tightens = policy::if_true,
        .bound = policy::kChecked,
        .merge = [](In v,
                    policy::Policy& p) { put(p.sections.edit<Audit>().files, v, policy::flag); },
    },
    {
        .path = "audit.syslog",
        .type = &kSyslogType,
        .description =
            "Also send each record to syslog: to /dev/log if true, or to the socket at this path.",
        .tightens = policy::never,
        .bound = policy::kChecked,
        .merge = [](In v,
                    policy::Policy& p) { put(p.sections.edit<Audit>().syslog, v, syslog_socket); },
    },
    {
        .path = "audit.keep_days",
        .type = &kCountType,
        .description = "Remove logs after this many days. The default is 30.",
        .tightens = policy::never,
        .bound = policy::kChecked,
        .merge = [](In v, policy::Policy& p) { put(p.sections.edit<Audit>().keep_days, v, count); },
    },
    {
        .path = "audit.max_megabytes",
        .type = &kCountType,
        .description = "The space that each kind of event may take in one log. Further events are "
                       "only counted. The default is 32.",
        .tightens = policy::never,
        .bound = policy::kChecked,
        .merge = [](In v,
                    policy::Policy& p) { put(p.sections.edit<Audit>().max_megabytes, v, count); },
    },
};

}  // namespace

std::span<const policy::Key> keys() { return kKeys; }

}  // namespace jail::audit
