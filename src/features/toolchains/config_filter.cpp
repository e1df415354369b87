#include "features/toolchains/config_filter.h"

#include <algorithm>
#include <map>

#include "features/toolchains/path_tokens.h"
#include "features/toolchains/registry_urls.h"
#include "host/settings.h"
#include "policy/pattern.h"
#include "sys/codec.h"
#include "sys/format.h"

namespace jail::toolchains {
namespace {

using policy::Value;

/// In the order in which they are tested and then handled: a login needs its URL first.
enum class Role { unsupported, url, authority, secret, base64, pair, user, keep, none };

/// What the first "*" of `pattern` matches in `name`.
std::string wildcard_match(const std::string& pattern, const std::string& name) {
  const size_t star = pattern.find('*');
  const std::string after = pattern.substr(star + 1);
  for (size_t end = star; end <= name.size(); ++end) {
    if (policy::matches_name(after, name.substr(end))) return name.substr(star, end - star);
  }
  return "";
}

/// Empty unless one of the dotted patterns matches `key` or a table that holds it. Otherwise what
/// its first "*" matches.
std::optional<std::string> match_key(const sys::Strings& patterns, const sys::Strings& key) {
  for (const auto& pattern : patterns) {
    const sys::Strings parts = sys::split(pattern, '.');
    if (parts.size() > key.size() || pattern.starts_with('$') != key.front().starts_with('$') ||
        !std::equal(parts.begin(), parts.end(), key.begin(), policy::matches_name))
      continue;
    for (size_t at = 0; at < parts.size(); ++at) {
      if (parts[at].find('*') != std::string::npos) return wildcard_match(parts[at], key[at]);
    }
    return "";
  }
  return {};
}

std::pair<Role, std::string> role_of(const ToolConfig& rule, const sys::Strings& key) {
  if (key.front().starts_with('$')) {
    if (auto name = match_key(rule.env, {key.front().substr(1)})) return {Role::url, *name};
  }
  const sys::Strings* const lists[] = {&rule.unsupported,   &rule.urls,         &rule.authorities,
                                       &rule.login.secrets, &rule.login.base64, &rule.login.pairs,
                                       &rule.login.users,   &rule.keep};
  for (size_t at = 0; at < std::size(lists); ++at) {
    if (auto name = match_key(*lists[at], key)) return {static_cast<Role>(at), *name};
  }
  return {Role::none, ""};
}

/// A registry's name is spelled in one way in a key, and in another in a variable.
std::string spelling_of(const std::string& name) {
  std::string letters = sys::lower(name);
  std::erase_if(letters, [](char c) { return !sys::is_alphanumeric(c); });
  return letters;
}

bool is_container(const Value& value) {
  return value.type == Value::Type::table || value.type == Value::Type::list;
}

/// Takes out what has been dropped, and the tables and lists that this leaves empty.
void prune(Value& value) {
  std::ranges::for_each(value.items, prune);
  std::erase_if(value.items, [](auto& item) { return is_container(item) && item.items.empty(); });
}

class ConfigFilter {
 public:
  ConfigFilter(const ToolConfig& rule, const plan::PartialPlan& plan, LoginKeeper& keeper,
               plan::Contribution& out)
      : rule_(rule), plan_(plan), keeper_(keeper), out_(out) {}

  void run(Value& config, Value& variables) {
    collect(config, {}, {});
    for (auto& variable : variables.items) collect(variable, {"$" + variable.key}, {});
    std::ranges::stable_sort(leaves_, {}, &Leaf::role);
    for (const auto& [registry, origin] : plan_.settings<Toolchains>().registries)
      urls_[spelling_of(registry.name)].push_back(registry.url);
    for (Leaf& leaf : leaves_) {
      if (!handle(leaf)) *leaf.value = {};
    }
    prune(config);
    prune(variables);
  }

 private:
  struct Leaf {
    Value* value;
    Role role;
    std::string registry;  ///< The name or URL of the registry that it belongs to.
    std::string key;
    std::string variable;  ///< The variable that gives its whole text, if one does.
  };

