// Replaces secrets in responses with their placeholders. It runs in the proxy process, and the
// responses are not trusted.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "proxy/http/head.h"

namespace jail::credentials {

/// Takes secrets out of what goes into the jail: as they are, percent-encoded, escaped for JSON,
/// or anywhere in base64.
class Masks {
 public:
  enum class Length : uint8_t { free, fixed };

  Masks();

  /// Adding the same secret again does nothing.
  void add(const std::string& secret, const std::string& placeholder);

  /// As add(), for the base64 of a Basic login. The command chooses its user name, so only a
  /// limited number and size are kept.
  void add_login(const std::string& encoded, const std::string& placeholder);

  /// Under Length::fixed, the placeholder is cut or padded to the secret's size.
  void apply(std::string& text, Length length = Length::free) const;
  void apply(proxy::HttpHead& head) const;
  /// How many bytes at the end of `text` could be the start of a secret, and must be held back.
  size_t undecided(std::string_view text) const;

 private:
  struct Form {
    std::string secret;
    std::string placeholder;
  };

  void add_form(std::string secret, std::string placeholder);
  size_t find_long_word(std::string_view text, size_t from) const;
  bool occur_in(std::string_view text) const;

  std::vector<Form> forms_;
  /// The bytes that words consist of: those usual in tokens, and all that any form has.
  std::array<bool, 256> in_word_{};
  size_t longest_ = 0;
  size_t logins_ = 0;
};

/// Masks a text that arrives in pieces.
class MaskedFlow {
 public:
  MaskedFlow(const Masks& masks, Masks::Length length) : masks_(masks), length_(length) {}

  /// Returns what may go on now.
  std::string pass(std::string piece, bool last);

 private:
  const Masks& masks_;
  Masks::Length length_;
  std::string held_;
};

}  // namespace jail::credentials
