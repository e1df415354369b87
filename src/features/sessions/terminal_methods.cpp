// The control socket's methods for a session's terminal: send, capture, resize and attach. The
// supervisor runs them for the user. The screen's text is the command's and is not trusted.

#include "features/sessions/methods.h"
#include "features/sessions/operations/typing.h"
#include "supervisor/session/call.h"

namespace jail::sessions {
namespace {

terminal::Size size_in(const supervisor::Call& call, std::optional<int64_t> otherwise = {}) {
  return terminal::Size::fitting(
      static_cast<int>(call.number("rows", 0, UINT16_MAX, otherwise)),
      static_cast<int>(call.number("columns", 0, UINT16_MAX, otherwise)));
}

void send(supervisor::Call& call) {
  supervisor::Session& session = call.session;
  call.rest.emplace(type_into(session.context.loop, session.display().line(), session.last_typing,
                              {call.text("text", ""), call.flag("paste"), call.list("keys")}));
}

void capture(supervisor::Call& call) {
  supervisor::Display& display = call.session.display();
  display.catch_up();
  call.result["text"] =
      display.screen().text({.since = call.flag("scrollback") ? 0 : terminal::Excerpt::kScreenOnly,
                             .styled = call.flag("styled"),
                             .joined = call.flag("joined")});
}

void resize(supervisor::Call& call) {
  call.session.display().resize(static_cast<int>(call.number("viewer", 1, INT32_MAX, 0)),
                                size_in(call));
}

void attach(supervisor::Call& call) {
  supervisor::Display& display = call.session.display();
  const winsize present = display.line().size();
  const auto size = call.params.contains("rows") || call.params.contains("columns")
                        ? size_in(call)
                        : terminal::Size::fitting(present.ws_row, present.ws_col);
  const bool read_only = call.flag("read_only");
  const int id = display.reserve_viewer();
  call.session.listing().keep();
  call.result["viewer"] = id;
  call.successor = [&display, id, size, read_only](sys::Fd stream, const std::string& typed) {
    display.add_viewer(id, std::move(stream), size, read_only);
    if (!read_only) display.line().type(typed);
  };
}

constexpr supervisor::Method kTerminalMethods[] = {
    {"send", "text paste keys", send},
    {"capture", "scrollback styled joined", capture},
    {"resize", "rows columns viewer", resize},
    {"attach", "rows columns read_only", attach},
};

}  // namespace

std::span<const supervisor::Method> terminal_methods() { return kTerminalMethods; }

}  // namespace jail::sessions