  void collect(Value& value, const sys::Strings& key, std::optional<std::string> table_name) {
    if (!is_container(value)) {
      const auto [role, matched] = role_of(rule_, key);
      const std::string variable = key.front().starts_with('$') ? key.front().substr(1) : "";
      leaves_.push_back(
          {&value, role, table_name.value_or(matched), sys::join(key, "."), variable});
      return;
    }
    for (const auto& item : value.items) {
      if (!item.key.empty() && item.key == rule_.login.named_by) table_name = item.text;
    }
    for (auto& item : value.items) {
      // npm and Yarn name a registry in a key, without its scheme.
      if (item.key.starts_with("//"))
        item.key = path_tokens_.replace("https:" + item.key, item.origin).substr(6);
      item.key = path_tokens_.replace(item.key, item.origin);
      sys::Strings inner = key;
      // A file's key that starts with $ is escaped, so that it is not taken for a variable.
      if (value.type == Value::Type::table)
        inner.push_back(item.key.starts_with('$') ? "\\" + item.key : item.key);
      collect(item, inner, table_name);
    }
  }

  /// Expands ${NAME}, Maven's ${env.NAME}, npm's ${NAME?} and Yarn's ${NAME:-default}. False if a
  /// variable that is needed is not set.
  bool expand(Leaf& leaf) const {
    std::string& text = leaf.value->text;
    if (!leaf.variable.empty()) return true;
    for (size_t at = 0; (at = text.find("${", at)) != std::string::npos;) {
      const size_t end = text.find('}', at);
      if (end == std::string::npos) break;
      std::string name = text.substr(at + 2, end - at - 2);
      const size_t sign = name.find_first_of("?:-");
      const size_t dash = name.find('-');
      const std::string fallback = dash == std::string::npos ? "" : name.substr(dash + 1);
      name = name.substr(0, sign).substr(name.starts_with("env.") ? 4 : 0);
      std::string value = sys::value_of(plan_.user.environment, name);
      if (value.empty() && sign == std::string::npos) return false;
      if (!value.empty() && at == 0 && end + 1 == text.size()) leaf.variable = name;
      if (value.empty()) value = fallback;
      text.replace(at, end + 1 - at, value);
      at += value.size();
    }
    return true;
  }

  /// False if the key is to be dropped.
  bool handle(Leaf& leaf) {
    Value& value = *leaf.value;
    if (leaf.role == Role::none) return false;
    if (leaf.role == Role::keep) {
      value.text =
          path_tokens_.replace(without_credentials(value.text, rule_.token_after), value.origin);
      return true;
    }
    if (leaf.role == Role::unsupported) {
      leave_out({"setting", name_of(leaf), "jail cannot carry it over"}, leaf);
      return false;
    }
    // A URL may be a template that the tool fills in for itself.
    if ((!expand(leaf) && leaf.role != Role::url) || value.text.empty()) return false;
    if (leaf.role == Role::url) return follow_url(leaf);
    if (leaf.role == Role::authority) {
      keeper_.trust(value.text, value.origin);
      return false;
    }
    return follow_login(leaf);
  }

  bool follow_url(const Leaf& leaf) {
    Value& value = *leaf.value;
    std::string plain = without_credentials(value.text, rule_.token_after);
    const auto fits = [&](const auto& pattern) { return policy::matches_name(pattern, plain); };
    if (!rule_.url_patterns.empty() && std::ranges::none_of(rule_.url_patterns, fits)) return false;
    value.text = path_tokens_.replace(value.text, value.origin);
    plain = without_credentials(value.text, rule_.token_after);
    sys::Strings with_login;
    const auto rewrite = [&](const std::string& login, const std::string& url) {
      with_login.push_back(url);
      const size_t colon = std::min(login.find(':'), login.size());
      const std::string pair =
          keeper_.keep_pair({url + " in " + value.origin.str(), "", value.origin, {url}},
                            sys::percent_decode(login.substr(0, colon)),
                            sys::percent_decode(login.substr(std::min(colon + 1, login.size()))));
      return sys::percent_encode(pair, ":");
    };
    value.text = without_credentials(value.text, rule_.token_after, rewrite);
    for (const auto& word : sys::split(plain, ' ')) {
      // uv's variables name an index as NAME=URL.
      const size_t sign = word.find("=http");
      const std::string name = sign == std::string::npos ? leaf.registry : word.substr(0, sign);
      for (const auto& url : urls_in(word)) {
        host::allow_url(out_.network, {url, value.origin});
        urls_[spelling_of(name)].push_back(url);
        if (rule_.login.netrc && !sys::contains(with_login, url)) keeper_.keep_netrc_entry(url);
      }
    }
    return true;
  }

