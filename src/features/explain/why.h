// Answers whether a plan allows a path, a network host or a URL, and by which rule. `jail why` runs
// this itself when it is outside a jail. From inside, it asks the supervisor, to which the question
// is untrusted input from the command.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "supervisor/run_context.h"

namespace jail::explain {

struct Answer {
  std::string subject;
  bool allowed = false;
  /// For a path, the command's access to the file on the user's machine: "write", "read",
  /// "guarded", "copy", "private", "hidden" or "none".
  std::string access;
  std::string reason;
  std::string rule;  ///< The profile line or option that decides, or "".
  sys::Strings advice;

  std::string text() const;
  std::string json() const;
};

/// `path` is absolute, and as the jail would see it. Only files that the command can see are
/// inspected, so the answer tells a command nothing about which files exist outside.
Answer why_path(const plan::Plan& plan, const std::string& path, bool writing);
/// The path in the jail that corresponds to `path` on the user's machine. Symlinks are followed
/// only if the jail has them too.
std::string path_as_seen(const plan::Plan& plan, const std::string& path);

/// `word` is HOST[:PORT] or a URL. No DNS lookup is made. Throws sys::Error if it is neither.
/// `find_server` is asked about a port on localhost, and its answer comes first.
Answer why_host(const plan::Plan& plan, const std::string& word, const std::string& method,
                const std::function<std::optional<Answer>(uint16_t port)>& find_server);

/// The answer about a port that has a server in this jail, for the command.
std::optional<Answer> why_own_server(const supervisor::RunContext& context, uint16_t port);
/// The answer about a port that has a server in a running session of the project, for the user.
std::optional<Answer> why_session_server(const plan::Plan& plan, uint16_t port);

/// Adds to `answer` the advice on how to get `item`: with `option` in the next run, or with
/// `jail allow LIVE` in a running one, unless `live` is empty.
void advise(const plan::Plan& plan, const policy::Item& item, const std::string& option,
            const std::string& live, Answer& answer);

/// Answers `jail why` from inside the jail.
std::unique_ptr<supervisor::RunningFeature> start_why(const supervisor::RunContext& context);

}  // namespace jail::explain
