// Splits a profile into items, one for each value, and merges items into a Policy. The supervisor
// runs this while it loads profiles, which may come from an untrusted project.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "policy/policy.h"
#include "policy/value.h"

namespace jail::policy {

/// One scalar, or one entry of a list or map, under its dotted key. A layer is a list of these.
struct Item {
  std::string key;
  Value value;

  /// As TOML, such as `network.allow = "pypi.org"`.
  std::string str() const;
  /// The same without the values of variables, which may be secrets.
  std::string without_values() const;
};

/// Every section and dotted key that a profile may hold.
sys::Strings known_keys();

/// Splits a profile into items. Throws on an unknown key or a value of the wrong shape.
std::vector<Item> items_of(const Value& profile);

/// The item that a command-line option is equivalent to.
Item option_item(std::string key, std::string option, std::string text,
                 Value::Type type = Value::Type::string);

/// True if the item can only take something away from what `policy` gives the command.
bool only_tightens(const Item& item, const Policy& policy);

/// True for an entry of a list; false where a later value replaces an earlier one.
bool adds_up(const Item& item);

/// Checks the item and merges it: lists add up and the last scalar wins.
void apply(const Item& item, Policy& policy);

}  // namespace jail::policy
