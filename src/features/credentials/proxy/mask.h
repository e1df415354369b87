// Finds secrets in what servers send. It runs in the proxy process.
#pragma once

#include <bitset>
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

  /// Adding the same secret again does nothing.
  void add(const std::string& secret, const std::string& placeholder);

  /// Under Length::fixed, the placeholder is cut or padded to the secret's size.
  void apply(std::string& text, Length length = Length::free) const;
  void apply(proxy::HttpHead& head) const;
  /// How much of the end of `text` must wait for what follows.
  size_t undecided(std::string_view text) const;

 private:
  struct Form {
    std::string secret;
    std::string placeholder;
  };

  void add_form(std::string secret, std::string placeholder);

  std::vector<Form> forms_;
  std::bitset<256> alphabet_;
  size_t longest_ = 0;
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
