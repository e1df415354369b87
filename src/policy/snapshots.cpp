#include "policy/snapshots.h"

#include "policy/amounts.h"
#include "policy/key_table.h"

namespace jail::policy {
namespace {

using In = const Value&;

std::string skipped_name(In value) {
  std::string name = text(value);
  if (name.ends_with('/')) name.pop_back();
  if (name.empty() || name.find_first_of("/*?[") != std::string::npos || name == ".git") {
    value.origin.fail("\"" + name + "\" is not a folder that can be skipped",
                      "give one plain name, such as \"node_modules\"");
  }
  return name;
}

// clang-format off
constexpr Key kSnapshotKeys[] = {
  {"filesystem.snapshot", Shape::scalar, if_true, [](In v, Policy& p) { put(p.snapshots.wanted, v, flag); }},
  {"snapshots.skip",      Shape::list,   never,   [](In v, Policy& p) { add(p.snapshots.skip, v, skipped_name); }},
  {"snapshots.include",   Shape::list,   always,  [](In v, Policy& p) { add(p.snapshots.include, v, skipped_name); }},
  {"snapshots.budget",    Shape::scalar, never,   [](In v, Policy& p) { put(p.snapshots.budget, v, bytes_in); }},
  {"snapshots.max_size",  Shape::scalar, never,   [](In v, Policy& p) { put(p.snapshots.max_size, v, bytes_in); }},
  {"snapshots.max_age",   Shape::scalar, never,   [](In v, Policy& p) { put(p.snapshots.max_age_ms, v, milliseconds_in); }},
};
// clang-format on

}  // namespace

std::span<const Key> snapshot_keys() { return kSnapshotKeys; }

}  // namespace jail::policy
