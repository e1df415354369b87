// Relays signals, stops and the terminal between the user's shell and the command. The supervisor
// runs it, and so does `jail enter`. Signals come from the user; stops and terminal output come
// from the command and are not trusted.
#pragma once

#include <optional>

#include "sandbox/inheritance.h"
#include "sandbox/messages.h"
#include "sys/loop.h"
#include "sys/signals.h"
#include "terminal/relay.h"
#include "terminal/screen.h"

namespace jail::supervisor {

/// The signals that jail takes over. Block them before the jail exists, so that none is missed.
sigset_t relayed_signals();

/// Makes jail and the command behave as one job of the user's shell: signals go in, stops come
/// out, and the keyboard goes to the command when it would have had it without jail.
///
/// If both stdin and stdout are the terminal, the command has the keyboard from the start. In a
/// pipeline another program may want it, so the command starts in its PTY's background and gets
/// it when the kernel stops it for reading or for changing modes.
class JobControl {
 public:
  struct Terminal {
    sys::Fd master;  ///< Empty if the command has no terminal.
    bool allow_clipboard = false;
    std::optional<terminal::Size> detached;  ///< The PTY's size, in a detached run.
  };
  /// `control` leads to init, or to the leader of a command that was started by order::Enter.
  JobControl(sys::Loop& loop, const sandbox::ControlChannel& control, sys::SignalReader& signals,
             const sandbox::Inheritance& inherited, Terminal terminal);

  /// The command is to have `file` as its descriptor `number`. Call this before start().
  void give(int number, sys::Fd file) { given_.emplace_back(number, std::move(file)); }
  /// `exec_pipe` is closed in the jail once execve has succeeded or failed.
  void start(sys::Fd exec_pipe = {});
  /// Sends a signal that the user has named. If it stops the command, the command stays stopped.
  void deliver(int signal, bool whole_job);
  /// `step` runs each time before the command is continued.
  void before_resume(sys::Callback step) { before_resume_ = std::move(step); }
  void on_stopped(int signal);
  /// Call this after the command has ended with this wait status.
  void finish(int status);

  /// Null without a terminal of the caller's.
  terminal::Relay* relay() { return relay_ ? &*relay_ : nullptr; }
  /// The command's PTY; null if it has none.
  terminal::PtyMaster* line() { return line_ ? &*line_ : nullptr; }
  /// Whether the signal that ended the command came from a key.
  bool was_typed(int status) const;

  /// Grows whenever the user or the command does something that jail can see.
  uint64_t activity() const { return visits_ + (line_ ? line_->bytes_moved() : 0); }
  void note_visit() { ++visits_; }

 private:
  void read_signals();
  void on_signal(const signalfd_siginfo& info);
  bool claim_keyboard();
  void resume();
  bool suspend(int signal);

  const sandbox::ControlChannel& control_;
  sys::SignalReader& signals_;
  sys::Watch signal_watch_;
  std::optional<terminal::PtyMaster> line_;
  std::optional<terminal::Relay> relay_;
  sys::Callback before_resume_;
  std::vector<std::pair<int, sys::Fd>> given_;
  bool wants_keyboard_;
  bool stop_requested_ = false;
  bool stop_delivered_ = false;
  uint64_t visits_ = 0;
};

}  // namespace jail::supervisor
