#include "features/home/pins.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>
#include <utility>

#include "policy/pattern.h"
#include "sys/path.h"

namespace jail::home {
namespace {

using host::Json;

/// Adds to `inside` all that `wanted` has. A list gets the wanted entries first, in their order.
void include(const Json& wanted, Json& inside) {
  if (wanted.is_object() && inside.is_object()) {
    for (const auto& [name, member] : wanted.items()) include(member, inside[name]);
  } else if (wanted.is_array() && inside.is_array()) {
    const std::set<Json> there(inside.begin(), inside.end());
    if (std::ranges::all_of(wanted, [&](const Json& one) { return there.contains(one); })) return;
    const std::set<Json> users(wanted.begin(), wanted.end());
    Json joined = wanted;
    for (const Json& entry : inside) {
      if (!users.contains(entry)) joined.push_back(entry);
    }
    inside = std::move(joined);
  } else {
    inside = wanted;
  }
}

/// Both are tables, and `above` is the dotted key that leads to them.
void restore(const Json& wanted, Json& inside, std::span<const std::string> key, bool keeps_more,
             const std::string& above, sys::Strings& changed) {
  static const Json none = Json::object();
  std::set<std::string> names;
  for (const Json* table : {&wanted, &std::as_const(inside)}) {
    for (const auto& member : table->items()) {
      if (policy::matches_name(key[0], member.key())) names.insert(member.key());
    }
  }
  for (const auto& name : names) {
    const bool is_wanted = wanted.contains(name);
    const Json& value = is_wanted ? wanted[name] : none;
    if (key.size() > 1 && value.is_object() && inside.contains(name) && inside[name].is_object()) {
      restore(value, inside[name], key.subspan(1), keeps_more, above + name + ".", changed);
    } else if (is_wanted) {
      Json restored = keeps_more ? inside[name] : Json();
      include(value, restored);
      if (restored != inside[name]) changed.push_back(above + name);
      inside[name] = std::move(restored);
    } else if (key.size() == 1 && !keeps_more) {
      inside.erase(name);
      changed.push_back(above + name);
    }
  }
}

sys::Strings restore_each(const Pin& pin, const Json& wanted, Json& inside) {
  sys::Strings changed;
  for (const auto& written : pin.keys) {
    const bool keeps_more = written.starts_with('+');
    const sys::Strings key = sys::split(written.substr(keeps_more ? 1 : 0), '.');
    if (!key.empty()) restore(wanted, inside, key, keeps_more, "", changed);
  }
  return changed;
}

/// `wanted`, with those of `inside`'s values that Pin::only admits.
Json with_admitted(const Pin& pin, Json wanted, const Json& inside) {
  const auto is_text = [](const Json& value) { return value.is_string(); };
  for (const auto& written : pin.only) {
    const bool is_list = written.ends_with("[]");
    const Json::json_pointer key(
        "/" + sys::join(sys::split(written.substr(0, written.find('[')), '.'), "/"));
    if (!inside.contains(key) || !(wanted.value(key.parent_pointer(), Json::object())).is_object())
      continue;
    const Json& value = inside[key];
    if (is_list ? value.is_array() && std::ranges::all_of(value, is_text) : is_text(value))
      wanted[key] = value;
  }
  return wanted;
}

}  // namespace

sys::Strings restore_keys(const Pin& pin, const Json& wanted, Json& inside) {
  sys::Strings changed = restore_each(pin, wanted, inside);
  Json empty = Json::object();
  if (pin.only.empty() || restore_each(pin, wanted, empty).empty()) return changed;
  Json safe = with_admitted(pin, wanted, inside);
  for (const auto& [name, value] : inside.items()) {
    if (value != safe.value(name, Json())) changed.push_back(name);
  }
  inside = std::move(safe);
  return changed;
}

bool may_stay(const Pin& pin, const std::string& path, const std::string& wanted,
              const std::string& inside) {
  return inside == wanted ||
         (sys::contains(pin.appended, sys::name_of(path)) && inside.starts_with(wanted));
}

}  // namespace jail::home
