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

inline bool member_flag(const Value& table, std::string_view name) {
  const Value* member = table.find(name);
  return member != nullptr && member->boolean();
}

}  // namespace jail::policy
