#include "cli/attach.h"

#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/target.h"
#include "sys/format.h"
#include "terminal/attach_view.h"
#include "terminal/messages.h"

namespace jail::cli {
namespace {

constexpr const char* kUsualKey = "C-\\";

std::string key_from_environment() {
  const std::string key = sys::value_of(sys::current_environment(), "JAIL_DETACH_KEY");
  return key.empty() ? kUsualKey : key;
}

int view(Target& target, terminal::AttachView& window, int viewer, sys::Fd stream,
         std::string shown_first) {
  const auto tell_size = [&](winsize size) {
    try {
      target.connect().notify(
          "resize", {{"viewer", viewer}, {"rows", size.ws_row}, {"columns", size.ws_col}});
    } catch (const sys::Error&) {  // NOLINT(bugprone-empty-catch): the stream is about to end.
    }
  };
  const int end = window.show(std::move(stream), std::move(shown_first), tell_size);
  if (end == terminal::AttachView::kStreamEnded) return target.conclude();
  if (end != terminal::AttachView::kDetached) return 128 + end;
  terminal::print_notice(terminal::Tone::notice, "detached",
                         {"to come back: jail attach " + target.found.label()});
  return 0;
}

}  // namespace

void require_terminal(const sandbox::Inheritance& inherited) {
  using Stream = sandbox::Inheritance::Stream;
  if (inherited.streams[STDIN_FILENO] != Stream::terminal ||
      inherited.streams[STDOUT_FILENO] != Stream::terminal) {
    throw sys::Error("attaching needs a terminal", "from a script, use jail send and jail capture");
  }
}

int view_from_start(const std::string& id, sys::Fd stream) {
  Target target(id, "");
  terminal::AttachView window(key_from_environment());
  return view(target, window, 1, std::move(stream), "");
}

int attach(const Call& call) {
  bool read_only = false;
  std::string key = key_from_environment();
  Parser parser("attach [SESSION] [--read-only]",
                "Shows a session on this terminal. Ctrl-\\ detaches, and leaves it running.");
  parser.flag("-r,--read-only", "Only watch", read_only);
  parser.option("--detach-key", "KEY", "The key that detaches, such as C-q, or none",
                [&](const std::string& name) { key = name; });
  Target target = parse_target(parser, call.words);
  require_terminal(call.inherited);
  terminal::AttachView window(key, read_only);
  supervisor::Client client = target.connect();
  const winsize size = window.first_size();
  const int viewer = client.call(
      "attach", {{"rows", size.ws_row}, {"columns", size.ws_col}, {"read_only", read_only}},
      std::nullopt)["viewer"];
  auto [stream, shown_first] = client.release();
  return view(target, window, viewer, std::move(stream), std::move(shown_first));
}

}  // namespace jail::cli
