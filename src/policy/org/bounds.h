// Decides whether a value asks for no more than an entry of the org policy's ceiling (a bound)
// allows. Unless the key's row chooses another comparison, the two must be equal. The supervisor
// runs this. The org policy is trusted, because only root can write it; the values that are checked
// against it are not.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "policy/keys.h"

namespace jail::policy {

/// Resolves a path from a profile on the user's machine. Returns "" if it cannot be resolved.
using Locate = std::function<std::string(const std::string&)>;

/// Compares as text, and tables in any order.
bool is_same(const Value& a, const Value& b);
/// Throws sys::Error if the entry is no valid bound for its key.
void check_bound(const Item& bound);
/// True for an entry that admits every value of its key.
bool admits_all(const Item& bound);
/// Those of `bounds` that can admit a value of `key`.
std::vector<Item> bounds_for(const std::string& key, std::span<const Item> bounds);
/// True if `bounds`, as bounds_for() chose them, admit an entry of a list or a map.
bool is_within(const Item& wanted, std::span<const Item> bounds, const Locate& locate);
/// The parts of `wanted`, a value of `key`, that `bounds` admit.
std::vector<HostPattern> hosts_within(const std::string& key, const HostPattern& wanted,
                                      std::span<const Item> bounds);

}  // namespace jail::policy
