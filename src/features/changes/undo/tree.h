// Reads, writes and compares stored trees. A tree is a folder's listing, kept as an object; its
// folders name their own listings, so trees share what they have in common. It runs in the
// supervisor and in subcommands outside the jail. jail wrote the listings, but a command chose the
// names.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "features/changes/undo/objects.h"

namespace jail::changes::undo {

struct Entry {
  std::string name;
  Item item;

  bool operator==(const Entry&) const = default;
  void fields(auto& codec) { codec(name, item); }
};
/// Sorted by name.
using Listing = std::vector<Entry>;

/// Empty for the id "". Throws if the listing is damaged.
Listing read_listing(const Objects& objects, const std::string& id);
std::string write_listing(const Objects& objects, Listing& listing);

/// Adds what differs at and beneath `path` to `changes`, unsorted.
void compare(const Objects& objects, const std::string& path, const Item& before, const Item& after,
             Changes& changes);

/// Calls `visit` for `top` and all beneath it, but not beneath a folder for which it says no.
void visit_tree(const Objects& objects, const Item& top,
                const std::function<bool(const Item&)>& visit);

}  // namespace jail::changes::undo
