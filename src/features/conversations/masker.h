// Overwrites the secrets in a conversation or a note with asterisks, before it goes into a jail.
// The supervisor runs it, and it holds the secrets' values. The text quotes whatever an agent has
// read, so it is untrusted, and the time taken is linear in its length.
#pragma once

#include "features/agent_settings/secret_finder.h"
#include "plan/plan.h"

namespace jail::conversations {

/// No text changes its length, because an agent may refer to a record by its offset.
class Masker {
 public:
  /// With the profiles' patterns alone. `policy` must outlive it.
  explicit Masker(const policy::Policy& policy) : finder_(policy) {}
  /// Also with the values that the run keeps from the command: credentials, the user's secret
  /// variables, and those in masked files such as .env. `read_later` are those that the plan lacks.
  explicit Masker(const plan::PartialPlan& plan, std::span<const plan::Secret> read_later = {});

  void mask_text(std::string& text) const;
  /// For whole lines of JSON Lines, which stay valid.
  void mask_records(std::string& lines) const;

 private:
  struct Known {
    std::string text;
    size_t label_size;  ///< The secret is what follows so many bytes.
  };

  void add_known(const std::string& name, const std::string& value);
  void mask_line(std::span<char> line) const;
  void mask_string(std::string_view name, std::span<char> raw) const;

  agent_settings::SecretFinder finder_;
  std::vector<Known> known_;
};

}  // namespace jail::conversations
