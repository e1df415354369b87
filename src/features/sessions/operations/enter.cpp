#include "features/sessions/operations/enter.h"

#include <nlohmann/json.hpp>

#include "sandbox/messages.h"

namespace jail::sessions {
namespace {

/// The start of the command line, for the session's log.
sys::Strings summary_of(const sys::Strings& argv) {
  sys::Strings summary;
  for (size_t room = 32768; const auto& word : argv) {
    if (room == 0) break;
    summary.push_back(word.substr(0, room));
    room -= std::min(room, word.size() + 1);
  }
  return summary;
}

}  // namespace

Entrance enter_session(supervisor::Client client, const sys::Strings& argv,
                       std::optional<std::chrono::milliseconds> timeout) {
  const supervisor::Json terms = client.call(
      "enter", {{"protocol", sandbox::kEnterProtocol}, {"argv", summary_of(argv)}}, timeout);
  const host::Ids ids{terms["uid"].get<uid_t>(), terms["gid"].get<gid_t>()};
  const bool allows_clipboard = terms["clipboard"];
  return {client.take_descriptor(), ids, allows_clipboard};
}

}  // namespace jail::sessions
