// Describes the type of a profile key's value, as constant data. The supervisor reads from it
// whether a key is a list, which members a table has and which words a choice takes. The JSON
// Schema and jail-profile(5) are generated from it. It takes no input.
#pragma once

#include <span>
#include <string_view>

namespace jail::policy {

/// How layers merge: a later scalar replaces an earlier one, and entries of lists and maps add up.
enum class Shape { scalar, list, map };

struct ValueType;

/// One key of a table such as [[credential]].
struct Member {
  std::string_view name;
  const ValueType* type;
  bool required = false;
  std::string_view description;  ///< Written like Key::description.
};

/// A type sets one of `schema`, `choices`, `members` and `entry`.
struct ValueType {
  Shape shape = Shape::scalar;
  /// How the man page writes a value, in scdoc. If it is empty, it is derived from the rest.
  std::string_view syntax = {};
  std::string_view schema = {};                    ///< The JSON Schema of a simple value.
  std::span<const std::string_view> choices = {};  ///< The only strings that are accepted.
  std::span<const Member> members = {};            ///< The only keys that a table may have.
  const ValueType* entry = nullptr;                ///< The type of each entry of a list or a map.
  bool non_empty = false;                          ///< The list needs at least one entry.
  bool or_single = false;                          ///< One entry may be written without the list.
};

/// The types that several keys share.
namespace types {

template <const ValueType& type>
inline constexpr ValueType kListOf{.shape = Shape::list, .entry = &type};
template <const ValueType& type>
inline constexpr ValueType kNonEmptyListOf{.shape = Shape::list, .entry = &type, .non_empty = true};

constexpr ValueType string_called(std::string_view syntax) {
  return {.syntax = syntax, .schema = R"({"type": "string"})"};
}

constexpr ValueType amount_called(std::string_view syntax) {
  return {.syntax = syntax, .schema = R"({"type": ["string", "number"]})"};
}

inline constexpr ValueType kBoolean{.syntax = "true | false", .schema = R"({"type": "boolean"})"};
inline constexpr ValueType kText = string_called("_text_");
inline constexpr ValueType kName = string_called("_name_");
inline constexpr ValueType kPath = string_called("_path_");
inline constexpr ValueType kPattern = string_called("_pattern_");
inline constexpr ValueType kHost = string_called("_host_");
inline constexpr ValueType kSize = amount_called("_size_");
inline constexpr ValueType kDuration = amount_called("_duration_");
inline constexpr ValueType kNumber = amount_called("_number_");
inline constexpr ValueType kAnyTable{.syntax = "_table_", .schema = R"({"type": "object"})"};
inline constexpr ValueType kHomePath{.syntax = "_home-path_",
                                     .schema = R"({"type": "string", "pattern": "^~/"})"};
inline constexpr ValueType kPort{
    .syntax = "_port_",
    .schema = R"({"type": ["integer", "string"], "minimum": 1, "maximum": 65535})"};
inline constexpr ValueType kScalar{.syntax = "_value_",
                                   .schema = R"({"type": ["string", "number", "boolean"]})"};
inline constexpr ValueType kVariables{
    .shape = Shape::map, .syntax = "{ _name_ = _value_, ... }", .entry = &kScalar};

/// The type of a policy::Setting. It is defined beside its parser, in entries.cpp.
extern const ValueType kSetting;

}  // namespace types
}  // namespace jail::policy
