#include "plan/saved_request.h"

#include "policy/keys.h"

namespace jail::plan {

using Type = policy::Value::Type;

// Each option is three words: the key that it sets, the flag as it was typed, and its value behind
// one letter for its type.
sys::Strings save_request(const Request& request) {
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
  return words;
}

RestoredRequest restore_request(const sys::Strings& options) {
  RestoredRequest restored;
  for (size_t at = 0; at + 2 < options.size() && !options[at + 2].empty(); at += 3) {
    const std::string& key = options[at];
    std::string text = options[at + 2].substr(1);
    if (key == "directory") {
      restored.request.directory = std::move(text);
    } else if (key == "project") {
      restored.request.project = std::move(text);
    } else if (key == "profile") {
      restored.request.profiles.push_back(std::move(text));
    } else if (key == "env.set") {
      restored.unset.push_back(std::move(text));
    } else {
      restored.request.options.push_back(
          policy::option_item(key, options[at + 1], std::move(text),
                              options[at + 2][0] == 'b' ? Type::boolean : Type::string));
    }
  }
  return restored;
}

}  // namespace jail::plan
