#include "features/agent_settings/filter.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "features/agent_settings/settings.h"
#include "policy/pattern.h"
#include "sys/append.h"
#include "sys/codec.h"
#include "sys/path.h"

namespace jail::agent_settings {
namespace {

/// Further secrets are still left out, but are not listed.
constexpr size_t kMaxRecorded = 1000;
constexpr size_t kMaxLabelSize = 300;
/// A document with more secrets than this is printed anew.
constexpr size_t kMaxEditsInPlace = 200;
constexpr size_t kMaxReparses = 16;

enum class Format { document, yaml, pairs, script, prose };

Format format_of(const std::string& name) {
  const std::string lower = sys::lower(name);
  const auto ends_in = [&](std::initializer_list<std::string_view> endings) {
    return std::ranges::any_of(endings, [&](auto ending) { return lower.ends_with(ending); });
  };
  if (ends_in({".json", ".jsonc", ".json5", ".toml"})) return Format::document;
  if (ends_in({".yaml", ".yml"})) return Format::yaml;
  if (ends_in({".env", ".ini", ".conf", ".cfg", ".properties"}) || lower.starts_with(".env."))
    return Format::pairs;
  return ends_in({".sh", ".bash", ".zsh", ".rules"}) ? Format::script : Format::prose;
}

bool is_shell_script(std::string_view text) {
  return text.starts_with("#!") && sys::trim(text.substr(0, text.find('\n'))).ends_with("sh");
}

std::string remedy_for(const std::string& name) {
  return "--expose-setting " + sys::shell_quote(policy::literal_pattern(name));
}

/// `text` as it is written between double quotes, in JSON and in TOML.
std::string escaped(const std::string& text) {
  const std::string quoted =
      host::Json(text).dump(-1, ' ', false, host::Json::error_handler_t::replace);
  return quoted.substr(1, quoted.size() - 2);
}

}  // namespace

struct SettingsFilter::Walk {
  std::string source;
  bool removes = false;  ///< A key whose whole value is a secret is removed.
  /// Each string that was changed, and what it became.
  std::vector<std::pair<std::string, std::string>> edits;
};

bool is_settings_file(const std::string& name) { return format_of(name) <= Format::pairs; }

bool is_exposed(const policy::Policy& policy, const std::string& name) {
  return std::ranges::any_of(policy.sections.get<AgentSettings>().expose, [&](const auto& entry) {
    return policy::matches_name(entry.value, name);
  });
}

// The shell expands the "~" in an option's value, so both spellings count.
bool is_exposed_file(const plan::PartialPlan& plan, const std::string& path) {
  const std::string whole = path.starts_with("~/") ? plan.user.home.real + path.substr(1) : path;
  return is_exposed(plan.policy, whole) || is_exposed(plan.policy, plan.user.show(whole));
}

SettingsFilter::SettingsFilter(const plan::PartialPlan& plan) : plan_(&plan), finder_(plan.policy) {
  for (const auto& secret : plan.total.secrets) {
    if (!secret.placeholder.empty()) brokered_.push_back(secret);
  }
  // If one secret is part of another, replacing it first would leave the rest of the longer one.
  std::ranges::stable_sort(brokered_, std::greater(), [](auto& one) { return one.value.size(); });
}

std::string SettingsFilter::with_placeholders(std::string text) const {
  for (const auto& secret : brokered_)
    text = sys::replace_all(std::move(text), secret.value, secret.placeholder);
  return text;
}

bool SettingsFilter::is_placeholder(const std::string& value) const {
  return std::ranges::find(brokered_, value, &plan::Secret::placeholder) != brokered_.end();
}

/// True if placeholders have already taken the place of all that is secret in `value`.
bool SettingsFilter::is_already_masked(std::string_view value) const {
  std::string rest = sys::replace_all(std::string(value), kLeftOutMark, "");
  for (const auto& secret : brokered_) rest = sys::replace_all(rest, secret.placeholder, "");
  return rest.size() < value.size() && is_plain(rest);
}

std::string SettingsFilter::replace(const std::string& text, const Spans& spans,
                                    const Omission& omission) {
  if (spans.empty()) return text;
  const bool lets_in = plan_ != nullptr && (is_exposed(plan_->policy, omission.name) ||
                                            is_exposed_file(*plan_, omission.source));
  const BrokeredSettings none;
  const auto& placeholders =
      (plan_ == nullptr ? none : plan_->found<BrokeredSettings>()).placeholders;
  std::string out;
  size_t done = 0;
  bool omits = false;
  for (const Span& span : spans) {
    const std::string_view secret = span.in(text);
    // Some settings hold the name of the variable that has the secret.
    if (is_already_masked(secret) || (plan_ != nullptr && plan_->user.environment.contains(secret)))
      continue;
    ++count_;
    if (lets_in) {
      if (exposed_.size() < kMaxRecorded) exposed_.emplace_back(secret);
      continue;
    }
    const auto brokered = placeholders.find(secret);
    const bool is_brokered = brokered != placeholders.end();
    out.append(text, done, span.begin - done).append(is_brokered ? brokered->second : kLeftOutMark);
    done = span.end;
    omits = omits || !is_brokered;
    if (!is_brokered && secrets_.size() < kMaxRecorded)
      secrets_.push_back({omission.name, std::string(secret), ""});
  }
  const auto same = [&](const Omission& other) {
    return other.name == omission.name && other.source == omission.source;
  };
  if (omits && omissions_.size() < kMaxRecorded && std::ranges::none_of(omissions_, same))
    omissions_.push_back(omission);
  return out.append(text, done);
}

/// False if the value has to be removed.
bool SettingsFilter::filter_value(host::Json& value, const std::string& parent,
                                  const std::string& name, const std::string& dotted, Walk& walk) {
  const auto filter_string = [&](host::Json& node, const std::string& known_as, Place place) {
    const std::string before = node.get<std::string>();
    std::string text = with_placeholders(before);
    if (const Spans spans = finder_.in_value(known_as, text, place); !spans.empty())
      text = replace(text, spans, {dotted, walk.source, remedy_for(dotted)});
    if (text != before) node = walk.edits.emplace_back(before, text).second;
    return without_scheme(text) != kLeftOutMark;
  };
  if (value.is_object()) filter_table(value, name, dotted, walk);
  if (value.is_string() && names_variable(parent, name, value.get_ref<const std::string&>()))
    return filter_string(value, "", Place::setting);
  if (value.is_string())
    return filter_string(value, name, finder_.place_of(parent, name)) || !walk.removes;
  if (!value.is_array()) return true;
  std::string option;
  for (host::Json& item : value) {
    const std::string word = item.is_string() ? item.get<std::string>() : "";
    const bool is_argument =
        option.starts_with('-') && option.find('=') == option.npos && !word.starts_with('-');
    if (!item.is_string()) {
      filter_value(item, parent, name, dotted, walk);
    } else if (is_argument) {
      filter_string(item, option, Place::command);
    } else {
      // A list under a secret's name holds the names of things, unless its items look generated.
      const bool is_named = finder_.place_of(name, "") == Place::variable || !is_plain(word);
      filter_string(item, is_named ? name : "", finder_.place_of("", name));
    }
    option = word;
  }
  return true;
}

void SettingsFilter::filter_table(host::Json& table, const std::string& name,
                                  const std::string& dotted, Walk& walk) {
  const std::string prefix = dotted.empty() ? "" : dotted.substr(0, kMaxLabelSize) + ".";
  // Some lists of variables have the form [{"name": ..., "value": ...}].
  const auto own_name = table.find("name");
  const std::string entry =
      own_name != table.end() && own_name->is_string() ? own_name->get<std::string>() : "value";
  host::Json result = host::Json::object();
  for (auto member = table.begin(); member != table.end(); ++member) {
    // The key of a permission rule may quote a command line.
    std::string key = with_placeholders(member.key());
    if (const Spans spans = finder_.in_text(key, Place::prose); !spans.empty())
      key = replace(key, spans, {prefix + "*", walk.source, remedy_for(prefix + "*")});
    if (key != member.key()) walk.edits.emplace_back(member.key(), key);
    if (filter_value(*member, name, key == "value" ? entry : key, prefix + key, walk))
      result[key] = std::move(*member);
  }
  table = std::move(result);
}

void SettingsFilter::rewrite(host::Json& parsed, const std::string& source) {
  if (plan_ == nullptr) return;
  const auto& files = plan_->found<Rewrites>().files;
  const auto found = files.find(source);
  if (found == files.end()) return;
  ++count_;
  for (const auto& [place, change] : found->second) {
    const host::Json::json_pointer pointer(place);
    if (parsed.contains(pointer)) parsed[pointer].merge_patch(*change);
  }
}

host::Json SettingsFilter::document(host::Json parsed, const std::string& source) {
  rewrite(parsed, source);
  Walk walk{.source = source, .removes = true};
  filter_value(parsed, "", "", "", walk);
  return parsed;
}

/// `name` tells the format. `whole` names the document as a whole.
std::string SettingsFilter::filter_document_text(const std::string& name, const std::string& text,
                                                 const Omission& whole) {
  host::Json parsed = host::parse_document(name, text);
  if (!parsed.is_structured()) {
    const std::string known = with_placeholders(text);
    return replace(known, finder_.in_pairs(known), whole);
  }
  rewrite(parsed, whole.source);
  Walk walk{.source = whole.source};
  filter_value(parsed, "", "", "", walk);

  // For a failed parse, nlohmann::json gives false for both == and !=, so only == is used.
  const auto is_same = [&](const std::string& other) {
    return host::parse_document(name, other) == parsed;
  };

  // The order of keys can decide which rule wins, so the text is edited in place if that can be
  // shown to give the same document.
  std::string edited = text;
  if (walk.edits.size() <= kMaxEditsInPlace) {
    for (const auto& [before, after] : walk.edits) {
      edited = sys::replace_all(edited, '"' + escaped(before) + '"', '"' + escaped(after) + '"');
      edited = sys::replace_all(edited, '\'' + before + '\'', '\'' + after + '\'');
    }
  }
  if (!is_same(edited)) return host::print_document(name, parsed);

  // Any remaining secret lies in a comment, or under a key that a later one repeats.
  const std::string printed = host::print_document(name, parsed);
  edited = with_placeholders(edited);
  Spans unread = finder_.in_pairs(edited);
  if (unread.size() > kMaxEditsInPlace) return printed;
  std::erase_if(
      unread, [&](const Span& span) { return printed.find(span.in(edited)) != std::string::npos; });
  if (unread.size() > kMaxReparses) return printed;
  // A value that is printed in another spelling has been judged already.
  std::erase_if(unread, [&](const Span& span) {
    std::string without = edited;
    without.replace(span.begin, span.end - span.begin, kLeftOutMark);
    return !is_same(without);
  });
  edited = replace(edited, unread, whole);
  return is_same(edited) ? edited : printed;
}

std::optional<std::string> SettingsFilter::file(const std::string& path, const std::string& text) {
  const std::string shown = plan_ == nullptr ? path : plan_->user.show(path);
  const std::string name = sys::lower(sys::name_of(path));
  const Format format = is_shell_script(text) ? Format::script : format_of(name);
  if (text.find('\0') != std::string::npos) {
    const bool is_utf16 = text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff");
    if (!is_utf16 && format == Format::prose) return with_placeholders(text);
    std::string narrow = text.substr(is_utf16 ? 2 : 0);
    std::erase(narrow, '\0');
    return file(path, narrow) == narrow ? std::optional(text) : std::nullopt;
  }
  const Omission whole{shown, shown, remedy_for(shown)};
  if (format == Format::document) return filter_document_text(name, text, whole);
  const std::string known = with_placeholders(text);
  const Place place = format == Format::script ? Place::command : Place::prose;
  return replace(known,
                 format == Format::yaml    ? finder_.in_yaml(known)
                 : format == Format::pairs ? finder_.in_pairs(known)
                                           : finder_.in_text(known, place),
                 whole);
}

std::optional<std::string> SettingsFilter::variable(const std::string& name,
                                                    const std::string& value) {
  const Omission whole{name, "$" + name, "--env " + sys::shell_quote(name)};
  if (sys::trim(value).starts_with('{')) return filter_document_text(".json", value, whole);
  const std::string known = with_placeholders(value);
  const std::string text = replace(known, finder_.in_value(name, known, Place::setting), whole);
  return without_scheme(text) == kLeftOutMark ? std::nullopt : std::optional(text);
}

void SettingsFilter::report(const std::vector<Omission>& more, plan::Additions& out) const {
  std::vector<Omission>& all = out.findings.edit<Omissions>().list = omissions_;
  sys::append(all, more);
  sys::append(all, plan_->found<Omissions>().list);
  sys::append((out.findings.edit<ArrivedKeys>() = plan_->found<ArrivedKeys>()).values, exposed_);
  sys::append(out.secrets, secrets_);
}

}  // namespace jail::agent_settings
