// Types text and keys into a terminal as a person would. The process that holds the PTY's master
// runs it. The input is only passed on, so it need not be trusted.
#pragma once

#include <memory>

#include "sys/task.h"
#include "sys/text.h"
#include "terminal/pty_master.h"

namespace jail::sessions {

struct Typing {
  std::string text;
  bool paste = false;  ///< Text of several lines is pasted in any case.
  sys::Strings keys;   ///< Pressed after the text. See terminal::encode_key().
};

/// Throws at once for an unknown key, or if the command has too much unread input. Otherwise the
/// task waits for the event `last`, and replaces it with one that it sets when it is done.
sys::Task<> type_into(sys::Loop& loop, terminal::PtyMaster& line, std::shared_ptr<sys::Event>& last,
                      const Typing& typing);

}  // namespace jail::sessions
