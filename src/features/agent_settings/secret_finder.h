// Tells which parts of an agent's setting are secrets, by what they look like and by where they
// stand. The process that makes the plan runs it. The text may come from a project, which is
// untrusted, so the time taken is linear in its length.
#pragma once

#include <string_view>
#include <vector>

#include "policy/policy.h"
#include "policy/secret_text.h"

namespace jail::agent_settings {

/// Where a text stands. More values count as secrets in each place than in the one before it.
enum class Place {
  prose,     ///< Instructions and source code, where a named value has to look generated too.
  setting,   ///< What the patterns under `secrets` match.
  command,   ///< A command line or a server's URL: also any long word that looks generated.
  variable,  ///< A variable or a header: any value that is not plainly something else.
};

struct Span {
  size_t begin;
  size_t end;

  std::string_view in(std::string_view text) const { return text.substr(begin, end - begin); }
};
/// In order, and without overlaps.
using Spans = std::vector<Span>;

/// True for words, numbers and versions, such as "us-east-1" or "repos,issues".
bool is_plain(std::string_view value);
/// True if `secret` is unlike any ordinary word, so that it can be replaced wherever it occurs.
bool is_distinctive(std::string_view secret);
/// True if the setting `name`, in a table called `parent`, holds the name of a variable and not its
/// value, as under "env_headers" or "token_env_var".
bool names_variable(std::string_view parent, std::string_view name, std::string_view value);
/// `value` without a leading "Bearer ", which is no part of the secret.
std::string_view without_scheme(std::string_view value);

class SecretFinder {
 public:
  /// `policy` has to outlive it.
  explicit SecretFinder(const policy::Policy& policy);

  /// The place of the value of `name`, in a table or a list that is called `parent`.
  Place place_of(std::string_view parent, std::string_view name) const;

  Spans in_text(std::string_view text, Place place) const;
  /// `name` is a key, a variable, a header, or the option that comes before an argument.
  Spans in_value(std::string_view name, std::string_view value, Place place) const;
  /// For YAML, in which a value's place follows from the keys above it.
  Spans in_yaml(std::string_view text) const;
  /// For a list of headers or variables, and for a document that cannot be parsed: each NAME: VALUE
  /// or NAME=VALUE is judged as a variable.
  Spans in_pairs(std::string_view text) const;

 private:
  bool is_named_secret(std::string_view name, std::string_view value, Place place) const;
  bool is_plain_name(std::string_view name) const;

  const policy::Policy& policy_;
  policy::SecretMatcher matcher_;
};

}  // namespace jail::agent_settings
