#include "features/sessions/operations/typing.h"

#include "terminal/keys.h"

namespace jail::sessions {
namespace {

constexpr size_t kMaxUnsent = size_t{4} << 20;

/// Waits for the command to read its input. Full-screen programs treat keys that come in one read,
/// or in quick succession, as a paste, and Enter is then only a newline.
sys::Task<> let_command_read(sys::Loop& loop, const terminal::PtyMaster& line) {
  constexpr std::chrono::milliseconds kLook{10};
  constexpr std::chrono::milliseconds kGap{200};
  constexpr int kMaxLooks = 300;
  if ((line.settings().c_lflag & ICANON) != 0) co_return;
  co_await sys::sleep(loop, kLook);
  for (int look = 0; look < kMaxLooks && line.has_unread_input(); ++look)
    co_await sys::sleep(loop, kLook);
  co_await sys::sleep(loop, kGap);
}

sys::Task<> type_pieces(sys::Loop& loop, terminal::PtyMaster& line,
                        std::shared_ptr<sys::Event>& last, sys::Strings pieces) {
  const auto done = std::make_shared<sys::Event>();
  const auto earlier = std::exchange(last, done);
  if (earlier) co_await earlier->wait();
  for (size_t i = 0; i < pieces.size(); ++i) {
    if (i > 0) co_await let_command_read(loop, line);
    line.type(pieces[i]);
  }
  done->set();
}

}  // namespace

sys::Task<> type_into(sys::Loop& loop, terminal::PtyMaster& line, std::shared_ptr<sys::Event>& last,
                      const Typing& typing) {
  if (line.unsent() > kMaxUnsent) throw sys::Error("the command is not reading what is sent");
  const auto& [text, paste, keys] = typing;
  const bool pasted = paste || text.find('\n') != std::string::npos;
  sys::Strings pieces;
  if (!text.empty()) pieces.push_back(pasted ? terminal::encode_paste(text, line.modes()) : text);
  for (const auto& key : keys) pieces.push_back(terminal::encode_key(key, line.modes()));
  return type_pieces(loop, line, last, std::move(pieces));
}

}  // namespace jail::sessions
