#include "terminal/clipboard_filter.h"

#include <algorithm>
#include <cstdint>
#include <cstring>

namespace jail::terminal {
namespace {

constexpr unsigned char kBell = 0x07;
constexpr unsigned char kCancelByte = 0x18;
constexpr unsigned char kSubstituteByte = 0x1a;
constexpr unsigned char kEscapeByte = 0x1b;
constexpr unsigned char kDelete = 0x7f;
// The first byte of the UTF-8 form of the two C1 controls below.
constexpr unsigned char kC1Lead = 0xc2;
constexpr unsigned char kC1End = 0x9c;
constexpr unsigned char kC1Command = 0x9d;

constexpr size_t kMaxHeld = 64;
constexpr std::string_view kClipboardCommands[] = {"52;", "5522;", "1337;Copy"};

bool cancels(unsigned char byte) { return byte == kCancelByte || byte == kSubstituteByte; }

/// Terminals ignore these bytes within a sequence, so the filter must too, or they could disguise
/// one.
bool is_skipped(unsigned char byte) {
  return (byte < 0x20 && byte != kEscapeByte && !cancels(byte)) || byte == kDelete;
}

int continuations_after(unsigned char lead) {
  if (lead < 0xc2 || lead > 0xf4) return 0;
  return lead < 0xe0 ? 1 : (lead < 0xf0 ? 2 : 3);
}

/// How many bytes at the start of `text` would pass unchanged and leave no sequence unfinished:
/// ASCII, whole UTF-8 characters other than C1 controls, and "ESC [".
size_t harmless_prefix(std::string_view text) {
  constexpr uint64_t kEach = 0x0101010101010101;
  const char* at = text.begin();
  while (at != text.end()) {
    const auto left = static_cast<size_t>(text.end() - at);
    if (uint64_t word = 0; left >= sizeof word) {
      // Tests eight bytes at a time for a high bit or an ESC. The XOR turns only an ESC into zero,
      // and the subtraction then sets that byte's high bit.
      std::memcpy(&word, at, sizeof word);
      const uint64_t special = (word | ((word ^ kEach * kEscapeByte) - kEach)) & kEach * 0x80;
      if (special == 0) {
        at += sizeof word;
        continue;
      }
    }
    while (at != text.end() && *at != kEscapeByte && static_cast<unsigned char>(*at) < 0x80) ++at;
    if (at == text.end()) break;
    const unsigned char lead = *at;
    const int due = lead == kEscapeByte ? 1 : continuations_after(lead);
    if (due == 0 || lead == kC1Lead || due >= text.end() - at) break;
    const auto follows = [lead](unsigned char byte) {
      return lead == kEscapeByte ? byte == '[' : (byte & 0xc0) == 0x80;
    };
    if (!std::all_of(at + 1, at + 1 + due, follows)) break;
    at += 1 + due;
  }
  return at - text.begin();
}

}  // namespace

void ClipboardFilter::feed(std::string_view bytes, std::string& out) {
  while (!bytes.empty()) {
    if (const size_t plain = state_ == State::text ? harmless_prefix(bytes) : 0; plain > 0) {
      out += bytes.substr(0, plain);
      bytes.remove_prefix(plain);
      continuations_ = 0;
      left_open_ = false;
    } else {
      step(bytes.front(), out);
      bytes.remove_prefix(1);
    }
  }
}

void ClipboardFilter::finish(std::string& out) {
  if (state_ == State::escape || state_ == State::lead_byte) release(out);
}

void ClipboardFilter::step(unsigned char byte, std::string& out) {
  switch (state_) {
    case State::text:
      return step_text(byte, out);
    case State::lead_byte:
    case State::escape:
      if (byte == (state_ == State::escape ? ']' : kC1Command)) {
        held_ += static_cast<char>(byte);
        command_.clear();
        state_ = State::command;
      } else if (state_ == State::escape && is_skipped(byte)) {
        // The terminal still waits for the sequence's next byte, however many ignored bytes come.
        held_ += static_cast<char>(byte);
        if (held_.size() > kMaxHeld) {
          release(out);
          state_ = State::escape;
          left_open_ = true;
        }
      } else {
        release(out);
        left_open_ = true;
        step_text(byte, out);
      }
      return;
    case State::command:
      return step_command(byte, out);
    case State::dropping:
    case State::dropping_escape:
      return step_dropping(byte, out);
  }
}

void ClipboardFilter::step_text(unsigned char byte, std::string& out) {
  const bool within_character = continuations_ > 0 && (byte & 0xc0) == 0x80;
  const bool cuts_character = continuations_ > 0 && !within_character;
  continuations_ = within_character ? continuations_ - 1 : continuations_after(byte);
  if (byte == kEscapeByte || byte == kC1Lead || (byte == kC1Command && !within_character)) {
    held_ = static_cast<char>(byte);
    command_.clear();
    left_open_ = left_open_ || cuts_character;
    state_ =
        byte == kEscapeByte ? State::escape : (byte == kC1Lead ? State::lead_byte : State::command);
  } else {
    out += static_cast<char>(byte);
    left_open_ = false;
  }
}

void ClipboardFilter::step_command(unsigned char byte, std::string& out) {
  const bool number_is_padded = command_.empty() && (byte == '0' || byte == '+' || byte == ' ');
  if ((is_skipped(byte) && byte != kBell) || number_is_padded) {
    held_ += static_cast<char>(byte);
    if (held_.size() > kMaxHeld) drop(out);  // Only an attempt at disguise pads an OSC this much.
    return;
  }
  command_ += static_cast<char>(byte);
  for (const std::string_view clipboard : kClipboardCommands) {
    if (clipboard == command_) return drop(out);
    if (clipboard.starts_with(command_)) {
      held_ += static_cast<char>(byte);
      return;
    }
  }
  release(out);
  left_open_ = true;
  step_text(byte, out);
}

void ClipboardFilter::step_dropping(unsigned char byte, std::string& out) {
  if (state_ == State::dropping_escape && byte != '\\' && byte != kEscapeByte) {
    // The start of another sequence ends the dropped one, and must itself be passed on.
    held_ = static_cast<char>(kEscapeByte);
    state_ = State::escape;
    return step(byte, out);
  }
  const bool ends = byte == kBell || cancels(byte) || byte == kC1End ||
                    (state_ == State::dropping_escape && byte == '\\');
  state_ = ends ? State::text : (byte == kEscapeByte ? State::dropping_escape : State::dropping);
}

void ClipboardFilter::release(std::string& out) {
  out += held_;
  held_.clear();
  state_ = State::text;
}

void ClipboardFilter::drop(std::string& out) {
  // Cancel an unfinished sequence, or the bytes before and after the dropped ones could join into a
  // clipboard sequence.
  if (left_open_) out += static_cast<char>(kCancelByte);
  left_open_ = false;
  continuations_ = 0;
  held_.clear();
  state_ = State::dropping;
  ++dropped_;
}

}  // namespace jail::terminal
