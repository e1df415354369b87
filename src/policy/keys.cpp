#include "policy/keys.h"

#include <algorithm>
#include <unordered_map>

#include "feature_table.h"
#include "policy/entries.h"
#include "policy/key_table.h"
#include "policy/toml_text.h"
#include "sys/error.h"
#include "sys/format.h"

namespace jail::policy {

const std::vector<Key>& all_keys() {
  static const std::vector<Key> keys = [] {
    std::vector<Key> rows = core_keys();
    for (const Feature* feature : features()) {
      if (feature->keys != nullptr) std::ranges::copy(feature->keys(), std::back_inserter(rows));
    }
    return rows;
  }();
  return keys;
}

const Key* find_key(std::string_view dotted) {
  static const auto by_path = [] {
    std::unordered_map<std::string_view, const Key*> rows(all_keys().size());
    for (const Key& key : all_keys()) rows.emplace(key.path, &key);
    return rows;
  }();
  const auto found = by_path.find(dotted);
  return found == by_path.end() ? nullptr : found->second;
}

bool is_section(const std::string& dotted) {
  const std::string prefix = dotted + ".";
  return std::any_of(all_keys().begin(), all_keys().end(),
                     [&](const Key& row) { return row.path.starts_with(prefix); });
}

sys::Strings known_keys() {
  sys::Strings known;
  for (const Key& key : all_keys()) {
    const std::string section(key.path.substr(0, key.path.find('.')));
    if (!sys::contains(known, section)) known.push_back(section);
    if (section != key.path) known.emplace_back(key.path);
  }
  return known;
}

namespace {

void collect(const Value& table, const std::string& prefix, std::vector<Item>& items) {
  for (const auto& member : table.table()) {
    const std::string dotted = prefix + member.key;
    const Key* key = find_key(dotted);
    if (key == nullptr) {
      if (!is_section(dotted)) reject_key(member.key_origin, dotted, known_keys());
      collect(member, dotted + ".", items);
    } else if (key->type->shape == Shape::scalar ||
               (key->type->or_single && member.type == Value::Type::string)) {
      items.push_back({dotted, member});
    } else {
      for (const auto& entry : key->type->shape == Shape::list ? member.list() : member.table()) {
        items.push_back({dotted, entry});
      }
    }
  }
}

}  // namespace

std::string Item::str() const {
  const bool named = find_key(key)->type->shape == Shape::map;
  return sys::format("{} = {}", named ? key + "." + value.key : key, to_toml(value));
}

std::string Item::without_values() const {
  if (key == "env.set") return key + "." + value.key;
  Item bare = *this;
  for (Value& member : bare.value.items) {
    if (member.key.empty() || member.key != find_key(key)->secret_member) continue;
    for (Value& variable : member.items) variable.text = "...";
  }
  return bare.str();
}

std::vector<Item> items_of(const Value& profile) {
  // A profile of a later schema should be told so, not that its keys are unknown.
  if (const Value* schema = profile.find("schema")) check_schema(*schema);
  std::vector<Item> items;
  collect(profile, "", items);
  return items;
}

Item option_item(std::string key, std::string option, std::string text, Value::Type type) {
  return {std::move(key), {.type = type, .text = std::move(text), .origin = {std::move(option)}}};
}

bool only_tightens(const Item& item, const Policy& policy) {
  const Key* key = find_key(item.key);
  return key->tightens(item.value) || (key->lowers != nullptr && key->lowers(item.value, policy));
}

bool adds_up(const Item& item) { return find_key(item.key)->type->shape == Shape::list; }

void apply(const Item& item, Policy& policy) { find_key(item.key)->merge(item.value, policy); }

}  // namespace jail::policy
