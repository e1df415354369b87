#include "features/audit/stored_line.h"

#include "host/json_access.h"
#include "plan/redactor.h"

namespace jail::audit {
namespace {

using Stored = nlohmann::ordered_json;

void redact_members(Stored& node) {
  const plan::Redactor& redactor = plan::Redactor::standard();
  for (const auto& member : node.items()) {
    Stored& value = member.value();
    if (member.key() == "argv" && value.is_array() &&
        std::all_of(value.begin(), value.end(), std::mem_fn(&Stored::is_string))) {
      value = redactor.command(value.get<sys::Strings>());
    } else if (value.is_structured()) {
      redact_members(value);
    } else if (value.is_string()) {
      const auto& text = value.get_ref<const std::string&>();
      // The rows of a policy quote the command lines of services and host commands.
      value = member.key() == "subject" ? redactor.text(text) : redactor.sentence(text);
    }
  }
}

}  // namespace

std::string without_secrets(const std::string& line) {
  const auto stored = host::parse_shallow<Stored>(line);
  if (!stored.is_object()) {
    std::string text = line;
    // A torn record is not JSON. Without its quotes and commas, its arguments read as a command
    // line.
    std::ranges::replace_if(
        text, [](char c) { return c == '"' || c == ','; }, ' ');
    const std::string cleaned = plan::Redactor::standard().text(text);
    return cleaned == text ? line : cleaned;
  }
  Stored cleaned = stored;
  redact_members(cleaned);
  if (cleaned == stored) return line;
  cleaned["redacted"] = true;
  return cleaned.dump(-1, ' ', true, Stored::error_handler_t::replace);
}

}  // namespace jail::audit
