#include "terminal/modes.h"

#include <algorithm>

#include "sys/format.h"

namespace jail::terminal {
namespace {

constexpr size_t kMaxKeyboardLevels = 64;
constexpr unsigned kSynchronised = 2026;
// DEC private modes: cursor keys, mouse, focus, paste, synchronised output, theme reports.
constexpr unsigned kOffByDefault[] = {1,    9,    1000, 1002, 1003,          1005, 1006,
                                      1015, 1016, 1004, 2004, kSynchronised, 2031};
// Line wrap, and the cursor's visibility.
constexpr unsigned kOnByDefault[] = {7, 25};

bool is_among(unsigned mode, const auto& modes) {
  return std::find(std::begin(modes), std::end(modes), mode) != std::end(modes);
}

std::string switch_mode(unsigned mode, bool on) {
  return sys::format("\033[?{}{}", mode, on ? 'h' : 'l');
}

std::string pop_keyboard(const std::vector<unsigned>& stack) {
  return stack.empty() ? "" : sys::format("\033[<{}u", stack.size());
}

constexpr size_t kScanSize = 512;

/// False if every sequence that starts in the first kScanSize bytes at `bytes` only draws. It reads
/// two bytes more. There is no branch in the loop, so that the compiler vectorises it.
bool may_set_modes(const char* bytes) {
  const auto within = [](char byte, char first, char last) -> unsigned char {
    return static_cast<unsigned char>(byte - first) <= last - first ? 1 : 0;
  };
  const auto is = [&](char byte, char wanted) { return within(byte, wanted, wanted); };
  unsigned char found = 0;
  for (size_t i = 0; i < kScanSize; ++i) {
    const char next = bytes[i + 1];
    const char third = bytes[i + 2];
    const int before_final = within(bytes[i], '0', ';') | is(bytes[i], '[');
    const int odd_start = is(bytes[i], '\033') & ((is(next, '[') ^ 1) | within(third, '<', '?'));
    const int odd_end = before_final & (is(next, 'r') | (is(next, ' ') & is(third, 'q')));
    found |= static_cast<unsigned char>(odd_start | odd_end);
  }
  return found != 0;
}

}  // namespace

bool is_screen_mode(unsigned mode) { return mode == 47 || mode == 1047 || mode == 1049; }

void ModeTracker::feed(std::string_view bytes) {
  const Tokenizer::Sink track = [this](Token token) {
    // Most sequences only draw, and are not worth parsing.
    if (token.kind == Token::Kind::csi) {
      const bool has_marker = token.bytes[2] >= '<' && token.bytes[2] <= '?';
      const char last = token.bytes.back();
      if (has_marker || last == 'q' || last == 'r') follow(Csi(token.bytes));
    }
    if (token.kind != Token::Kind::escape) return;
    if (token.bytes == "\033=" || token.bytes == "\033>") keypad_ = token.bytes[1] == '=';
    if (token.bytes == "\033c") {
      changed_.clear();
      keyboard_ = {};
      margins_.clear();
      alternate_ = other_keys_ = cursor_style_ = 0;
      keypad_ = false;
    }
  };
  for (; bytes.size() >= kScanSize + 2; bytes.remove_prefix(kScanSize)) {
    std::string_view part = bytes.substr(0, kScanSize);
    const size_t first = part.find('\033');
    // An ESC ends whatever came before it, so all from the first to the last can be left out.
    if (first != std::string_view::npos && !may_set_modes(part.data())) {
      tokens_.feed(part.substr(0, first), track);
      part.remove_prefix(part.rfind('\033'));
    }
    tokens_.feed(part, track);
  }
  tokens_.feed(bytes, track);
}

void ModeTracker::follow(const Csi& csi) {
  const char last = csi.final_byte;
  if (last == 'q' && csi.marker == 0 && csi.intermediates == " ") cursor_style_ = csi.number(0);
  if (!csi.intermediates.empty()) return;
  if (csi.marker == '?' && (last == 'h' || last == 'l')) {
    for (size_t i = 0; i < csi.parameters.size(); ++i) set_mode(csi.number(i), last == 'h');
  } else if (last == 'u') {
    follow_keyboard(csi);
  } else if (csi.marker == '>' && last == 'm' && csi.number(0) == 4) {
    other_keys_ = csi.number(1);
  } else if (csi.marker == 0 && last == 'r') {
    margins_ = csi.number(1) == 0 && csi.number(0) <= 1
                   ? ""
                   : sys::format("\033[{};{}r", csi.number(0), csi.number(1));
  }
}

void ModeTracker::set_mode(unsigned mode, bool on) {
  if (is_screen_mode(mode)) {
    alternate_ = on ? mode : 0;
  } else if (is_among(mode, kOffByDefault) ? on : is_among(mode, kOnByDefault) && !on) {
    changed_.insert(mode);
  } else {
    changed_.erase(mode);
  }
}

void ModeTracker::follow_keyboard(const Csi& csi) {
  std::vector<unsigned>& stack = keyboard_.at(on_alternate_screen() ? 1 : 0);
  const unsigned flags = csi.number(0);
  if (csi.marker == '>' && stack.size() < kMaxKeyboardLevels) {
    stack.push_back(flags);
  } else if (csi.marker == '<') {
    stack.resize(stack.size() - std::min<size_t>(stack.size(), csi.number(0, 1)));
  } else if (csi.marker == '=') {
    if (stack.empty()) stack.push_back(0);
    const unsigned how = csi.number(1, 1);
    stack.back() = how == 2 ? stack.back() | flags : how == 3 ? stack.back() & ~flags : flags;
  }
}

unsigned ModeTracker::keyboard_flags() const {
  const std::vector<unsigned>& stack = keyboard_.at(on_alternate_screen() ? 1 : 0);
  return stack.empty() ? 0 : stack.back();
}

std::string ModeTracker::reset_sequence() const {
  std::string reset = margins_.empty() ? "" : "\0337\033[r\0338";
  if (on_alternate_screen()) reset += pop_keyboard(keyboard_[1]) + switch_mode(alternate_, false);
  reset += pop_keyboard(keyboard_[0]);
  if (other_keys_ != 0) reset += "\033[>4m";
  if (cursor_style_ != 0) reset += "\033[0 q";
  if (keypad_) reset += "\033>";
  for (const unsigned mode : changed_) reset += switch_mode(mode, is_among(mode, kOnByDefault));
  return reset.empty() ? reset : reset + "\033[0m";
}

std::string ModeTracker::push_keyboard(bool alternate) const {
  std::string pushes;
  for (const unsigned flags : keyboard_.at(alternate ? 1 : 0))
    pushes += sys::format("\033[>{}u", flags);
  return pushes;
}

std::string ModeTracker::screen_sequence() const {
  if (!on_alternate_screen()) return push_keyboard(false);
  return push_keyboard(false) + switch_mode(alternate_, true) + push_keyboard(true);
}

std::string ModeTracker::input_sequence() const {
  std::string modes = margins_;
  if (other_keys_ != 0) modes += sys::format("\033[>4;{}m", other_keys_);
  if (cursor_style_ != 0) modes += sys::format("\033[{} q", cursor_style_);
  if (keypad_) modes += "\033=";
  for (const unsigned mode : changed_) {
    // Synchronised output would keep the repainted screen from showing.
    if (mode != kSynchronised) modes += switch_mode(mode, !is_among(mode, kOnByDefault));
  }
  return modes;
}

}  // namespace jail::terminal
