#include "plan/saved_request.h"

#include <algorithm>

#include "plan/redactor.h"
#include "policy/keys.h"
#include "sys/codec.h"

namespace jail::plan {

using Type = policy::Value::Type;

// Each option is three words: the key that it sets, the flag as it was typed, and its value,
// prefixed with one letter for its type. The key "redacted" says that the command's arguments have
// lost a secret. Its value is the variable that had it, or "".
SavedRequest save_request(const PartialPlan& plan) {
  const Request& request = plan.request;
  sys::Strings words = {"directory", "-", "s" + request.current_directory()};
  if (!request.project.empty()) words.insert(words.end(), {"project", "-C", "s" + request.project});
  for (const auto& profile : request.profiles)
    words.insert(words.end(), {"profile", "-p", "s" + profile});
  for (const auto& [key, value] : request.options) {
    if (key == "network.publish") continue;
    words.insert(words.end(), {key, value.origin.source,
                               (value.type == Type::boolean ? "b" : "s") +
                                   (key == "env.set" ? value.key : value.text)});
  }
  const Redactor redactor(plan);
  sys::Strings argv = redactor.command(request.argv);
  if (argv != request.argv) {
    words.insert(words.end(), {"redacted", "-", "s"});
    for (const auto& name : redactor.variables_in(request.argv))
      words.insert(words.end(), {"redacted", "-", "s" + name});
  }
  return {std::move(words), std::move(argv)};
}

RestoredRequest restore_request(const SavedRequest& saved) {
  const sys::Strings& options = saved.options;
  RestoredRequest restored{.request = {.argv = saved.argv}};
  bool is_redacted = false;
  for (size_t at = 0; at + 2 < options.size() && !options[at + 2].empty(); at += 3) {
    const std::string& key = options[at];
    std::string text = options[at + 2].substr(1);
    if (key == "directory") {
      restored.request.directory = std::move(text);
    } else if (key == "project") {
      restored.request.project = std::move(text);
    } else if (key == "profile") {
      restored.request.profiles.push_back(std::move(text));
    } else if (key == "redacted") {
      is_redacted = true;
      const std::string value = sys::value_of(sys::current_environment(), text);
      for (auto& word : restored.request.argv) {
        if (!value.empty()) word = sys::replace_all(word, redacted_variable(text), value);
      }
    } else if (key == "env.set") {
      restored.unset.push_back(std::move(text));
    } else {
      restored.request.options.push_back(
          policy::option_item(key, options[at + 1], std::move(text),
                              options[at + 2][0] == 'b' ? Type::boolean : Type::string));
    }
  }
  restored.lacks_secret =
      is_redacted && std::ranges::any_of(restored.request.argv, is_redacted_text);
  return restored;
}

}  // namespace jail::plan
