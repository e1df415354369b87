// A program on a PTY of its own in a jail, with a model of its screen. The server runs this. The
// program's output is not trusted, and is interpreted in a confined screen process.
#pragma once

#include "features/sessions/operations/typing.h"
#include "features/tool_server/program.h"
#include "supervisor/session/display.h"

namespace jail::tool_server {

class TerminalProgram {
 public:
  TerminalProgram(sys::Loop& loop, sys::Fd leader)
      : loop_(loop), program_(loop, std::move(leader)) {}

  /// Must have completed before any other method is called.
  sys::Task<> start(sys::Strings argv, std::string directory, terminal::Size size);
  sys::Task<> type(sessions::Typing typing);
  /// Waits for `text` on the screen, or on the rows that have scrolled off since the last read().
  /// If `text` is empty, waits for the program's end. False if the program ends without showing it.
  sys::Task<bool> await_text(std::string text);
  /// The screen, and whether the program still runs.
  Json read(bool scrollback, size_t max_output);
  void kill();
  bool has_ended() const { return program_.has_ended(); }

 private:
  bool shows(const std::string& text);

  sys::Loop& loop_;
  Program program_;
  std::optional<terminal::PtyMaster> line_;
  std::optional<supervisor::Display> display_;
  uint64_t first_unread_row_ = 0;
  std::shared_ptr<sys::Event> last_typing_;
  sys::TaskGroup tasks_;
};

}  // namespace jail::tool_server
