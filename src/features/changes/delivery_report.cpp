#include "features/changes/delivery_report.h"

#include "features/changes/held.h"
#include "sys/append.h"
#include "sys/format.h"
#include "terminal/messages.h"

namespace jail::changes {

void report_delivery(const host::User& user, const host::Project& project, const std::string& draft,
                     const draft::Delivery& delivery) {
  using terminal::Tone;
  if (delivery.has_conflict()) {
    sys::Strings names = show_paths(user, project.root.real, delivery.conflicts);
    sys::append(names, delivery.git_conflicts);
    sys::Strings ways = {
        sys::format("to take the draft's version of those files: jail apply {} --force", draft)};
    if (project.repository)
      ways.insert(
          ways.begin(),
          sys::format("to put the draft on a new branch: jail apply {} --branch NAME", draft));
    report_names(Tone::error, "conflict with your own changes, so nothing was applied: ", names,
                 ways);
  }
  report_names(Tone::notice,
               "merged with your changes: ", show_paths(user, project.root.real, delivery.merged));
  for (const auto& remark : delivery.remarks) terminal::print_notice(Tone::notice, remark);
  for (const auto& problem : delivery.problems) terminal::print_notice(Tone::error, problem);
}

}  // namespace jail::changes
