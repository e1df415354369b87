// The rows that define profile keys. A key exists because it has a row in policy/*_keys.cpp or in a
// feature's settings.cpp. The parser, the trust check, the org ceiling, the JSON Schema and
// jail-profile(5) all read these rows. The supervisor runs their functions on values that may come
// from an untrusted project.
#pragma once

#include <array>
#include <span>
#include <string_view>

#include "policy/policy.h"
#include "policy/value_type.h"

namespace jail::policy {

/// How the org policy's ceiling treats a key.
struct Bound {
  /// When an entry of the ceiling admits a value.
  enum class Match {
    equal,
    host,       ///< It covers the network host and its ports.
    path,       ///< The path lies beneath it.
    name,       ///< It matches the variable's name.
    pattern,    ///< It covers the gitignore pattern.
    published,  ///< It has the same port on the user's machine.
  };

  Match match = Match::equal;
  /// A built-in profile keeps its entries although the ceiling does not name them. Its hosts are
  /// still cut to the ceiling's.
  bool kept_if_built_in = false;
  /// No value gives more than a run without profiles has, so a user may choose any unless the
  /// ceiling has fixed one.
  bool is_choice = false;
  std::string_view wider = {};  ///< A key whose grants include this one's.
  /// For hosts: the ports that an entry without a port stands for. None means every port.
  std::array<uint16_t, 2> ports{};
  /// For hosts: one that the ceiling names under this key may also be in network.allow.
  bool opens_ports = false;
};

constexpr Bound kChecked{};
constexpr Bound kKept{.kept_if_built_in = true};
constexpr Bound kChoice{.is_choice = true};
constexpr Bound kKeptChoice{.kept_if_built_in = true, .is_choice = true};
constexpr Bound kKeptPath{.match = Bound::Match::path, .kept_if_built_in = true};
constexpr Bound kKeptName{.match = Bound::Match::name, .kept_if_built_in = true};
constexpr Bound kKeptPattern{.match = Bound::Match::pattern, .kept_if_built_in = true};

struct Key {
  std::string_view path;
  const ValueType* type;
  /// Plain sentences for the man page and for editors, with the names of keys in `backticks`. After
  /// a change to a row, regenerate both: cmake --build build --target key-docs
  std::string_view description;
  /// True if this value can only take something away, so that an untrusted project may set it.
  bool (*tightens)(const Value&);
  Bound bound;
  /// Checks one value, or one entry of a list or map, and merges it.
  void (*merge)(const Value&, Policy&);
  /// For a key such as a limit: true if the value is no looser than the one merged so far.
  bool (*lowers)(const Value&, const Policy&) = nullptr;
  /// For a list of tables: the member that holds variables, whose values are never printed.
  std::string_view secret_member = {};
};

/// An option of `jail` that sets a key.
struct Option {
  const char* name;
  const char* value;  ///< What --help calls its value. Null for a flag.
  const char* key;
  const char* help;
  std::string_view text = "true";  ///< What a flag sets the key to.
};

std::span<const Key> file_keys();
std::span<const Key> network_keys();
/// The keys that belong to no feature, including those two tables.
std::vector<Key> core_keys();
/// The core's keys, followed by those of each feature.
const std::vector<Key>& all_keys();
const Key* find_key(std::string_view dotted);
/// True for a table, such as "network", that has keys beneath it.
bool is_section(const std::string& dotted);

inline bool always(const Value& /*value*/) { return true; }
inline bool never(const Value& /*value*/) { return false; }
inline bool if_true(const Value& value) { return value.boolean(); }
inline bool if_false(const Value& value) { return !value.boolean(); }

inline std::string text(const Value& value) { return value.string(); }
inline bool flag(const Value& value) { return value.boolean(); }

template <class T, class Parse>
void add(List<T>& list, const Value& value, Parse parse) {
  list.push_back({parse(value), value.origin});
}

/// A later entry replaces an earlier one of its name.
template <class T>
void add_named(List<T>& list, T entry, const Origin& origin) {
  std::erase_if(list, [&](const auto& earlier) { return earlier.value.name == entry.name; });
  list.push_back({std::move(entry), origin});
}

template <class T, class Parse>
void put(Sourced<T>& slot, const Value& value, Parse parse) {
  slot = {parse(value), value.origin};
}

}  // namespace jail::policy
