// Makes the copies of an agent's settings that a jail gets, which hold no secret, and records what
// they lack. The process that makes the plan runs it, on the user's own files and on a project's,
// which are untrusted.
#pragma once

#include <map>
#include <optional>

#include "features/agent_settings/secret_finder.h"
#include "host/document.h"
#include "plan/plan.h"

namespace jail::agent_settings {

/// The placeholder for every secret that is not brokered. It is the same everywhere, so a rule that
/// quotes a server's command line still matches that server.
constexpr std::string_view kLeftOutMark = "jailplaceholder-left-out";

/// In the plan's findings: the placeholders of the secrets that `found_in` brokers, by each secret
/// as it is written. Never print a key.
struct BrokeredSettings {
  std::map<std::string, std::string, std::less<>> placeholders;
};

/// In the plan's findings: the keys in the user's settings that arrive as they are, because they
/// are exposed or too plain to be secrets. Never print one.
struct ArrivedKeys {
  sys::Strings values;
};

/// In the plan's findings: changes to the user's settings that are made before they are filtered.
struct Rewrites {
  struct Patch {
    std::string pointer;  ///< As in RFC 6901. A document that has nothing there stays as it is.
    std::shared_ptr<const host::Json> change;  ///< A merge patch, as in RFC 7386.
  };
  /// By the file's path as it is shown. A file with an entry, even an empty one, never counts as
  /// clean, since its patches depend on more than its content.
  std::map<std::string, std::vector<Patch>, std::less<>> files;
};

/// Something of the user's that the command does not get.
struct Omission {
  std::string name;    ///< A setting's dotted key, a variable, or the path of a file.
  std::string source;  ///< The file or variable that holds it.
  std::string remedy;  ///< The option that lets it in. Empty if `problem` is set.
  std::string problem;
};

/// In the plan's findings.
struct Omissions {
  std::vector<Omission> list;
};

/// True if settings.expose lets the real value of this setting in.
bool is_exposed(const policy::Policy& policy, const std::string& name);
bool is_exposed_file(const plan::PartialPlan& plan, const std::string& path);

class SettingsFilter {
 public:
  /// The argument has to outlive it.
  explicit SettingsFilter(const plan::PartialPlan& plan);
  /// Without a plan it knows no placeholders, and exposes nothing.
  explicit SettingsFilter(const policy::Policy& policy) : finder_(policy) {}

  /// Puts placeholders in place of the secrets that the plan brokers, and changes nothing else.
  std::string with_placeholders(std::string text) const;
  /// True if `value` is such a placeholder.
  bool is_placeholder(const std::string& value) const;

  /// Filters a parsed document. A key whose whole value is a secret is removed, so that a variable
  /// of the same name can take its place. Elsewhere a secret becomes kLeftOutMark.
  host::Json document(host::Json parsed, const std::string& source);

  /// The text of the file `path` with a placeholder for each secret. Every key stays, and so do the
  /// comments and the layout wherever that is possible. The format follows from the file's name.
  /// Empty if the file holds a secret that cannot be replaced in its encoding.
  std::optional<std::string> file(const std::string& path, const std::string& text);

  /// The value that a variable gets. Empty if all of it is a secret.
  std::optional<std::string> variable(const std::string& name, const std::string& value);

  /// How many secrets it has met so far, exposed ones included.
  size_t count() const { return count_; }
  /// The secrets that were left out. Never print one.
  const std::vector<plan::Secret>& secrets() const { return secrets_; }
  /// Adds what it has met, and `more`, to the plan's Omissions, ArrivedKeys and secrets.
  void report(const std::vector<Omission>& more, plan::Additions& out) const;

 private:
  struct Walk;

  std::string replace(const std::string& text, const Spans& spans, const Omission& omission);
  void rewrite(host::Json& parsed, const std::string& source);
  bool is_already_masked(std::string_view value) const;
  bool filter_value(host::Json& value, const std::string& parent, const std::string& name,
                    const std::string& dotted, Walk& walk);
  void filter_table(host::Json& table, const std::string& name, const std::string& dotted,
                    Walk& walk);
  std::string filter_document_text(const std::string& name, const std::string& text,
                                   const Omission& whole);

  const plan::PartialPlan* plan_ = nullptr;
  SecretFinder finder_;
  std::vector<plan::Secret> brokered_;  ///< Longest first.
  std::vector<Omission> omissions_;
  std::vector<plan::Secret> secrets_;
  sys::Strings exposed_;
  size_t count_ = 0;
};

/// True for the name of a file that SettingsFilter::file() reads as settings, and not as prose.
bool is_settings_file(const std::string& name);

}  // namespace jail::agent_settings
