#include "features/changes/settings.h"

#include "policy/amounts.h"
#include "policy/key_table.h"

namespace jail::changes {
namespace {

using In = const policy::Value&;

std::string skipped_name(In value) {
  std::string name = policy::text(value);
  if (name.ends_with('/')) name.pop_back();
  if (name.empty() || name.find_first_of("/*?[") != std::string::npos || name == ".git") {
    value.origin.fail("\"" + name + "\" is not a folder that can be skipped",
                      "give one plain name, such as \"node_modules\"");
  }
  return name;
}

// clang-format off
constexpr policy::Key kSnapshotKeys[] = {
  {"filesystem.snapshot", policy::Shape::scalar, policy::if_true, [](In v, policy::Policy& p) { policy::put(p.snapshots.wanted, v, policy::flag); }},
  {"snapshots.skip",      policy::Shape::list,   policy::never,   [](In v, policy::Policy& p) { policy::add(p.snapshots.skip, v, skipped_name); }},
  {"snapshots.include",   policy::Shape::list,   policy::always,  [](In v, policy::Policy& p) { policy::add(p.snapshots.include, v, skipped_name); }},
  {"snapshots.budget",    policy::Shape::scalar, policy::never,   [](In v, policy::Policy& p) { policy::put(p.snapshots.budget, v, policy::bytes_in); }},
  {"snapshots.max_size",  policy::Shape::scalar, policy::never,   [](In v, policy::Policy& p) { policy::put(p.snapshots.max_size, v, policy::bytes_in); }},
  {"snapshots.max_age",   policy::Shape::scalar, policy::never,   [](In v, policy::Policy& p) { policy::put(p.snapshots.max_age_ms, v, policy::milliseconds_in); }},
};
// clang-format on

}  // namespace

std::span<const policy::Key> snapshot_keys() { return kSnapshotKeys; }

}  // namespace jail::changes
