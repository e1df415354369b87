#include "features/changes/operations/rewriting.h"

#include <utility>

#include "sys/hash.h"

namespace jail::changes {

bool is_complete(const undo::Rewrite& plan) {
  return plan.conflicts.empty() && plan.unrecorded.empty() && plan.repositories.empty();
}

Rewritten rewrite(const Selection& selection, undo::Record& record, const std::string& verb) {
  if (record.is_empty()) return {};
  record.label = {.session = sys::random_hex(6), .command = "jail " + verb};
  sys::Strings problems = undo::carry_out(selection.archive(), record);
  return {record.is_empty() ? "" : record.label.session, std::move(problems)};
}

}  // namespace jail::changes
