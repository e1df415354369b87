#include "features/toolchains/registries.h"

#include <algorithm>

#include "features/toolchains/registry_formats.h"
#include "features/toolchains/registry_question.h"
#include "host/search_path.h"
#include "host/settings.h"
#include "policy/pattern.h"
#include "sys/files.h"

namespace jail::toolchains {
namespace {

using policy::Value;
using Type = Value::Type;

constexpr std::string_view kSeparators = " \t\r\n,|";
constexpr size_t kNowhere = std::string::npos;

/// True if one of the dotted patterns matches `key` or a table that holds it.
bool is_listed(const sys::Strings& patterns, const sys::Strings& key) {
  return std::any_of(patterns.begin(), patterns.end(), [&](const std::string& pattern) {
    const sys::Strings parts = sys::split(pattern, '.');
    return parts.size() <= key.size() &&
           std::equal(parts.begin(), parts.end(), key.begin(), policy::matches_name);
  });
}

/// Merges `later` into `table`. Tables merge recursively, and any other value is replaced.
void overlay(Value& table, const Value& later) {
  for (const auto& item : later.items) {
    const auto same = std::find_if(table.items.begin(), table.items.end(),
                                   [&](const Value& old) { return old.key == item.key; });
    if (same == table.items.end()) {
      table.items.push_back(item);
    } else if (same->type == Type::table && item.type == Type::table) {
      overlay(*same, item);
    } else {
      *same = item;
    }
  }
}

class ToolConfigCopier {
 public:
  ToolConfigCopier(const policy::Sourced<ToolConfig>& rule, const plan::PartialPlan& plan,
                   plan::Contribution& out)
      : rule_(rule.value), origin_(rule.origin), plan_(plan), out_(out), paths_(plan.paths) {}

  void run() {
    Value config = rule_.defaults;
    bool on_host = false;
    for (const auto& written : rule_.from) on_host = read(written, config) || on_host;
    if (rule_.ask && config.find(rule_.ask->key) == nullptr && !plan_.total.network.offline.value) {
      ask(*rule_.ask, config);
    }
    allow_registries(config, {});
    for (const auto& name : rule_.env) follow_variable(name);
    // Write the file even if it is empty, so that a mirror which the user has stopped using goes
    // from the private home too.
    if (on_host || !config.items.empty() || !rule_.urls.empty()) {
      out_.home.made.push_back({{rule_.path, print_config(rule_.format, config)}, origin_});
    }
  }

 private:
  bool read(const std::string& written, Value& config) const {
    const sys::Resolved file = paths_.host_copy(written);
    if (!file.exists() || paths_.is_tainted(file)) return false;
    Value parsed = parse_config(rule_.format, sys::read_settings_file(file.real));
    filter(parsed, {}, {paths_.user().show(file.real)});
    overlay(config, parsed);
    return true;
  }

  void ask(Question question, Value& config) {
    Value answer =
        text_value(question.key, ask_tool(question, plan_.settings<Toolchains>(), paths_));
    answer.origin = {sys::join(question.command, " ")};
    if (answer.text.empty()) return;
    const sys::Strings& more = question.for_default;
    question.command.insert(question.command.end(), more.begin(), more.end());
    if (!more.empty() && ask_tool(question, plan_.settings<Toolchains>(), paths_) == answer.text) {
      // The answer is the tool's default. Allow it but do not write it to the file, where it would
      // override the settings of other tools that read that file.
      allow_all(answer.text, answer.origin);
    } else {
      config.items.push_back(std::move(answer));
    }
  }

  static sys::Strings beneath(sys::Strings key, const Value& parent, const Value& item) {
    if (parent.type == Type::table) key.push_back(item.key);
    return key;
  }

  /// Keeps only the listed keys, so that an unknown kind of secret stays out. Returns false if
  /// nothing is kept.
  bool filter(Value& value, const sys::Strings& key, const policy::Origin& file) const {
    if (value.type != Type::table && value.type != Type::list) {
      value.text = without_credentials(value.text, rule_.token_after);
      value.origin = file;
      return is_listed(rule_.urls, key) || is_listed(rule_.keep, key);
    }
    std::vector<Value> kept;
    for (auto& item : value.items) {
      if (filter(item, beneath(key, value, item), file)) kept.push_back(std::move(item));
    }
    value.items = std::move(kept);
    return !value.items.empty();
  }

  void allow_registries(const Value& value, const sys::Strings& key) {
    for (const auto& item : value.items) allow_registries(item, beneath(key, value, item));
    if (value.type == Type::string && is_listed(rule_.urls, key))
      allow_all(value.text, value.origin);
  }

  /// One value may list several URLs, and give them prefixes such as "sparse+" or "name=".
  void allow_all(const std::string& text, const policy::Origin& origin) {
    for (size_t at = text.find("http"); at != kNowhere; at = text.find("http", at)) {
      const size_t end = std::min(text.find_first_of(kSeparators, at), text.size());
      const std::string url = text.substr(at, end - at);
      const bool is_url = url.starts_with("http://") || url.starts_with("https://");
      if (is_url) host::allow_url(out_.network, {url, origin});
      at = is_url ? end : at + 1;
    }
  }

  void follow_variable(const std::string& name) {
    std::string value = paths_.variable(name);
    if (value.empty()) {  // A toolchain's layout may have set it.
      for (const auto& entry : out_.default_variables) {
        if (entry.value.name == name) value = entry.value.value;
      }
    }
    value = without_credentials(value, rule_.token_after);
    if (value.empty()) return;
    allow_all(value, {"$" + name});
    out_.default_variables.push_back({{name, value}, origin_});
  }

  const ToolConfig& rule_;
  const policy::Origin& origin_;
  const plan::PartialPlan& plan_;
  plan::Contribution& out_;
  const host::HostPaths& paths_;
};

void erase_from(std::string& text, size_t at, size_t skipped, std::string_view enders) {
  if (at != kNowhere) text.erase(at, text.find_first_of(enders, at + skipped) - at);
}

}  // namespace

std::string without_credentials(std::string_view text, std::string_view token_after) {
  constexpr std::string_view kScheme = "://";
  std::string result;
  for (size_t at = text.find(kScheme); at != kNowhere; at = text.find(kScheme)) {
    result += text.substr(0, at + kScheme.size());
    text.remove_prefix(at + kScheme.size());
    // A password may hold a comma or a slash, so it is cut before the URL's end is looked for.
    std::string rest(text.substr(0, std::min(text.find(kScheme), text.find_first_of(" \t\r\n"))));
    text.remove_prefix(rest.size());
    size_t sign = rest.rfind('@');
    // After the URL's host name, "/@" starts an npm scope and does not end a password.
    while (sign != kNowhere && sign > 0 && rest[sign - 1] == '/' &&
           (rest.find('@') < sign || policy::parse_authority(rest.substr(0, rest.find('/')), 1))) {
      sign = rest.rfind('@', sign - 1);
    }
    if (sign != kNowhere) rest.erase(0, sign + 1);
    erase_from(rest, rest.find('?'), 0, kSeparators);
    if (!token_after.empty()) erase_from(rest, rest.find(token_after), token_after.size(), "/,|");
    result += rest;
  }
  return result + std::string(text);
}

void follow_registries(const plan::PartialPlan& plan, plan::Contribution& out) {
  for (const auto& rule : plan.settings<Toolchains>().configs)
    ToolConfigCopier(rule, plan, out).run();
}

}  // namespace jail::toolchains
