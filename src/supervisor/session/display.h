// Shares the command's terminal among the caller's terminal, attached viewers and the screen model.
// It runs in the supervisor. Keys come from the user; the output is the command's and is not
// trusted.
#pragma once

#include <list>

#include "supervisor/session/screen_client.h"
#include "supervisor/session/viewer.h"
#include "sys/task.h"
#include "terminal/relay.h"

namespace jail::supervisor {

/// The command's terminal is shown on the caller's own terminal if the run is in the foreground,
/// and on any viewers. One of these is the leader: it sets the terminal's size and answers the
/// command's terminal queries. Without a leader, the screen model answers them.
class Display {
 public:
  /// `relay` is null in a detached run. `exact` is passed to ScreenClient::feed().
  Display(sys::Loop& loop, terminal::PtyMaster& line, terminal::Relay* relay, bool exact);
  ~Display();
  Display(const Display&) = delete;
  Display& operator=(const Display&) = delete;

  /// An id for a viewer. The first is 1.
  int reserve_viewer() { return ++viewers_so_far_; }
  void add_viewer(int id, sys::Fd stream, terminal::Size size, bool read_only);
  size_t viewers() const { return viewers_.size(); }
  /// Resizes one viewer, which becomes the leader. With 0, resizes the command's terminal itself.
  void resize(int viewer, terminal::Size size);

  terminal::PtyMaster& line() { return line_; }
  ScreenClient& screen() { return screen_; }
  /// Takes in what the command has written so far.
  void catch_up();
  /// Completes at the command's next output, or when a viewer attaches.
  sys::Task<> changed();
  /// Call this after the command has ended.
  void finish();

  /// Whether someone could answer a question now.
  bool is_attended() const;
  bool is_detached() const { return relay_ == nullptr; }
  /// Holds back the command's output, shows `page` in place of its screen on every terminal that
  /// can type, and passes their keys to `key_handler`. May be called again, with a new page.
  void cover(std::string page, std::function<void(std::string_view)> key_handler);
  void uncover();

 private:
  void pump();
  void on_output(std::string_view bytes);
  void on_typed(Viewer& viewer, std::string_view keys);
  void announce_change();
  const Viewer* leader() const;
  void follow_leader();
  std::string picture(const Viewer& viewer);
  std::string overlay_sequence() const;
  void paint_interactive_terminals(const std::string& bytes);

  sys::Loop& loop_;
  terminal::PtyMaster& line_;
  terminal::Relay* relay_;
  bool exact_;
  ScreenClient screen_;
  Viewer::Owner owner_;
  std::list<Viewer> viewers_;  // The one that attached or was resized most recently is last.
  int viewers_so_far_ = 0;
  bool mid_sequence_ = false;
  std::shared_ptr<sys::Event> change_;
  std::string page_;
  std::function<void(std::string_view)> key_handler_;
};

}  // namespace jail::supervisor
