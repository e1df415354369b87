#include "terminal/vterm_sanitizer.h"

#include <unistr.h>

#include <algorithm>

#include "sys/format.h"

namespace jail::terminal {
namespace {

constexpr size_t kMaxNumbers = 15;
constexpr unsigned kMaxNumber = 9999;
constexpr unsigned kMaxRepeats = 1000;

size_t count_numbers(std::string_view text) {
  return 1 + std::count(text.begin(), text.end(), ';') + std::count(text.begin(), text.end(), ':');
}

/// Passes each SGR attribute as a sequence of its own, so that a list of any length is safe.
void pass_style(const Csi& csi, std::string& out) {
  if (csi.parameters.empty()) out += "\033[m";
  for (size_t i = 0; i < csi.parameters.size(); ++i) {
    const unsigned code = csi.number(i);
    std::string attribute(csi.parameters[i]);
    if (code == 38 || code == 48 || code == 58) {
      if (attribute.size() == 2) {
        const size_t last =
            std::min(i + (csi.number(i + 1) == 2 ? 4 : 2), csi.parameters.size() - 1);
        while (i < last) attribute += sys::format(":{}", csi.number(++i));
      }
      // The standard form, 38:2::R:G:B, has an empty field for the colour space.
      if (const size_t gap = attribute.find("::"); gap != std::string::npos)
        attribute.erase(gap, 1);
      if (code == 58 || count_numbers(attribute) < 3) continue;
    }
    if (code >= 10 && code <= 19) continue;
    if (code == 2) attribute = "11";  // See kFaintFont.
    if (code == 22) attribute = "22;10";
    if (count_numbers(attribute) <= kMaxNumbers) out += "\033[" + attribute + "m";
  }
}

}  // namespace

void VtermSanitizer::pass_text(std::string_view text, std::string& out) {
  const auto is_printable_ascii = [](char byte) { return byte >= ' ' && byte <= '~'; };
  std::string_view last;
  while (!text.empty()) {
    if (const size_t run = std::ranges::find_if_not(text, is_printable_ascii) - text.begin();
        run > 0) {
      out += text.substr(0, run);
      last = text.substr(run - 1, 1);
      text.remove_prefix(run);
      continue;
    }
    ucs4_t character = 0;
    const int size =
        ::u8_mbtouc(&character, reinterpret_cast<const uint8_t*>(text.data()), text.size());
    const std::string_view bytes = character == 0xfffd ? "\uFFFD" : text.substr(0, size);
    if (character < 0x7f || character > 0x9f) out += bytes;
    if (character > 0x9f) last = bytes;
    text.remove_prefix(size);
  }
  if (!last.empty()) last_character_ = last;
}

void VtermSanitizer::pass(Token token, std::string& out) {
  if (token.kind == Token::Kind::text) return pass_text(token.bytes, out);
  // Double-size lines are left out: few terminals have them.
  if (token.kind == Token::Kind::escape && token.bytes.size() <= 3 && token.bytes[1] != '#')
    out += token.bytes;
  // A saved cursor may lie outside a screen that has shrunk.
  if (token.bytes == "\0338") out += kClampCursor;
  if (token.kind != Token::Kind::csi) return;
  const Csi csi(token.bytes);
  const bool plain = csi.marker == 0 && csi.intermediates.empty();
  if (plain && csi.final_byte == 'm') return pass_style(csi, out);
  // libvterm reads "ESC [ s" as setting the margins, which sends the cursor home.
  if (token.bytes == "\033[s") return pass({Token::Kind::escape, "\0337"}, out);
  if (token.bytes == "\033[u") return pass({Token::Kind::escape, "\0338"}, out);
  if (plain && csi.final_byte == 'b') {
    for (unsigned n = std::clamp(csi.number(0), 1U, kMaxRepeats); n > 0; --n)
      out += last_character_;
    return;
  }
  if (csi.intermediates.size() > 1 || csi.parameters.size() > kMaxNumbers) return;
  const auto rebuild = [&](size_t first, size_t end) {
    out += "\033[";
    if (csi.marker != 0) out += csi.marker;
    for (size_t i = first; i < end; ++i) {
      if (i > first) out += ';';
      if (!csi.parameters[i].empty()) out += std::to_string(std::min(csi.number(i), kMaxNumber));
    }
    out += csi.intermediates;
    out += csi.final_byte;
  };
  if (csi.marker != '?' || (csi.final_byte != 'h' && csi.final_byte != 'l'))
    return rebuild(0, csi.parameters.size());
  // libvterm reads only the first mode of a list, and does not know mode 47.
  for (size_t i = 0; i < csi.parameters.size(); ++i) {
    csi.number(i) == 47 ? void(out += sys::format("\033[?1047{}", csi.final_byte))
                        : rebuild(i, i + 1);
  }
}

}  // namespace jail::terminal
