// Finds secrets in a text, by the patterns under `secrets` in the profiles. The supervisor uses it
// on files, on the agent's settings and on what it logs. The text is untrusted, so the time taken
// is linear in its length.
#pragma once

#include <bitset>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "policy/origin.h"

namespace jail::policy {

/// The keys under `secrets`. Read them with `policy.sections.get<TextPatterns>()`.
struct TextPatterns {
  List<std::string> private_keys;
  List<std::string> tokens;
  List<std::string> names;
  List<std::string> random_names;
  List<std::string> not_names;
  List<std::string> not_values;
};

/// Where a secret lies in a text. The range holds the value alone, without its name or its quotes.
struct SecretSpan {
  enum class Kind { private_key, token, url_password, named_value };

  Kind kind = Kind::token;
  size_t begin = 0;
  size_t end = 0;
  Origin origin;  ///< Of the pattern that matched. A password in a URL needs none.
};

/// Such as "a private key".
std::string_view describe(SecretSpan::Kind kind);

/// It keeps a copy of the patterns, and several threads may use it at once.
class SecretMatcher {
 public:
  SecretMatcher() = default;
  explicit SecretMatcher(TextPatterns patterns);

  /// The first secret that starts at or after `from`. A named value may be written NAME=VALUE,
  /// NAME: VALUE, "NAME": "VALUE", --NAME VALUE or <NAME>VALUE</NAME>. A scheme before it, such as
  /// Bearer, is not part of it.
  std::optional<SecretSpan> find(std::string_view text, size_t from = 0) const;
  /// In order, and without overlaps.
  std::vector<SecretSpan> find_all(std::string_view text) const;
  /// `text` with `replacement` in place of each secret.
  std::string redact(std::string_view text, std::string_view replacement) const;

  /// For a name and a value that are already apart, such as a variable, a header, or an option and
  /// the next argument: true if the name makes the value a secret, or if the value contains one.
  bool is_secret(std::string_view name, std::string_view value) const;
  /// True if a secret is usually kept under `name`: GITHUB_PAT, apiKey, --api-key.
  bool is_secret_name(std::string_view name) const;
  /// False for what only refers to a secret or stands in for one, such as $TOKEN, <your key> or a
  /// path, and for switches, small numbers and versions.
  bool is_literal(std::string_view value) const;

 private:
  struct NameRule {
    const Origin* origin = nullptr;
    bool needs_random_value = false;
  };

  NameRule rule_for(std::string_view name) const;
  bool is_dummy(std::string_view value) const;
  std::optional<SecretSpan> prefixed_at(std::string_view text, size_t at) const;
  std::optional<SecretSpan> url_password_at(std::string_view text, size_t colon) const;
  std::optional<SecretSpan> named_value_at(std::string_view text, size_t separator) const;

  TextPatterns patterns_;
  // Quick filters. Each has a bit for the hash of a pattern's first or last three letters.
  std::bitset<4096> openings_;  ///< Of the tokens and the private keys.
  std::bitset<4096> endings_;   ///< Of the secret names.
};

}  // namespace jail::policy
