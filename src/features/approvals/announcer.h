// Makes a waiting question known beyond the session's screen: to watchers on the control socket, on
// the desktop, and on jail's standard error. It runs in the supervisor. A question's text is not
// trusted.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "features/approvals/questions.h"

namespace jail::approvals {

/// A question as the control socket and `jail questions --json` give it. The run must be listed.
nlohmann::ordered_json describe_question(const supervisor::RunContext& context,
                                         const Pending& pending);

class Announcer {
 public:
  Announcer(const supervisor::RunContext& context, const Questions& questions)
      : context_(context), questions_(questions) {}

  /// `is_attended` if someone is at one of the session's terminals.
  void asked(const Pending& pending, bool is_attended);
  void answered(const std::string& id, bool allowed, const char* by);

  /// Forgets the watchers that have gone. Throws if there are too many for one more.
  void make_room();
  /// Tells it of each question that waits, and from then on of each question and answer.
  void add_watcher(sys::Fd client);

 private:
  void tell_watchers(const std::string& line);
  sys::Task<> notify_desktop();

  const supervisor::RunContext& context_;
  const Questions& questions_;
  std::vector<sys::Fd> watchers_;
  std::string notified_;  ///< The id of the last question that the desktop was told of.
  sys::TaskGroup notifying_;
};

}  // namespace jail::approvals
