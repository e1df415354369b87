#include "features/otlp/encoding.h"

#include <sys/utsname.h>

#include "features/audit/entry.h"
#include "host/json_access.h"

namespace jail::otlp {
namespace {

using Json = nlohmann::json;

/// Null for what has no use as an attribute. A 64-bit integer is written as a string.
Json any_value(const Json& value) {
  if (value.is_string()) return {{"stringValue", value}};
  if (value.is_boolean()) return {{"boolValue", value}};
  if (value.is_number_integer()) return {{"intValue", value.dump()}};
  if (!value.is_array()) return {};
  Json values = Json::array();
  for (const Json& item : value) values.push_back(any_value(item));
  return {{"arrayValue", {{"values", values}}}};
}

Json attributes_of(const Json& members, const std::string& prefix) {
  Json list = Json::array();
  if (!members.is_object()) return list;
  for (const auto& member : members.items()) {
    const Json value = any_value(member.value());
    if (!value.is_null()) list.push_back({{"key", prefix + member.key()}, {"value", value}});
  }
  return list;
}

Json log_record(const std::string& line) {
  constexpr int kInfo = 9;
  constexpr int kWarn = 13;
  const audit::Entry entry = audit::Entry::parse(line);
  return {{"timeUnixNano", std::to_string(entry.time * 1000)},
          {"severityNumber", entry.notable ? kWarn : kInfo},
          {"severityText", entry.notable ? "WARN" : "INFO"},
          {"body", any_value(line)},
          {"attributes", attributes_of(host::parse_shallow(line), "jail.")}};
}

}  // namespace

std::string encode_logs(const Order& order, const sys::Strings& lines) {
  utsname machine{};
  ::uname(&machine);
  const Json resource = {{"service.name", "jail"},
                         {"service.instance.id", order.session},
                         {"host.name", std::string(machine.nodename)},
                         {"user.name", order.user}};
  Json request;
  Json& logs = request["resourceLogs"][0];
  logs["resource"]["attributes"] = attributes_of(resource, "");
  Json& scope = logs["scopeLogs"][0];
  scope["scope"]["name"] = "jail.audit";
  for (const auto& line : lines) scope["logRecords"].push_back(log_record(line));
  return request.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string rejection_in(std::string_view response) {
  const Json answer = host::parse_shallow(response);
  const auto partial = answer.find("partialSuccess");
  if (partial == answer.end() || !partial->is_object()) return "";
  const Json count = partial->value("rejectedLogRecords", Json(0));
  if (count == 0 || count == "0" || count.is_null()) return "";
  const Json message = partial->value("errorMessage", Json());
  return "it rejected records" +
         (message.is_string() ? ": " + message.get<std::string>().substr(0, 200) : "");
}

}  // namespace jail::otlp
