#include "terminal/keys.h"

#include "sys/error.h"
#include "sys/format.h"
#include "sys/text.h"

namespace jail::terminal {
namespace {

constexpr unsigned kShift = 1;
constexpr unsigned kAlt = 2;
constexpr unsigned kControl = 4;
constexpr unsigned kLocks = 64 | 128;
constexpr std::string_view kPasteStart = "\033[200~";
constexpr std::string_view kPasteEnd = "\033[201~";

/// A key that is a character has 'u' for its final byte, as in the kitty protocol.
struct Key {
  std::string_view name;
  unsigned number;
  char final_byte;
};

constexpr Key kKeys[] = {
    {"Enter", 13, 'u'},   {"Tab", 9, 'u'},      {"Escape", 27, 'u'},     {"Esc", 27, 'u'},
    {"Space", 32, 'u'},   {"BSpace", 127, 'u'}, {"Backspace", 127, 'u'}, {"Up", 1, 'A'},
    {"Down", 1, 'B'},     {"Right", 1, 'C'},    {"Left", 1, 'D'},        {"End", 1, 'F'},
    {"Home", 1, 'H'},     {"Insert", 2, '~'},   {"Delete", 3, '~'},      {"PageUp", 5, '~'},
    {"PageDown", 6, '~'}, {"F1", 1, 'P'},       {"F2", 1, 'Q'},          {"F3", 1, 'R'},
    {"F4", 1, 'S'},       {"F5", 15, '~'},      {"F6", 17, '~'},         {"F7", 18, '~'},
    {"F8", 19, '~'},      {"F9", 20, '~'},      {"F10", 21, '~'},        {"F11", 23, '~'},
    {"F12", 24, '~'}};

struct Chord {
  Key key;
  unsigned modifiers = 0;
};

Chord parse_chord(std::string_view written) {
  std::string_view name = written;
  unsigned modifiers = 0;
  for (; name.size() > 2 && name[1] == '-'; name.remove_prefix(2)) {
    const size_t which = std::string_view("smc").find(sys::lower(name.substr(0, 1)));
    if (which == std::string_view::npos) break;
    modifiers |= 1U << which;
  }
  if (name.size() == 1 && name[0] > ' ' && name[0] <= '~') {
    const char character = (modifiers & kControl) != 0 ? sys::lower(name)[0] : name[0];
    return {{name, static_cast<unsigned>(character), 'u'}, modifiers};
  }
  sys::Strings names;
  for (const Key& key : kKeys) {
    if (sys::lower(key.name) == sys::lower(name)) return {key, modifiers};
    names.emplace_back(key.name);
  }
  const std::string guess = sys::nearest(name, names);
  throw sys::Error(sys::format("there is no key called {}", written),
                   guess.empty() ? "write it like Enter, Escape, Up, F2, C-c, M-x or S-Tab"
                                 : sys::format("did you mean {}?", guess));
}

bool has_control_code(unsigned code) {
  return code == ' ' || (code >= '@' && code <= 'z' && code != '`');
}

char control_code(unsigned code) { return static_cast<char>(code & 0x1f); }

std::string encode_character(const Chord& chord, unsigned keyboard_flags) {
  const auto& [key, modifiers] = chord;
  const bool printable = key.number >= ' ' && key.number <= '~';
  const bool ambiguous = key.number == 27 || (modifiers & ~(printable ? kShift : 0)) != 0;
  if ((keyboard_flags & 1) != 0 && ambiguous) {
    return modifiers == 0 ? sys::format("\033[{}u", key.number)
                          : sys::format("\033[{};{}u", key.number, modifiers + 1);
  }
  if (key.number == '\t' && modifiers == kShift) return "\033[Z";
  char byte = static_cast<char>(key.number);
  if ((modifiers & kShift) != 0 && byte >= 'a' && byte <= 'z') byte -= 'a' - 'A';
  if ((modifiers & kControl) != 0 && has_control_code(key.number)) byte = control_code(key.number);
  return std::string((modifiers & kAlt) != 0 ? "\033" : "") + byte;
}

}  // namespace

std::string encode_key(std::string_view name, const ModeTracker& modes) {
  const Chord chord = parse_chord(name);
  const auto& [key, modifiers] = chord;
  if (key.final_byte == 'u') return encode_character(chord, modes.keyboard_flags());
  if (modifiers != 0) return sys::format("\033[{};{}{}", key.number, modifiers + 1, key.final_byte);
  if (key.final_byte == '~') return sys::format("\033[{}~", key.number);
  const bool shifted = key.final_byte >= 'P' || modes.has_application_cursor();
  return sys::format("\033{}{}", shifted ? 'O' : '[', key.final_byte);
}

std::string encode_paste(std::string_view text, const ModeTracker& modes) {
  std::string pasted(text);
  if (!modes.has_bracketed_paste()) return pasted;
  // An ESC could end the paste early, and the rest of the text would count as typed keys.
  std::erase(pasted, '\033');
  return sys::format("{}{}{}", kPasteStart, pasted, kPasteEnd);
}

bool is_reply(Token token) {
  if (token.kind != Token::Kind::csi) return token.kind == Token::Kind::string;
  const Csi csi(token.bytes);
  return csi.marker == '?' ||
         std::string_view("Rcnty").find(csi.final_byte) != std::string_view::npos;
}

KeyWatch::KeyWatch(std::string_view name) {
  if (name == "none") return;
  const auto [key, modifiers] = parse_chord(name);
  if (modifiers != kControl || key.final_byte != 'u' || !has_control_code(key.number) ||
      key.number == '[') {
    throw sys::Error(sys::format("{} cannot be the detach key", name),
                     "choose a control key, such as C-q or C-]");
  }
  letter_ = static_cast<char>(key.number);
}

/// Recognises the key as the kitty protocol and xterm's modifyOtherKeys encode it.
bool KeyWatch::is_key(const Csi& csi) const {
  const bool kitty = csi.final_byte == 'u' && csi.marker == 0;
  if (!letter_ || !(kitty || (csi.final_byte == '~' && csi.number(0) == 27))) return false;
  return csi.number(kitty ? 0 : 2) == static_cast<unsigned>(*letter_) &&
         ((csi.number(1, 1) - 1) & ~kLocks) == kControl && !csi.parameters[1].ends_with(":3");
}

bool KeyWatch::feed(std::string_view keys, std::string& passed) {
  bool found = false;
  tokens_.feed(keys, [&](Token token) {
    if (found) return;
    if (token.bytes == kPasteStart || token.bytes == kPasteEnd)
      pasting_ = token.bytes == kPasteStart;
    size_t at = std::string_view::npos;
    if (token.kind == Token::Kind::text && letter_) at = token.bytes.find(control_code(*letter_));
    if (token.kind == Token::Kind::csi && is_key(Csi(token.bytes))) at = 0;
    found = !pasting_ && at != std::string_view::npos;
    passed += found ? token.bytes.substr(0, at) : token.bytes;
  });
  return found;
}

}  // namespace jail::terminal
