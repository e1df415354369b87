#include "features/home/seed_filter.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <span>

#include "policy/pattern.h"
#include "sys/codec.h"
#include "sys/path.h"

namespace jail::home {
namespace {

using agent_settings::SettingsFilter;
using Key = std::span<const std::string>;

/// Splits a dotted key into its names. Each is a shell pattern, and $PROJECT is the project's path.
sys::Strings parse_key(const std::string& dotted, const std::string& project) {
  sys::Strings names = sys::split(dotted, '.');
  for (auto& name : names)
    name = sys::replace_all(name, "$PROJECT", policy::literal_pattern(project));
  return names;
}

/// $PARENT stands for each folder above the project, and NAME=TEXT for a key with that value.
bool is_selected(const std::string& pattern, const std::string& name, const host::Json& value,
                 const std::string& project) {
  if (pattern == "$PARENT") return name != project && sys::is_within(project, name);
  const size_t equals = pattern.starts_with('/') ? std::string::npos : pattern.find('=');
  return policy::matches_name(pattern.substr(0, equals), name) &&
         (equals == std::string::npos || value == pattern.substr(equals + 1));
}

void copy_key(const host::Json& from, Key key, const std::string& project, host::Json& to) {
  if (key.empty() || !from.is_object()) return;
  for (const auto& [name, value] : from.items()) {
    if (!is_selected(key[0], name, value, project)) continue;
    if (key.size() == 1) {
      to[name] = value;
      continue;
    }
    host::Json inner = to.value(name, host::Json::object());
    copy_key(value, key.subspan(1), project, inner);
    if (!inner.empty()) to[name] = std::move(inner);
  }
}

void replace_secrets(host::Json& node, const SettingsFilter& filter) {
  if (node.is_string()) node = filter.with_placeholders(node.get<std::string>());
  if (!node.is_structured()) return;
  for (host::Json& member : node) replace_secrets(member, filter);
}

/// True for a placeholder or a reference to a variable, as neither holds a secret.
bool is_harmless(const host::Json& value, const SettingsFilter& filter) {
  if (!value.is_string()) return false;
  const auto& text = value.get_ref<const std::string&>();
  return !host::variable_in(text).empty() || filter.is_placeholder(text);
}

/// Removes the values at `key`, except harmless ones. Only "*" matches the elements of a list.
void drop_key(host::Json& from, Key key, const SettingsFilter& filter) {
  if (key.empty() || !from.is_structured()) return;
  for (auto member = from.begin(); member != from.end();) {
    const bool matches =
        from.is_array() ? key[0] == "*" : policy::matches_name(key[0], member.key());
    if (matches) drop_key(*member, key.subspan(1), filter);
    const bool goes = matches && key.size() == 1 && !is_harmless(*member, filter);
    member = goes ? from.erase(member) : std::next(member);
  }
}

}  // namespace

host::Json select_settings(const host::Json& host, const policy::JsonSeed& seed,
                           const std::string& project, const SettingsFilter& filter) {
  host::Json chosen = host::Json::object();
  for (const auto& key : seed.keep.value_or(sys::Strings{"*"})) {
    copy_key(host, parse_key(key, project), project, chosen);
  }
  replace_secrets(chosen, filter);
  for (const auto& key : seed.drop) {
    if (key.starts_with('!')) {
      copy_key(host, parse_key(key.substr(1), project), project, chosen);
      replace_secrets(chosen, filter);
    } else {
      drop_key(chosen, parse_key(key, project), filter);
    }
  }
  return chosen;
}

}  // namespace jail::home
