// Spares the screen model the rows that a full-screen program draws and then draws over. It runs in
// the screen process, on the command's untrusted output.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "terminal/screen.h"
#include "terminal/tokenizer.h"

namespace jail::terminal {

/// Passes tokens on, less some that make no difference to the screen, the cursor or the style.
///
/// It holds back *strokes*: a move to a known place, and then text, styles and erasures that cannot
/// leave that row. A stroke is left out if a later one sets every cell of its row. Any other token
/// could depend on the cells, so all that is held goes on ahead of it.
class OverdrawFilter {
 public:
  OverdrawFilter(Size size, Tokenizer::Sink sink) : size_(size), sink_(std::move(sink)) {}

  void pass(Token token);
  /// Passes on what is held. Call this before the screen is read.
  void flush();
  /// Call flush() first.
  void resize(Size size) { size_ = size; }

 private:
  struct Stroke {
    int row = 0;       ///< From 1. With 0 it draws nothing, and is always passed on.
    size_t begin = 0;  ///< In held_.
    bool from_left_edge = false;
    bool covers_row = false;
    bool has_text = false;
    bool resets_style = false;
    /// The bounds of the column that the text has reached, from 0. Not every width is known here.
    int least_column = 0;
    int most_column = 0;
  };
  enum class Need : uint8_t { nothing, styles, all };

  bool hold_text(std::string_view text);
  bool hold_characters(std::string_view text);
  bool hold_sequence(std::string_view sequence);
  bool hold_move(std::string_view numbers);
  void begin_stroke(int row, int column);
  bool is_drawing() const { return !strokes_.empty() && strokes_.back().row > 0; }
  void note_modes(Token token);
  std::vector<Need> needs() const;

  Size size_;
  Tokenizer::Sink sink_;
  std::string held_;
  std::vector<Stroke> strokes_;
  bool has_margins_ = false;
  bool gave_up_ = false;  // The program has used a mode in which strokes act otherwise.
};

}  // namespace jail::terminal
