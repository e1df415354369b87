#include "features/changes/operations/live_fork.h"

#include <nlohmann/json.hpp>

#include "features/changes/draft/draft.h"
#include "features/changes/operations/fork.h"
#include "features/changes/operations/session_hold.h"

namespace jail::changes {

supervisor::DetachedStart start_live_fork(const std::string& session, const plan::Request& typed,
                                          Observer& observer, supervisor::DetachOptions options) {
  if (!typed.argv.empty() || !typed.options.empty() || !typed.profiles.empty()) {
    throw sys::Error("a live fork keeps the command and the options of its session",
                     "leave those out, or fork without --live");
  }
  const supervisor::Registry registry(host::User::current());
  const supervisor::Record record = registry.find(session);
  supervisor::Client source(registry, record);
  const supervisor::Json status = source.call("status", {});
  if (const auto terminal = status.value("terminal", supervisor::Json()); terminal.is_object())
    options.size = {terminal.at("rows").get<int>(), terminal.at("columns").get<int>()};
  std::optional<SessionHold> hold(std::in_place, source, SessionHold::Copy::processes);

  const SelectionRequest wanted{.project = typed.project, .word = session};
  bool has_draft = false;
  const auto conclude = [&](bool has_started) {
    hold.reset();
    if (has_draft && !has_started)
      draft::Draft(Selection(wanted, observer).archive(), typed.name).remove();
  };
  supervisor::DetachedStart start;
  try {
    plan::Request request = make_fork(Selection(wanted, observer), typed);
    has_draft = true;
    request.live_source = record.id;
    start = supervisor::start_detached(std::move(request), options);
  } catch (const sys::Error&) {
    conclude(false);
    throw;
  }
  conclude(!start.id.empty());
  return start;
}

}  // namespace jail::changes
