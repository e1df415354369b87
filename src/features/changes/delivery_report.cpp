#include "features/changes/delivery_report.h"

#include "features/changes/held.h"
#include "sys/append.h"
#include "sys/format.h"
#include "terminal/messages.h"

namespace jail::changes {

void report_delivery(const host::User& user, const host::Project& project, const std::string& draft,
                     const draft::Delivery& delivery) {
  using terminal::Tone;
  const auto shown = [&](const sys::Strings& paths) {
    sys::Strings names;
    for (const auto& path : paths) names.push_back(show_path(user, project.root.real, path));
    return names;
  };
  if (delivery.has_conflict()) {
    sys::Strings names = shown(delivery.conflicts);
    sys::append(names, delivery.git_conflicts);
    sys::Strings ways = {
        sys::format("to take the draft's version of those files: jail apply {} --force", draft)};
    if (project.repository)
      ways.insert(
          ways.begin(),
          sys::format("to put the draft on a new branch: jail apply {} --branch NAME", draft));
    terminal::print_notice(
        Tone::error,
        "conflict with your own changes, so nothing was applied: " + terminal::abridged_list(names),
        ways);
  }
  if (!delivery.merged.empty())
    terminal::print_notice(Tone::notice, "merged with your changes: " +
                                             terminal::abridged_list(shown(delivery.merged)));
  for (const auto& remark : delivery.remarks) terminal::print_notice(Tone::notice, remark);
  for (const auto& problem : delivery.problems) terminal::print_notice(Tone::error, problem);
}

}  // namespace jail::changes
