#include "features/audit/missing_entries.h"

#include "features/audit/event.h"
#include "host/json_access.h"
#include "policy/key_table.h"
#include "policy/keys.h"
#include "sys/error.h"
#include "sys/format.h"

namespace jail::audit {
namespace {

using SessionsByValue = std::map<std::string, std::set<std::string>>;

std::string count_of_runs(const std::set<std::string>& sessions) {
  return sys::format("{} run{}", sessions.size(), sessions.size() == 1 ? "" : "s");
}

/// Whether `text` is one TOML value, so that it cannot add a key to the policy it is pasted into.
/// Any other, such as one that has lost a secret, is printed as a comment.
bool is_one_value(const std::string& text) try {
  return policy::parse_toml("v = [" + text + "\n]", "").require("v").list().size() == 1;
} catch (const sys::Error&) {
  return false;
}

/// The one of `values` that admits the others, if they can be ordered, as limits can.
std::string loosest_of(const std::string& key, const SessionsByValue& values) {
  const auto item = [&](const std::string& text) {
    return policy::Item{key, policy::parse_toml("v = " + text, "").require("v")};
  };
  std::string loosest = values.begin()->first;
  for (const auto& [text, sessions] : values) {
    try {
      policy::Policy with_it;
      policy::apply(item(text), with_it);
      if (policy::only_tightens(item(loosest), with_it)) loosest = text;
    } catch (const sys::Error&) {
      continue;  // No run has had this value.
    }
  }
  return loosest;
}

std::string lines_for(const std::string& key, const SessionsByValue& values) {
  std::string text;
  if (key == "network.deny" || key == "network.offline") {
    for (const auto& [value, sessions] : values)
      text += sys::format("# {} would refuse {}: {}\n", key, value, count_of_runs(sessions));
    return text;
  }
  const policy::Key* row = policy::find_key(key);
  const bool is_scalar = row != nullptr && row->type->shape == policy::Shape::scalar;
  if (is_scalar || values.contains("true")) {
    const std::string chosen = is_scalar ? loosest_of(key, values) : "true";
    for (const auto& [value, sessions] : values) {
      text += sys::format("{}{} = {}  # {}\n", value == chosen && is_one_value(value) ? "" : "# ",
                          key, value, count_of_runs(sessions));
    }
    return text;
  }
  for (const auto& [value, sessions] : values)
    text += sys::format("  {}{},  # {}\n", is_one_value(value) ? "" : "# ", value,
                        count_of_runs(sessions));
  return sys::format("{} = [\n{}]\n", key, text);
}

}  // namespace

void MissingEntries::add(std::string_view line) {
  if (line.find(R"("event":"would_refuse")") == std::string_view::npos) return;
  // A line from syslog has a header in front.
  line.remove_prefix(std::min(line.find('{'), line.size()));
  const nlohmann::json record = host::parse_shallow(line);
  const auto member = [&](const char* name) {
    const auto found = record.find(name);
    return found != record.end() && found->is_string() ? sys::printable(found->get<std::string>())
                                                       : "";
  };
  const std::string key = member("key");
  const std::string value = member("value");
  if (member("event") != "would_refuse") return;
  if (key == "projects" || policy::find_key(key) != nullptr)
    files_[member("policy")][key][value].insert(member("session"));
}

std::string MissingEntries::toml() const {
  sys::Strings parts;
  for (const auto& [file, keys] : files_) {
    std::string& text = parts.emplace_back("# " + file + " lacks these under [ceiling]:\n");
    for (const auto& [key, values] : keys) text += lines_for(key, values);
  }
  return sys::join(parts, "\n");
}

std::string MissingEntries::json() const {
  sys::Strings objects;
  for (const auto& [file, keys] : files_) {
    for (const auto& [key, values] : keys) {
      for (const auto& [value, sessions] : values) {
        Fields fields;
        fields.text("policy", file).text("key", key).text("value", value);
        fields.number("runs", static_cast<int64_t>(sessions.size()));
        objects.push_back("{" + fields.json() + "}");
      }
    }
  }
  return "[" + sys::join(objects, ",\n ") + "]\n";
}

}  // namespace jail::audit
