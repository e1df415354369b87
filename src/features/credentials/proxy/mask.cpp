#include "features/credentials/proxy/mask.h"

#include <algorithm>
#include <cstring>

#include "features/credentials/settings.h"
#include "sys/codec.h"

namespace jail::credentials {
namespace {

/// The least text that is searched for every form, from a word that is long enough to be a secret.
constexpr size_t kMinStretch = 4096;

bool holds(std::string_view text, std::string_view part) {
  return memmem(text.data(), text.size(), part.data(), part.size()) != nullptr;
}

/// The base64 digits that depend on `secret` alone, when `before` other bytes precede it.
std::string base64_core(const std::string& secret, size_t before) {
  const size_t first = (before * 8 + 5) / 6;
  const size_t end = (before + secret.size()) * 8 / 6;
  return sys::to_base64(std::string(before, '\0') + secret).substr(first, end - first);
}

std::string json_escaped(const std::string& text) {
  return sys::replace_all(sys::replace_all(text, "\\", "\\\\"), "\"", "\\\"");
}

}  // namespace

Masks::Masks() {
  for (unsigned byte = 0; byte < 128; ++byte)
    in_word_.at(byte) = sys::is_alphanumeric(static_cast<char>(byte));
  for (const char c : std::string_view("-_.+/=")) in_word_.at(static_cast<uint8_t>(c)) = true;
}

void Masks::add(const std::string& secret, const std::string& placeholder) {
  if (secret.size() < kMinMaskedSize) return;
  if (std::ranges::find(forms_, secret, &Form::secret) != forms_.end()) return;
  for (const std::string& form :
       {secret, sys::percent_encode(secret), sys::percent_encode(secret, "/"), json_escaped(secret),
        sys::replace_all(json_escaped(secret), "/", "\\/")}) {
    add_form(form, placeholder);
  }
  for (size_t before = 0; before < 3; ++before) {
    const std::string core = base64_core(secret, before);
    add_form(core, std::string(core.size(), 'A'));
  }
}

void Masks::add_login(const std::string& encoded, const std::string& placeholder) {
  constexpr size_t kMaxLogins = 32;
  constexpr size_t kMaxLoginSize = 512;
  const size_t known = forms_.size();
  if (logins_ < kMaxLogins && encoded.size() <= kMaxLoginSize &&
      placeholder.size() <= kMaxLoginSize)
    add(encoded, placeholder);
  if (forms_.size() > known) ++logins_;
}

void Masks::add_form(std::string secret, std::string placeholder) {
  if (std::ranges::find(forms_, secret, &Form::secret) != forms_.end()) return;
  for (const char c : secret) in_word_.at(static_cast<uint8_t>(c)) = true;
  longest_ = std::max(longest_, secret.size());
  // Longest first, in case one secret is part of another.
  const auto shorter = [&](const Form& form) { return form.secret.size() < secret.size(); };
  const auto place = std::ranges::find_if(forms_, shorter);
  forms_.insert(place, {std::move(secret), std::move(placeholder)});
}

/// The first place from `from` on where as many bytes of a word follow as the shortest form has.
/// It reads each candidate from its end, so it skips most of a text that has only short words.
size_t Masks::find_long_word(std::string_view text, size_t from) const {
  const size_t shortest = forms_.back().secret.size();
  // The bytes from `from` up to `checked` are known to be in a word.
  for (size_t checked = from; from + shortest <= text.size();) {
    const size_t end = from + shortest;
    size_t start = end;
    while (start > checked && in_word_[static_cast<uint8_t>(text[start - 1])]) --start;
    if (start == checked) return from;
    from = start;
    checked = end;
  }
  return std::string_view::npos;
}

bool Masks::occur_in(std::string_view text) const {
  if (forms_.empty()) return false;
  const size_t stretch = std::max(kMinStretch, 4 * longest_);
  for (size_t at = 0; (at = find_long_word(text, at)) != std::string_view::npos; at += stretch) {
    const std::string_view part = text.substr(at, stretch + longest_);
    if (std::ranges::any_of(forms_, [&](const Form& form) { return holds(part, form.secret); }))
      return true;
  }
  return false;
}

void Masks::apply(std::string& text, Length length) const {
  if (!occur_in(text)) return;
  for (const auto& [secret, placeholder] : forms_) {
    if (!holds(text, secret)) continue;
    std::string mask = placeholder;
    if (length == Length::fixed) mask.resize(secret.size(), '*');
    text = sys::replace_all(std::move(text), secret, mask);
  }
}

void Masks::apply(proxy::HttpHead& head) const {
  apply(head.reason);
  for (auto& field : head.fields) {
    apply(field.name);
    apply(field.value);
  }
}

// Holding back only what starts a secret would tell the command, by the pause, whether a guess at
// its first characters was right. So the whole of an unfinished word waits.
size_t Masks::undecided(std::string_view text) const {
  const auto in_word = [&](char c) { return in_word_[static_cast<uint8_t>(c)]; };
  size_t count = 0;
  while (count < std::min(text.size(), longest_) && in_word(text[text.size() - 1 - count])) ++count;
  return count;
}

std::string MaskedFlow::pass(std::string piece, bool last) {
  piece.insert(0, held_);
  masks_.apply(piece, length_);
  const size_t ready = piece.size() - (last ? 0 : masks_.undecided(piece));
  held_.assign(piece, ready);
  piece.resize(ready);
  return piece;
}

}  // namespace jail::credentials
