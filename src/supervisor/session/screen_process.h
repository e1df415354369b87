// The screen model runs in a process of its own, which can do nothing but talk to its supervisor:
// it parses whatever the command prints, with a library that was not written for that. The
// supervisor trusts its replies no more than it trusts the command.
#pragma once

#include <cstdint>
#include <string>
#include <variant>

#include "ipc/channel.h"
#include "terminal/screen.h"

namespace jail::supervisor {

constexpr const char* kScreenSubcommand = "__screen";

namespace screen {

/// The process cannot use a memfd, so output and text travel in pieces of at most this size.
constexpr size_t kPieceSize = size_t{32} << 10;

// These two requests have no reply.
struct Output {
  std::string bytes;
  bool needs_answers = false;  ///< No terminal is there to answer its queries.
};
struct Resize {
  terminal::Size size;
};

/// The reply is Scrolled.
struct GetScrolled {};
// The reply to each of these is a run of TextPiece.
/// Asks for a terminal's answers to the queries that have come up.
struct GetAnswers {};
struct GetText {
  terminal::Excerpt excerpt;
};
struct Paint {
  terminal::Screen::Layer layer;
  int rows;
};

struct Scrolled {
  uint64_t rows;
};
struct TextPiece {
  std::string bytes;  ///< The last piece is the one that is shorter than kPieceSize.
};

using Request = std::variant<Output, Resize, GetScrolled, GetAnswers, GetText, Paint>;
using Reply = std::variant<Scrolled, TextPiece>;
/// The supervisor's end.
using Channel = ipc::Channel<Request, Reply>;

}  // namespace screen

/// The main function of that process. Its standard input is the socket to the supervisor.
int serve_screen();

}  // namespace jail::supervisor
