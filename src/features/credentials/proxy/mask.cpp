#include "features/credentials/proxy/mask.h"

#include <algorithm>
#include <cstring>

#include "features/credentials/settings.h"
#include "sys/codec.h"

namespace jail::credentials {
namespace {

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

void Masks::add_form(std::string secret, std::string placeholder) {
  if (std::ranges::find(forms_, secret, &Form::secret) != forms_.end()) return;
  for (const char c : secret) alphabet_.set(static_cast<uint8_t>(c));
  longest_ = std::max(longest_, secret.size());
  // Longest first, in case one secret is part of another.
  const auto shorter = [&](const Form& form) { return form.secret.size() < secret.size(); };
  const auto place = std::ranges::find_if(forms_, shorter);
  forms_.insert(place, {std::move(secret), std::move(placeholder)});
}

void Masks::apply(std::string& text, Length length) const {
  for (const auto& [secret, placeholder] : forms_) {
    if (memmem(text.data(), text.size(), secret.data(), secret.size()) == nullptr) continue;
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
  const auto in_word = [&](char c) {
    return sys::is_alphanumeric(c) || alphabet_[static_cast<uint8_t>(c)] ||
           std::string_view("-_.+/=").find(c) != std::string_view::npos;
  };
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
