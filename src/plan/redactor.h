// Removes secrets from command lines and other text, before jail stores or prints them. The
// supervisor and the subcommands use it, and it holds the secrets' values. The text is untrusted,
// and the time taken is linear in its length.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "policy/secret_text.h"
#include "sys/environment.h"
#include "sys/text.h"

namespace jail::plan {

struct PartialPlan;

/// Stands for a secret that was recognised by its name, its place or its form.
constexpr std::string_view kRedacted = "[redacted]";
/// Stands for the value of a variable.
std::string redacted_variable(const std::string& name);
/// True if `text` contains kRedacted or a redacted_variable().
bool is_redacted_text(std::string_view text);

class Redactor {
 public:
  Redactor() = default;
  /// Uses the run's patterns, the secrets that the plan has read so far, and the variables that
  /// hold one.
  explicit Redactor(const PartialPlan& plan);
  /// For a caller without a plan. It uses the built-in patterns and this process's variables.
  static const Redactor& standard();

  /// Replaces only what cannot be an ordinary word: known values, tokens with a known prefix,
  /// private keys and passwords in URLs. It suits jail's own sentences.
  std::string sentence(std::string text) const;
  /// Also replaces values that their names or places give away, as in "--password X", "API_KEY=X"
  /// and "Authorization: Bearer X", within an argument or across two. Applying it twice is
  /// harmless.
  sys::Strings command(sys::Strings arguments) const;
  std::string text(std::string text) const { return command({std::move(text)}).front(); }

  /// The names of the known secrets that occur in `arguments`.
  sys::Strings variables_in(const sys::Strings& arguments) const;

 private:
  struct Known {
    std::string name;
    std::string value;
  };

  Redactor(policy::TextPatterns patterns, const sys::Environment& variables);
  void add(const std::string& name, const std::string& value);
  std::string without_known(std::string text) const;

  policy::SecretMatcher matcher_;
  std::vector<Known> known_;  ///< Longest first.
};

}  // namespace jail::plan
