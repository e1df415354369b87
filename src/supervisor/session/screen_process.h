#pragma once

#include <cstdint>
#include <string>
#include <string_view>

/// The screen model runs in a process of its own, which can do nothing but talk to its supervisor:
/// it parses whatever the command prints, with a library that was not written for that.
namespace jail::supervisor {

constexpr const char* kScreenSubcommand = "__screen";

/// What the two say to each other. Only the last four requests are answered, each by one frame.
struct Frame {
  enum class Type : uint32_t {
    output,
    output_to_answer,  ///< No terminal is there to answer its queries.
    resize,            ///< `first` rows and `second` columns.
    answers,           ///< Gives the answers that have come up.
    scrolled,          ///< Gives that count, in digits.
    text,              ///< `first` is Excerpt::since; `second` is 1 for styled, plus 2 for joined.
    paint,             ///< `first` is the layer, `second` the rows.
  };
  struct Header {
    Type type;
    uint32_t size = 0;
    uint64_t first = 0;
    uint64_t second = 0;
  };

  Header header;
  std::string bytes;

  /// Both give up, with false, when the other side is gone or silent for too long.
  bool send(int socket);
  bool receive(int socket);
};

/// The life of that process. Its socket is its standard input.
int serve_screen();

}  // namespace jail::supervisor
