// Converts libvterm's screen cells to text with SGR sequences. It runs in the confined screen
// process, and the cells hold the command's untrusted output.
#pragma once

#include <vterm.h>

#include <span>
#include <string>

namespace jail::terminal {

/// libvterm has no faint text, which agents use a lot, so Screen stores it as this font.
constexpr unsigned kFaintFont = 1;

/// One row of a screen.
struct Row {
  std::string styled;  ///< With SGR sequences. It starts and ends in the default style.
  bool full = false;   ///< Its last cell is in use, so the next row may continue it.

  static Row of(std::span<const VTermScreenCell> cells);
  /// The characters without their styles. Trailing spaces are kept only if `whole`.
  std::string text(bool whole = false) const;
};

/// The SGR sequence that sets a cell's style, whatever the style before.
std::string style_of(const VTermScreenCell& cell);

}  // namespace jail::terminal
