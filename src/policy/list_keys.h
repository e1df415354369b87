// The `merge` function of a profile key that is a list in a feature's settings. The supervisor runs
// it while it loads profiles, which may come from an untrusted project.
#pragma once

#include "policy/key_table.h"

namespace jail::policy {

/// Only its return type is used.
template <class Section, class T>
Section section_of(List<T> Section::*list);

/// Parses one entry and appends it, as in: .merge = add_to<&Settings::files, policy::path>
template <auto list, auto parse>
void add_to(const Value& value, Policy& policy) {
  add(policy.sections.edit<decltype(section_of(list))>().*list, value, parse);
}

}  // namespace jail::policy
