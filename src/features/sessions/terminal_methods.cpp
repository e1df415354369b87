// The control socket's methods for a session's terminal: send, capture, resize and attach. The
// supervisor runs them for the user. The screen's text is the command's and is not trusted.

#include "features/sessions/methods.h"
#include "supervisor/session/call.h"
#include "terminal/keys.h"

namespace jail::sessions {
namespace {

using std::chrono::milliseconds;

constexpr size_t kMaxUnsent = size_t{4} << 20;

terminal::Size size_in(const supervisor::Call& call, std::optional<int64_t> otherwise = {}) {
  return terminal::Size::fitting(
      static_cast<int>(call.number("rows", 0, UINT16_MAX, otherwise)),
      static_cast<int>(call.number("columns", 0, UINT16_MAX, otherwise)));
}

/// Waits for the command to read its input. Full-screen programs treat keys that come in one read,
/// or in quick succession, as a paste, and Enter is then only a newline.
sys::Task<> let_command_read(supervisor::Session& session) {
  constexpr milliseconds kLook{10};
  constexpr milliseconds kGap{200};
  constexpr int kMaxLooks = 300;
  const terminal::PtyMaster& line = session.display().line();
  if ((line.settings().c_lflag & ICANON) != 0) co_return;
  co_await sys::sleep(session.context.loop, kLook);
  for (int look = 0; look < kMaxLooks && line.has_unread_input(); ++look)
    co_await sys::sleep(session.context.loop, kLook);
  co_await sys::sleep(session.context.loop, kGap);
}

sys::Task<> type_pieces(supervisor::Session& session, sys::Strings pieces) {
  const auto done = std::make_shared<sys::Event>();
  const auto earlier = std::exchange(session.last_typing, done);
  if (earlier) co_await earlier->wait();
  for (size_t i = 0; i < pieces.size(); ++i) {
    if (i > 0) co_await let_command_read(session);
    session.display().line().type(pieces[i]);
  }
  done->set();
}

void send(supervisor::Call& call) {
  const terminal::PtyMaster& line = call.session.display().line();
  if (line.unsent() > kMaxUnsent) throw sys::Error("the command is not reading what is sent");
  const std::string text = call.text("text", "");
  const bool pasted = call.flag("paste") || text.find('\n') != std::string::npos;
  sys::Strings pieces;
  if (!text.empty()) pieces.push_back(pasted ? terminal::encode_paste(text, line.modes()) : text);
  for (const auto& key : call.list("keys"))
    pieces.push_back(terminal::encode_key(key, line.modes()));
  call.rest.emplace(type_pieces(call.session, std::move(pieces)));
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
