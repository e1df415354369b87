// Reads the optional members of a table in a profile. A missing one is empty or false, and one of
// the wrong type throws sys::Error. The supervisor runs this while it loads profiles, which may
// come from an untrusted project.
#pragma once

#include "policy/value.h"

namespace jail::policy {

inline std::string member_text(const Value& table, std::string_view name) {
  const Value* member = table.find(name);
  return member == nullptr ? "" : member->string();
}

inline sys::Strings member_list(const Value& table, std::string_view name) {
  const Value* member = table.find(name);
  return member == nullptr ? sys::Strings() : member->strings();
}

/// Parses each entry of a list. An empty list is refused: a reader would take it for "none", but it
/// would mean "all", as a missing one does.
template <class Parse>
auto member_entries(const Value& table, std::string_view name, Parse parse) {
  std::vector<decltype(parse(table))> entries;
  const Value* list = table.find(name);
  if (list == nullptr) return entries;
  if (list->list().empty())
    list->origin.fail(std::string(name) + " is empty", "list at least one, or remove the key");
  for (const Value& entry : list->list()) entries.push_back(parse(entry));
  return entries;
}

inline bool member_flag(const Value& table, std::string_view name) {
  const Value* member = table.find(name);
  return member != nullptr && member->boolean();
}

}  // namespace jail::policy
