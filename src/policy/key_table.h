#pragma once

#include <span>
#include <string_view>

#include "policy/policy.h"

/// The tables of profile keys. A key exists because it has a row in one of them.
namespace jail::policy {

enum class Shape { scalar, list, map };

struct Key {
  std::string_view path;
  Shape shape;
  /// True if this value can only take something away, so that an untrusted project may set it.
  bool (*tightens)(const Value&);
  /// Checks one value, or one entry of a list or map, and merges it.
  void (*merge)(const Value&, Policy&);
  /// For a key whose value tightens only if it is below the one so far: true if it is.
  bool (*lowers)(const Value&, const Policy&) = nullptr;
};

std::span<const Key> core_keys();
/// The rows of all those tables.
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

template <class T, class Parse>
void put(Sourced<T>& slot, const Value& value, Parse parse) {
  slot = {parse(value), value.origin};
}

}  // namespace jail::policy

namespace jail::toolchains {
std::span<const policy::Key> toolchain_keys();
}

namespace jail::credentials {
std::span<const policy::Key> broker_keys();
}

namespace jail::ssh {
std::span<const policy::Key> ssh_keys();
}

namespace jail::limits {
std::span<const policy::Key> limits_keys();
}

namespace jail::login {
std::span<const policy::Key> login_keys();
}

namespace jail::services {
std::span<const policy::Key> session_keys();
}

namespace jail::changes {
std::span<const policy::Key> snapshot_keys();
}

namespace jail::audit {
std::span<const policy::Key> audit_keys();
}
