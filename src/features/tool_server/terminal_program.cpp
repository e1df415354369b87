#include "features/tool_server/terminal_program.h"

#include "features/tool_server/bounded_text.h"

namespace jail::tool_server {

sys::Task<> TerminalProgram::start(sys::Strings argv, std::string directory, terminal::Size size) {
  sandbox::order::Exec::Streams streams{};
  streams.input.kind = streams.output.kind = streams.errors.kind =
      sandbox::Inheritance::Stream::terminal;
  co_await program_.load(std::move(argv), std::move(directory), std::move(streams));
  sys::Fd master = co_await program_.receive_terminal();
  terminal::PtyMaster& line = line_.emplace(loop_, std::move(master), /*allow_clipboard=*/false);
  termios settings = line.settings();
  settings.c_iflag |= IUTF8;
  line.configure(settings);
  line.resize({static_cast<unsigned short>(size.rows), static_cast<unsigned short>(size.columns)});
  display_.emplace(loop_, line, nullptr, /*exact=*/true);
  tasks_.spawn(program_.run());
}

sys::Task<> TerminalProgram::type(sessions::Typing typing) {
  constexpr size_t kMaxQueued = 32;
  if (has_ended()) throw sys::Error("the program has ended", "read shows its last screen");
  if (tasks_.size() > kMaxQueued) throw sys::Error("too much is still being typed");
  // The typing goes on if the call is cancelled, because later typing waits for it.
  tasks_.spawn(sessions::type_into(loop_, *line_, last_typing_, typing));
  const std::shared_ptr<sys::Event> done = last_typing_;
  co_await done->wait();
  // The caller may destroy this object, so the task that has set the event has to end first.
  co_await sys::sleep(loop_, std::chrono::milliseconds(0));
}

bool TerminalProgram::shows(const std::string& text) {
  display_->catch_up();
  return std::ranges::any_of(std::array{true, false}, [&](bool joined) {
    // The spaces at the end of a row, as after a prompt, are not in the screen's text.
    const std::string shown =
        display_->screen().text({.since = first_unread_row_, .joined = joined});
    const std::string row_end = text.substr(0, text.find_last_not_of(' ') + 1) + "\n";
    return shown.find(text) != std::string::npos || shown.find(row_end) != std::string::npos;
  });
}

sys::Task<bool> TerminalProgram::await_text(std::string text) {
  constexpr std::chrono::milliseconds kLook{25};
  for (std::optional<uint64_t> seen; !has_ended();) {
    const bool has_changed = std::exchange(seen, line_->bytes_moved()) != line_->bytes_moved();
    if (!text.empty() && has_changed && shows(text)) co_return true;
    co_await sys::sleep(loop_, kLook);
  }
  co_return text.empty() || shows(text);
}

Json TerminalProgram::read(bool scrollback, size_t max_output) {
  display_->catch_up();
  supervisor::ScreenClient& screen = display_->screen();
  BoundedText text(max_output);
  text.add(screen.text({.since = scrollback ? 0 : terminal::Excerpt::kScreenOnly}));
  first_unread_row_ = screen.scrolled();
  Json result = {{"screen", text.text()},
                 {"cut", text.is_cut()},
                 {"rows_scrolled_off", first_unread_row_},
                 {"running", !has_ended()}};
  if (has_ended()) program_.describe_end(result);
  return result;
}

void TerminalProgram::kill() {
  line_->hang_up();  // A shell then passes SIGHUP to its jobs.
  program_.kill();
}

}  // namespace jail::tool_server
