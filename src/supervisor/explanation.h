#pragma once

#include <vector>

#include "supervisor/parts.h"

namespace jail::supervisor {

/// Rows under one heading. The keys are their names in JSON.
struct Section {
  const char* key;
  const char* title;
  const char* kind_key;
  const char* subject_key;
  Explanation rows;
};

/// All that a run gets, for `jail explain` and the audit log. It holds no variable's value.
std::vector<Section> explain(const plan::Plan& plan);

}  // namespace jail::supervisor
