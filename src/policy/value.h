// A parsed TOML value with its file and line. The supervisor runs this while it loads profiles,
// which may come from an untrusted project.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "policy/origin.h"
#include "sys/text.h"

namespace jail::policy {

/// A TOML value that knows where it was written. Options become Values too, so that every layer
/// goes through the same checks. Each accessor throws if the type does not match.
struct Value {
  enum class Type { string, number, boolean, date, list, table };

  Type type = Type::table;
  std::string text;          ///< A scalar, as JSON would spell it but without quotes.
  std::vector<Value> items;  ///< The members of a list or table, in the file's order.
  std::string key;           ///< Its name in the enclosing table.
  Origin origin;
  Origin key_origin;

  const std::string& string() const;
  bool boolean() const;
  /// A number's digits, or a string: for ports, sizes and the like.
  const std::string& scalar() const;
  const std::vector<Value>& list() const;
  const std::vector<Value>& table() const;
  sys::Strings strings() const;

  /// A member of this table, or null.
  const Value* find(std::string_view name) const;
  const Value& require(std::string_view name) const;
  /// Throws if this table has a member that `known` lacks.
  void expect_keys(const sys::Strings& known) const;
};

/// Throws "unknown key", with the nearest of `known`.
[[noreturn]] void reject_key(const Origin& where, const std::string& key,
                             const sys::Strings& known);

/// The most parts that a dotted key or a table header may have.
constexpr size_t kMaxKeyParts = 16;

/// The deepest nesting of TOML and JSON documents, which are copied and printed recursively. It is
/// below toml++'s limit for inline values, so that whatever is read can be printed and read again.
constexpr int kMaxNestingDepth = 200;

/// Parses a TOML document. Throws sys::Error with line and column.
Value parse_toml(std::string_view text, const std::string& source);

}  // namespace jail::policy
