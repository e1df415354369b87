#include "terminal/cells.h"

#include <unistr.h>

#include <array>

#include "sys/format.h"

namespace jail::terminal {
namespace {

constexpr uint32_t kSecondHalf = UINT32_MAX;  // Marks the second cell of a wide character.
constexpr const char* kPlain = "\033[0m";

/// `base` is 30 for the foreground and 40 for the background.
std::string colour_of(const VTermColor& colour, int base) {
  if ((colour.type & VTERM_COLOR_DEFAULT_MASK) != 0) return {};
  if (VTERM_COLOR_IS_RGB(&colour)) {
    return sys::format(";{};2;{};{};{}", base + 8, colour.rgb.red, colour.rgb.green,
                       colour.rgb.blue);
  }
  const int index = colour.indexed.idx;
  if (index >= 16) return sys::format(";{};5;{}", base + 8, index);
  return sys::format(";{}", index < 8 ? base + index : base + 52 + index);
}

bool same_colour(const VTermColor& a, const VTermColor& b) {
  if (a.type != b.type) return false;
  if (VTERM_COLOR_IS_INDEXED(&a)) return a.indexed.idx == b.indexed.idx;
  return a.rgb.red == b.rgb.red && a.rgb.green == b.rgb.green && a.rgb.blue == b.rgb.blue;
}

bool same_style(const VTermScreenCell& a, const VTermScreenCell& b) {
  const VTermScreenCellAttrs& x = a.attrs;
  const VTermScreenCellAttrs& y = b.attrs;
  return x.bold == y.bold && x.underline == y.underline && x.italic == y.italic &&
         x.blink == y.blink && x.reverse == y.reverse && x.strike == y.strike && x.font == y.font &&
         same_colour(a.fg, b.fg) && same_colour(a.bg, b.bg);
}

bool is_blank(const VTermScreenCell& cell) {
  return cell.chars[0] == 0 && VTERM_COLOR_IS_DEFAULT_BG(&cell.bg);
}

void append_characters(const VTermScreenCell& cell, std::string& out) {
  if (cell.chars[0] == 0) out += ' ';
  for (const uint32_t character : cell.chars) {
    if (character == 0) break;
    std::array<uint8_t, 4> bytes{};
    const int size = ::u8_uctomb(bytes.data(), character, bytes.size());
    size > 0 ? out.append(reinterpret_cast<char*>(bytes.data()), size) : out.append("\uFFFD");
  }
}

}  // namespace

std::string style_of(const VTermScreenCell& cell) {
  const VTermScreenCellAttrs& has = cell.attrs;
  std::string style = "\033[0";
  if (has.bold != 0) style += ";1";
  if (has.font == kFaintFont) style += ";2";
  if (has.italic != 0) style += ";3";
  if (has.underline != 0) style += ";4";
  if (has.blink != 0) style += ";5";
  if (has.reverse != 0) style += ";7";
  if (has.strike != 0) style += ";9";
  return style + colour_of(cell.fg, 30) + colour_of(cell.bg, 40) + "m";
}

Row Row::of(std::span<const VTermScreenCell> cells) {
  Row row{.full = !cells.empty() && cells.back().chars[0] != 0};
  while (!cells.empty() && is_blank(cells.back())) cells = cells.first(cells.size() - 1);
  std::string style = kPlain;
  const VTermScreenCell* last = nullptr;
  for (const VTermScreenCell& cell : cells) {
    if (cell.chars[0] == kSecondHalf) continue;
    if (last == nullptr || !same_style(cell, *last)) {
      // An erased cell keeps the colours that were current, and shows only its background.
      if (std::string next = style_of(cell); next != style) row.styled += style = std::move(next);
    }
    last = &cell;
    append_characters(cell, row.styled);
  }
  if (style != kPlain) row.styled += kPlain;
  return row;
}

std::string Row::text(bool whole) const {
  std::string plain;
  for (size_t i = 0; i < styled.size(); ++i) {
    styled[i] == '\033' ? void(i = styled.find('m', i)) : void(plain += styled[i]);
    if (i == std::string::npos) break;
  }
  if (!whole) plain.erase(plain.find_last_not_of(' ') + 1);
  return plain;
}

}  // namespace jail::terminal
