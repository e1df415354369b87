#include "terminal/overdraw.h"

#include <unistr.h>

#include <algorithm>
#include <charconv>

namespace jail::terminal {
namespace {

constexpr size_t kMaxHeldStrokeBytes = size_t{512} << 10;
// DEC private modes that count places from the margins, or add margins at the sides.
constexpr unsigned kOriginMode = 6;
constexpr unsigned kSideMarginsMode = 69;
constexpr unsigned kInsertMode = 4;

bool is_box_drawing(ucs4_t character) { return character >= 0x2500 && character <= 0x259f; }

/// False if the character may be one that joins the cell before it.
bool stands_alone(ucs4_t character) {
  return (character > 0xad && character < 0x300) || (character >= 0x2100 && character < 0x2c00) ||
         (character >= 0x3100 && character < 0xa000);
}

/// Whether the sequence shows or hides the cursor, or brackets a frame.
bool frames_drawing(std::string_view sequence) {
  const std::string_view mode = sequence.substr(2, sequence.size() - 3);
  return (mode == "?25" || mode == "?2026") && (sequence.back() == 'h' || sequence.back() == 'l');
}

/// The number in `digits`, where 0 and none mean 1. Gives 0 for anything else.
int place_in(std::string_view digits) {
  unsigned number = 0;
  if (digits.size() > 4 ||
      std::from_chars(digits.begin(), digits.end(), number).ptr != digits.end())
    return 0;
  return std::max(static_cast<int>(number), 1);
}

}  // namespace

void OverdrawFilter::pass(Token token) {
  if (held_.size() > kMaxHeldStrokeBytes) flush();
  if (token.kind == Token::Kind::text) {
    if (hold_text(token.bytes)) return;
  } else if (token.kind == Token::Kind::csi && !gave_up_) {
    if (hold_sequence(token.bytes)) return;
  }
  flush();
  note_modes(token);
  sink_(token);
}

/// False if none of `text` is held. If only its start is, the rest is passed on.
bool OverdrawFilter::hold_text(std::string_view text) {
  if (!is_drawing()) return false;
  for (;;) {
    const size_t end = text.find("\r\n");
    if (!hold_characters(text.substr(0, end))) break;
    if (end == std::string_view::npos) return true;
    text.remove_prefix(end);
    const int row = strokes_.back().row;
    if (has_margins_ || row == size_.rows) break;
    begin_stroke(row + 1, 1);
    held_.append("\033[").append(std::to_string(row + 1)).append("H");
    text.remove_prefix(2);
  }
  flush();
  sink_({Token::Kind::text, text});
  return true;
}

bool OverdrawFilter::hold_characters(std::string_view text) {
  Stroke& stroke = strokes_.back();
  int least = stroke.least_column;
  int most = stroke.most_column;
  for (size_t at = 0; at < text.size();) {
    ucs4_t character = static_cast<unsigned char>(text[at]);
    if (character >= ' ' && character <= '~') {
      ++at, ++least, ++most;
      continue;
    }
    const bool is_first = at == 0 && !stroke.has_text;
    at += ::u8_mbtouc(&character, reinterpret_cast<const uint8_t*>(&text[at]), text.size() - at);
    if (character < 0xa0 || character == 0xfffd || (is_first && !stands_alone(character)))
      return false;
    least += is_box_drawing(character) ? 1 : 0;
    most += is_box_drawing(character) ? 1 : 2;
  }
  if (most > size_.columns) return false;
  stroke.least_column = least;
  stroke.most_column = most;
  stroke.has_text = stroke.has_text || !text.empty();
  if (stroke.from_left_edge && least == size_.columns) stroke.covers_row = true;
  held_ += text;
  return true;
}

bool OverdrawFilter::hold_sequence(std::string_view sequence) {
  const std::string_view inside = sequence.substr(2, sequence.size() - 3);
  const char last = sequence.back();
  if (last == 'H') {
    if (!hold_move(inside)) return false;
  } else if (last == 'm' && !strokes_.empty()) {
    if (!std::ranges::all_of(inside, [](char c) { return c >= '0' && c <= ';'; })) return false;
    if (inside.empty() || inside == "0" || inside.starts_with("0;"))
      strokes_.back().resets_style = true;
  } else if (last == 'K' && is_drawing()) {
    if (!inside.empty() && inside != "0" && inside != "2") return false;
    if (strokes_.back().from_left_edge || inside == "2") strokes_.back().covers_row = true;
  } else if (!strokes_.empty() && frames_drawing(sequence)) {
    begin_stroke(0, 0);
  } else {
    return false;
  }
  held_ += sequence;
  return true;
}

bool OverdrawFilter::hold_move(std::string_view numbers) {
  const size_t gap = std::min(numbers.find(';'), numbers.size());
  const int row = place_in(numbers.substr(0, gap));
  const int column = place_in(numbers.substr(std::min(gap + 1, numbers.size())));
  if (row == 0 || column == 0) return false;
  begin_stroke(std::min(row, size_.rows), std::min(column, size_.columns));
  return true;
}

void OverdrawFilter::begin_stroke(int row, int column) {
  strokes_.push_back({.row = row,
                      .begin = held_.size(),
                      .from_left_edge = column == 1,
                      .least_column = column - 1,
                      .most_column = column - 1});
}

void OverdrawFilter::note_modes(Token token) {
  // These take the next character from another set.
  if (token.bytes == "\033N" || token.bytes == "\033O") gave_up_ = true;
  const char last = token.bytes.back();
  if (token.kind != Token::Kind::csi || (last != 'h' && last != 'r')) return;
  const Csi csi(token.bytes);
  if (last == 'r') {
    const unsigned rows = size_.rows;
    const bool is_plain = csi.marker == 0 && csi.intermediates.empty();
    if (is_plain) has_margins_ = csi.number(0) > 1 || csi.number(1, rows) != rows;
    return;
  }
  for (size_t i = 0; i < csi.parameters.size(); ++i) {
    const unsigned mode = csi.number(i);
    if (csi.marker == '?' ? mode == kOriginMode || mode == kSideMarginsMode : mode == kInsertMode)
      gave_up_ = true;
  }
}

std::vector<OverdrawFilter::Need> OverdrawFilter::needs() const {
  std::vector<Need> found(strokes_.size(), Need::all);
  std::vector<bool> covered(size_.rows + 1);
  bool style_matters = true;
  // The last text always counts: a later sequence may repeat its last character, or join it.
  bool has_later_text = false;
  for (size_t i = strokes_.size(); i-- > 0;) {
    const Stroke& stroke = strokes_[i];
    if (covered[stroke.row] && (has_later_text || !stroke.has_text)) {
      found[i] = style_matters ? Need::styles : Need::nothing;
      style_matters = style_matters && !stroke.resets_style;
    } else if (stroke.row > 0) {
      style_matters = true;
    }
    if (stroke.covers_row) covered[stroke.row] = true;
    has_later_text = has_later_text || stroke.has_text;
  }
  return found;
}

void OverdrawFilter::flush() {
  if (strokes_.empty()) return;
  const std::vector<Need> needed = needs();
  const Tokenizer::Sink pass_style = [this](Token token) {
    if (token.kind == Token::Kind::csi && token.bytes.back() == 'm') sink_(token);
  };
  for (size_t i = 0; i < strokes_.size(); ++i) {
    if (needed[i] == Need::nothing) continue;
    const size_t begin = strokes_[i].begin;
    const size_t end = i + 1 < strokes_.size() ? strokes_[i + 1].begin : held_.size();
    Tokenizer().feed(std::string_view(held_).substr(begin, end - begin),
                     needed[i] == Need::all ? sink_ : pass_style);
  }
  strokes_.clear();
  held_.clear();
}

}  // namespace jail::terminal
