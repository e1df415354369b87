#include "terminal/tokenizer.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <utility>

namespace jail::terminal {
namespace {

using Kind = Token::Kind;

constexpr char kEscape = '\033';
constexpr char kCancel = '\030';
constexpr char kSubstitute = '\032';
constexpr size_t kMaxSequenceSize = 4096;

bool is_continuation(unsigned char byte) { return (byte & 0xc0) == 0x80; }
size_t length_led_by(unsigned char byte) { return std::countl_one(byte); }

/// How many bytes at the end of `text` are the start of a UTF-8 character.
size_t unfinished_tail(std::string_view text) {
  for (size_t tail = 1; tail <= std::min<size_t>(text.size(), 3); ++tail) {
    const unsigned char byte = text[text.size() - tail];
    if (!is_continuation(byte)) return length_led_by(byte) > tail && byte < 0xf8 ? tail : 0;
  }
  return 0;
}

/// The length of the control sequence that `bytes` start with, if it is there whole; otherwise 0.
size_t whole_csi(std::string_view bytes) {
  if (!bytes.starts_with("\033[")) return 0;
  bytes = bytes.substr(0, kMaxSequenceSize);
  const auto* last = std::find_if(bytes.begin() + 2, bytes.end(),
                                  [](char byte) { return byte < ' ' || byte >= '@'; });
  return last != bytes.end() && *last >= '@' && *last <= '~' ? last + 1 - bytes.begin() : 0;
}

}  // namespace

Csi::Csi(std::string_view bytes) : final_byte(bytes.back()) {
  bytes = bytes.substr(2, bytes.size() - 3);
  if (!bytes.empty() && bytes[0] >= '<' && bytes[0] <= '?') {
    marker = bytes[0];
    bytes.remove_prefix(1);
  }
  const size_t end = std::min(bytes.find_first_not_of("0123456789:;"), bytes.size());
  intermediates = bytes.substr(end);
  for (size_t at = 0; end > 0 && at <= end;) {
    const size_t next = std::min(bytes.find(';', at), end);
    parameters.push_back(bytes.substr(at, next - at));
    at = next + 1;
  }
}

unsigned Csi::number(size_t index, unsigned otherwise) const {
  if (index < parameters.size())
    std::from_chars(parameters[index].begin(), parameters[index].end(), otherwise);
  return otherwise;
}

void Tokenizer::feed(std::string_view bytes, const Sink& sink) {
  while (!bytes.empty()) {
    if (state_ == State::text) {
      bytes.remove_prefix(take_text(bytes, sink));
    } else if (step(bytes.front(), sink)) {
      bytes.remove_prefix(1);
    }
    if (pending_.size() >= kMaxSequenceSize && state_ != State::string_escape) {
      overlong_ = true;
      sink({Kind::junk, std::exchange(pending_, {})});
    }
  }
}

std::string Tokenizer::take_pending() {
  state_ = State::text;
  overlong_ = false;
  return std::exchange(pending_, {});
}

size_t Tokenizer::take_text(std::string_view bytes, const Sink& sink) {
  const size_t escape = bytes.front() == kEscape ? 0 : bytes.find(kEscape);
  const bool found = escape != std::string_view::npos;
  const size_t end = found ? escape : bytes.size() - unfinished_tail(bytes);
  if (end > 0) sink({Kind::text, bytes.substr(0, end)});
  if (const size_t size = whole_csi(bytes.substr(end)); size > 0) {
    sink({Kind::csi, bytes.substr(end, size)});
    return end + size;
  }
  pending_ = bytes.substr(end, found ? 1 : std::string_view::npos);
  if (!pending_.empty()) state_ = found ? State::escape : State::character;
  return end + pending_.size();
}

void Tokenizer::emit(Kind kind, const Sink& sink) {
  const bool whole = !overlong_;
  const std::string bytes = take_pending();
  if (!bytes.empty()) sink({whole ? kind : Kind::junk, bytes});
}

/// Takes one byte. Returns false if it belongs to the next token and has to be fed again.
bool Tokenizer::step(unsigned char byte, const Sink& sink) {
  const auto add = [&] { pending_ += static_cast<char>(byte); };
  switch (state_) {
    case State::character:
      if (!is_continuation(byte)) break;
      add();
      if (pending_.size() == length_led_by(pending_[0])) emit(Kind::text, sink);
      return true;
    case State::escape:
      return step_escape(byte, sink);
    case State::csi:
      if (byte < ' ' || byte > '~') break;
      add();
      if (byte >= '@') emit(Kind::csi, sink);
      return true;
    case State::string:
      if (byte == kCancel || byte == kSubstitute) break;
      add();
      if (byte == kEscape) state_ = State::string_escape;
      if (byte == '\a') emit(Kind::string, sink);
      return true;
    default:
      if (byte == '\\') {
        add();
        emit(Kind::string, sink);
        return true;
      }
      pending_.pop_back();  // That ESC starts the next sequence.
      emit(Kind::junk, sink);
      pending_ = kEscape;
      state_ = State::escape;
      return false;
  }
  emit(Kind::junk, sink);
  return false;
}

bool Tokenizer::step_escape(unsigned char byte, const Sink& sink) {
  if (byte < ' ' || byte > '~') {
    emit(Kind::junk, sink);
    return false;
  }
  const bool first = pending_.size() == 1 && !overlong_;
  pending_ += static_cast<char>(byte);
  if (first && byte == '[') {
    state_ = State::csi;
  } else if (first && std::string_view("]P_^X").find(pending_.back()) != std::string_view::npos) {
    state_ = State::string;
  } else if (byte >= '0') {
    emit(Kind::escape, sink);
  }
  return true;
}

}  // namespace jail::terminal
