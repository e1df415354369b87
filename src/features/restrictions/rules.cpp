#include "features/restrictions/rules.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "policy/pattern.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::restrictions {
namespace {

using host::Json;

/// Each restriction costs a mount or a search of the project.
constexpr size_t kMaxRestrictions = 2000;
constexpr size_t kMaxModeDepth = 32;

sys::Strings key_in_mode(const std::string& dotted, const std::string& mode) {
  sys::Strings names = sys::split(dotted, '.');
  std::ranges::replace(names, std::string("$MODE"), policy::literal_pattern(mode));
  return names;
}

struct Mode {
  sys::Strings chain;            ///< The chosen mode, and then each that it extends.
  const Layer* layer = nullptr;  ///< The last that names one of them.
};

Mode choose_mode(const AgentLayers& agent, bool with_project, bool with_managed) {
  Mode mode;
  const auto last_value = [&](const sys::Strings& keys, const std::string& name) {
    std::string last;
    for (const Layer& layer : agent.layers) {
      if ((layer.source.is_in_project() && !with_project) ||
          (layer.source.is_managed && !with_managed))
        continue;
      for (const auto& key : keys) {
        visit(*layer.document, key_in_mode(key, name), [&](const Json& value, const auto&) {
          last = spelling_of(value);
          mode.layer = &layer;
        });
      }
    }
    return last;
  };
  mode.chain = {last_value(agent.sandbox.mode, "")};
  while (!agent.sandbox.extends.empty() && mode.chain.size() < kMaxModeDepth) {
    const std::string parent = last_value({agent.sandbox.extends}, mode.chain.back());
    if (parent.empty() || sys::contains(mode.chain, parent)) break;
    mode.chain.push_back(parent);
  }
  return mode;
}

/// True if a list, or a table of booleans, names nothing but `names`.
bool lists_only(const Json& value, const sys::Strings& names) {
  const auto members = value.items();
  for (const auto& member : members) {
    const bool is_listed = value.is_array() || member.value() == true;
    if (is_listed &&
        !sys::contains(names, value.is_array() ? spelling_of(member.value()) : member.key()))
      return false;
  }
  return value.is_structured();
}

class RuleReader {
 public:
  explicit RuleReader(const AgentLayers& agent) : agent_(agent) {}

  void read(const Mode& mode) {
    for (const Rule& rule : agent_.sandbox.rules) {
      if ((!rule.when.empty() && !sys::contains(rule.when, mode.chain.back())) ||
          sys::contains(rule.unless, mode.chain.back()))
        continue;
      if (rule.key.empty()) {
        if (mode.layer != nullptr) add(rule, rule.subject.value_or(""), *mode.layer);
        continue;
      }
      for (const auto& name : mode.chain) {
        read_key(rule, key_in_mode(rule.key, name));
        if (rule.key.find("$MODE") == std::string::npos) break;
      }
    }
    ++mode_;
  }

  std::vector<Restriction> take() { return std::move(found_); }

 private:
  void read_key(const Rule& rule, const sys::Strings& key) {
    for (const Layer& layer : agent_.layers) {
      visit(*layer.document, key, [&](const Json& value, const sys::Strings& names) {
        if (!rule.values.empty() &&
            (!sys::contains(rule.values, spelling_of(value)) || is_overridden(layer, names, value)))
          return;
        if (!rule.only.empty() && !lists_only(value, rule.only)) return;
        if (rule.effect == Effect::stop) {
          if (value.is_null() || (value.is_structured() && value.empty())) return;
          stop(layer.origin, "jail cannot enforce " + sys::join(names, "."),
               rule.subject.value_or("remove it"));
        }
        if (rule.subject) return add(rule, *rule.subject, layer);
        if (rule.values.empty()) return read_strings(rule, value, names, layer);
        sys::Strings parts;
        for (size_t i = 0; i < key.size(); ++i) {
          if (key[i] == "*") parts.push_back(names[i]);
        }
        add(rule, sys::join(parts, "/"), layer);
      });
    }
  }

  bool is_overridden(const Layer& layer, const sys::Strings& names, const Json& value) const {
    return std::any_of(&layer + 1, agent_.layers.data() + agent_.layers.size(), [&](auto& later) {
      const Json* other = value_at(*later.document, names);
      return other != nullptr && *other != value && !later.source.is_in_project();
    });
  }

  void read_strings(const Rule& rule, const Json& value, const sys::Strings& names,
                    const Layer& layer) {
    const size_t star = rule.match.find('*');
    const std::string before = rule.match.substr(0, star);
    const std::string after = rule.match.empty() ? "" : rule.match.substr(star + 1);
    // To iterate over a string gives that string, and over null nothing.
    for (const Json& item : value) {
      if (!item.is_string() || value.is_object()) {
        if (!rule.match.empty()) continue;
        stop(layer.origin, sys::join(names, ".") + " is not a list of strings", "make it one");
      }
      const auto& text = item.get_ref<const std::string&>();
      if (text.size() > before.size() + after.size() && text.starts_with(before) &&
          text.ends_with(after))
        add(rule, text.substr(before.size(), text.size() - before.size() - after.size()), layer);
    }
  }

  void add(const Rule& rule, const std::string& subject, const Layer& layer) {
    if (rule.effect == Effect::ignore_file) return read_ignore_file(subject, layer);
    if (found_.size() == kMaxRestrictions)
      stop(layer.origin, sys::format("there are more than {}", kMaxRestrictions), "use patterns");
    found_.push_back({rule.effect, subject, rule.is_gitignore, &layer, mode_});
  }

  /// A negated line is ignored, which leaves more hidden.
  void read_ignore_file(const std::string& name, const Layer& layer) {
    const sys::Resolved file = sys::resolve(sys::join_path(agent_.directory, name));
    if (file.error == ENOENT) return;
    std::string text = read_restricting_file(file, {name});
    if (text.find('\0') != std::string::npos)
      stop({name}, "it is not in UTF-8", "save it as UTF-8");
    if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
    for (const auto& line : sys::split(text, '\n')) {
      const std::string pattern(sys::trim(line));
      if (pattern.empty() || pattern[0] == '#' || pattern[0] == '!') continue;
      add({.effect = Effect::deny_read, .is_gitignore = true},
          pattern[0] == '/' ? "." + pattern : pattern, layer);
    }
  }

  const AgentLayers& agent_;
  std::vector<Restriction> found_;
  size_t mode_ = 0;
};

}  // namespace

bool Restriction::may_lift(const Restriction& denial) const {
  const Source& own = layer->source;
  const Source& other = denial.layer->source;
  return mode == denial.mode && (!own.is_in_project() || other.is_in_project()) &&
         (own.is_managed || !other.is_managed);
}

std::vector<Restriction> find_restrictions(const AgentLayers& agent) {
  RuleReader reader(agent);
  std::vector<sys::Strings> seen;
  for (const bool with_managed : {true, false}) {
    for (const bool with_project : {true, false}) {
      const Mode mode = choose_mode(agent, with_project, with_managed);
      if (std::ranges::find(seen, mode.chain) != seen.end()) continue;
      seen.push_back(mode.chain);
      reader.read(mode);
    }
  }
  return reader.take();
}

bool is_asked_for(const AgentLayers& agent) {
  bool is_set = false;
  for (const Layer& layer : agent.layers) {
    for (const auto& key : agent.sandbox.mode) {
      visit(*layer.document, sys::split(key, '.'),
            [&](const Json& value, const auto&) { is_set = is_set || value != false; });
    }
  }
  return is_set;
}

}  // namespace jail::restrictions