  sys::Strings urls_for(const std::string& registry) {
    if (!urls_in(registry).empty()) return {without_credentials(registry, "")};
    if (!registry.starts_with("//")) {
      const bool is_unnamed = registry.empty() && urls_[""].empty();
      return urls_[is_unnamed ? "default" : spelling_of(registry)];
    }
    // npm leaves the scheme out.
    const std::string plain = "http:" + registry.substr(0, registry.find('/', 2)) + "/";
    for (const auto& [name, urls] : urls_) {
      const auto is_plain = [&](const std::string& url) { return (url + "/").starts_with(plain); };
      if (std::ranges::any_of(urls, is_plain)) return {"http:" + registry};
    }
    return {"https:" + registry};
  }

  bool follow_login(const Leaf& leaf) {
    std::string& text = leaf.value->text;
    leaf.value->type = Value::Type::string;
    FoundLogin login{name_of(leaf), "", leaf.value->origin, urls_for(leaf.registry)};
    if (login.urls.empty()) {
      const std::string name = leaf.registry.empty() ? "default" : leaf.registry;
      if (leaf.role != Role::user) {
        leave_out({"registry login", login.name, "none of your files gives its URL",
                   "jail --registry " + sys::shell_quote(name + "=URL")},
                  leaf);
      }
      return false;
    }
    if (leaf.role == Role::user) {
      text = keeper_.keep_user(login, text);
    } else if (leaf.role == Role::base64) {
      text = sys::to_base64(keeper_.keep(login, sys::from_base64(text).value_or(text)));
    } else if (leaf.role == Role::pair) {
      const bool is_plain = text.find(':') != std::string::npos;
      const std::string pair = is_plain ? text : sys::from_base64(text).value_or(text);
      const size_t colon = std::min(pair.find(':'), pair.size());
      text = keeper_.keep_pair(login, pair.substr(0, colon),
                               pair.substr(std::min(colon + 1, pair.size())));
      if (!is_plain) text = sys::to_base64(text);
    } else if (rule_.format == ConfigFormat::xml && text.starts_with('{') && text.ends_with('}')) {
      leave_out({"registry login", login.name, "it is encrypted; give it as ${env.NAME}"}, leaf);
      return false;
    } else {
      const std::string scheme = text.starts_with("Bearer ") ? "Bearer " : "";
      if (scheme.empty()) login.variable = leaf.variable;
      const std::string placeholder = keeper_.keep(login, text.substr(scheme.size()));
      text = placeholder.empty() ? "" : scheme + placeholder;
      // The broker sets such a variable, unless the user has let the real one in.
      if (scheme.empty() && leaf.key.starts_with('$')) return false;
    }
    return !text.empty();
  }

  std::string name_of(const Leaf& leaf) const {
    if (leaf.key.starts_with('$')) return leaf.key;
    const bool has_name = leaf.key.find(leaf.registry) != std::string::npos;
    const std::string key = has_name ? leaf.key : leaf.registry + "'s " + leaf.value->key;
    return without_credentials(key, "") + " in " + leaf.value->origin.str();
  }

  void leave_out(plan::SetUpItem item, const Leaf& leaf) {
    out_.set_up.push_back({std::move(item), leaf.value->origin});
  }

  const ToolConfig& rule_;
  const plan::PartialPlan& plan_;
  LoginKeeper& keeper_;
  plan::Contribution& out_;
  std::vector<Leaf> leaves_;
  std::map<std::string, sys::Strings> urls_;  ///< By the spelling of their registry's name.
  PathTokens path_tokens_{keeper_, rule_.token_after};
};

}  // namespace

void filter_config(const ToolConfig& rule, const plan::PartialPlan& plan, LoginKeeper& keeper,
                   Value& config, Value& variables, plan::Contribution& out) {
  ConfigFilter(rule, plan, keeper, out).run(config, variables);
}

bool is_secret_key(const ToolConfig& rule, const std::string& key) {
  return role_of(rule, {key}).first == Role::secret;
}

bool names_variable(const ToolConfig& rule, const std::string& name) {
  return role_of(rule, {"$" + name}).first != Role::none;
}

}  // namespace jail::toolchains
