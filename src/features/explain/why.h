#pragma once

#include <string>

#include "supervisor/run_context.h"

namespace jail::explain {

struct Answer {
  std::string subject;
  bool allowed = false;
  /// For a path, what the command gets of the host's: "write", "read", "guarded", "copy",
  /// "private", "hidden" or "none".
  std::string access;
  std::string reason;
  std::string rule;  ///< The line that decides, or "".
  sys::Strings advice;

  std::string text() const;
  std::string json() const;
};

/// `path` is absolute, and as the jail would see it. The disk is not looked at, so the answer tells
/// a command nothing of the host's files.
Answer why_path(const plan::Plan& plan, const std::string& path, bool writing);
/// The path to ask about for one on this host: where its links lead, if the jail has them too.
std::string path_as_seen(const plan::Plan& plan, const std::string& path);

/// `word` is HOST[:PORT] or a URL. Nothing is looked up. Throws sys::Error if it is neither.
Answer why_host(const plan::Plan& plan, const std::string& word, const std::string& method);

/// How to get `item`: with `option` in the next run, or with `jail allow LIVE` in a running one.
void advise(const plan::Plan& plan, const policy::Item& item, const std::string& option,
            const std::string& live, Answer& answer);

/// Answers `jail why` from inside the jail.
std::unique_ptr<supervisor::RunningFeature> start_why(const supervisor::RunContext& context);

}  // namespace jail::explain
