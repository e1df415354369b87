#include "features/credentials/entries.h"

#include <algorithm>

#include "policy/amounts.h"
#include "policy/entries.h"
#include "policy/members.h"
#include "sys/codec.h"
#include "sys/error.h"
#include "sys/format.h"

namespace jail::credentials {
namespace {

using In = const policy::Value&;

constexpr size_t kMinPlaceholderSize = 16;

std::string plain(In value) { return value.string(); }

std::string text_of(In table, std::string_view name, std::string (*parse)(In) = plain) {
  const policy::Value* member = table.find(name);
  return member == nullptr ? "" : parse(*member);
}

std::string word(In value) {
  const std::string& text = value.string();
  if (text.empty() || sys::percent_encode(text) != text) {
    value.origin.fail(sys::format("\"{}\" cannot be used here", text),
                      "use only letters, digits and - . _ ~");
  }
  return text;
}

std::string header(In value) { return sys::lower(word(value)); }

std::string method(In value) {
  std::string name = word(value);
  for (char& c : name) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  return name;
}

std::string url_path(In value) {
  const std::string& text = value.string();
  const sys::Strings parts = sys::split(text, '/');
  const auto odd = [](const std::string& part) {
    return part == "." || part == ".." || (part != "**" && part.find("**") != std::string::npos);
  };
  if (!text.starts_with('/') || text.find('?') != std::string::npos ||
      std::ranges::any_of(parts, odd)) {
    value.origin.fail(sys::format("\"{}\" is not a pattern for a URL's path", text),
                      "start with /, leave out the query, and give ** a segment: /v1/repos/**");
  }
  return text;
}

/// Leaves `list` as it is if the table lacks the key.
template <class T, class Parse>
void override_list(std::vector<T>& list, In table, std::string_view name, Parse parse) {
  if (table.find(name) != nullptr) list = member_entries(table, name, parse);
}

void read_scope(policy::Scope& scope, In value) {
  override_list(scope.hosts, value, "hosts", policy::host_pattern);
  override_list(scope.methods, value, "methods", method);
  override_list(scope.paths, value, "paths", url_path);
  override_list(scope.except, value, "except", url_path);
  override_list(scope.headers, value, "headers", header);
  override_list(scope.aws_services, value, "aws_services", plain);
  if (const policy::Value* graphql = value.find("graphql")) {
    using Graphql = policy::Scope::Graphql;
    scope.graphql =
        choice(*graphql, kGraphqlType.choices) == 0 ? Graphql::query : Graphql::mutation;
  }
}

Usage usage_like(In name, const Broker& earlier) {
  for (const auto& entry : earlier.credentials) {
    if (entry.value.env == name.string()) return entry.value.usage;
  }
  name.origin.fail(sys::format("no credential {} comes before this entry", name.string()),
                   "extend the profile that has it, or list the hosts here");
}

void require_named_hosts(const policy::Scope& scope, In table, std::string_view name) {
  if (std::ranges::any_of(scope.hosts, &policy::HostPattern::is_any)) {
    table.require(name).origin.fail("a secret cannot be sent to every host",
                                    "name the hosts that issued it");
  }
}

Usage usage(In value, const Broker& earlier) {
  const policy::Value* like = value.find("like");
  Usage result = like != nullptr ? usage_like(*like, earlier) : Usage();
  // Inherited gateways are alternatives to the inherited hosts, so new hosts drop them.
  if (value.find("hosts") != nullptr) result.base_urls.clear();
  read_scope(result.scope, value);
  override_list(result.base_urls, value, "base_urls", policy::setting);
  override_list(result.gateway_paths, value, "gateway_paths", url_path);
  require_named_hosts(result.scope, value, "hosts");
  return result;
}

size_t tail_size(In value) {
  constexpr size_t kMaxLength = 24;  // The length of the hash that ends a placeholder.
  for (size_t size = kMinMaskedSize; size <= kMaxLength; ++size) {
    if (value.type == policy::Value::Type::number && value.text == std::to_string(size))
      return size;
  }
  value.origin.fail("remembered_tail is a number of characters",
                    sys::format("give one from {} to {}", kMinMaskedSize, kMaxLength));
}

SecretSource source(In value) {
  expect_members(value, kOneSourceType.members);
  SecretSource result{text_of(value, "env", policy::variable_name),
                      text_of(value, "file", policy::path), text_of(value, "key"),
                      member_entries(value, "command", plain)};
  if (value.items.size() != (result.key.empty() || result.file.empty() ? 1U : 2U) ||
      (!result.key.empty() && result.file.empty())) {
    value.origin.fail("a source needs exactly one of env, file and command",
                      R"(for example: from = { command = ["pass", "acme"] })");
  }
  return result;
}

LoginToken login_token(In value, const Broker& earlier) {
  expect_members(value, kTokenType.members);
  return {value.require("key").string(), text_of(value, "field", word),
          text_of(value, "prefix", word), text_of(value, "env", policy::variable_name),
          usage(value, earlier)};
}

policy::Scope token_endpoint(In value) {
  const std::string& url = value.string();
  try {
    const policy::Endpoint endpoint = policy::parse_url_endpoint(url);
    const size_t slash = url.find('/', url.find("://") + 3);
    if (slash != std::string::npos && (url.starts_with("https:") || endpoint.host.is_loopback())) {
      return {.hosts = {policy::HostPattern(endpoint)},
              .methods = {"POST"},
              .paths = {url.substr(slash)}};
    }
  } catch (const sys::Error& error) {
    value.origin.fail(error.what(), error.fix());
  }
  value.origin.fail("token_url needs https and a path", "write it as https://example.com/token");
}

}  // namespace

policy::Scope request_rule(In value) {
  expect_members(value, kRuleType.members);
  policy::Scope rule;
  read_scope(rule, value);
  rule.hosts = {policy::host_pattern(value.require("host"))};
  if (const policy::Value* approve = value.find("approve"))
    rule.asks = choice(*approve, kRuleApproveType.choices) == 0;
  return rule;
}

Credential credential(In value, const Broker& earlier) {
  expect_members(value, kCredentialType.members);
  Credential result{.named_by = member_entries(value, "named_by", policy::setting),
                    .found_in = member_entries(value, "found_in", policy::setting),
                    .placeholder = text_of(value, "placeholder", word),
                    .prefix = text_of(value, "prefix", word),
                    .git_user = text_of(value, "git_user", word)};
  if (result.named_by.empty() && result.found_in.empty())
    result.env = policy::variable_name(value.require("env"));
  const policy::Value* hosts = value.find("hosts");
  if (hosts != nullptr ? hosts->list().empty()
                       : value.find("base_urls") == nullptr && value.find("like") == nullptr) {
    value.origin.fail(sys::format("the credential {} has no hosts", result.env),
                      R"(say where it may be sent: hosts = ["api.example.com"])");
  }
  result.usage = usage(value, earlier);
  result.session = {.hosts = member_entries(value, "session_hosts", policy::host_pattern),
                    .methods = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"}};
  require_named_hosts(result.session, value, "session_hosts");
  // The user has chosen the names of these headers.
  if (!result.found_in.empty() && value.find("headers") == nullptr)
    result.usage.scope.headers.clear();
  if (const policy::Value* tail = value.find("remembered_tail"))
    result.remembered_tail = tail_size(*tail);
  if (const policy::Value* from = value.find("from")) {
    result.from = from->type == policy::Value::Type::list ? member_entries(value, "from", source)
                                                          : std::vector{source(*from)};
  }
  if (const policy::Value* refresh = value.find("refresh")) {
    if (result.env.empty()) {
      refresh->origin.fail("refresh is for a credential with env and from",
                           "remove it, or name the variable and its source");
    }
    result.refresh = std::chrono::milliseconds(policy::milliseconds_in(*refresh));
    if (result.refresh < std::chrono::seconds(1))
      refresh->origin.fail("refresh is too short", "give at least 1s");
  }
  if (const policy::Value* optional = value.find("optional")) result.optional = optional->boolean();
  if (const policy::Value* stored = value.find("stored_keys"))
    result.are_stored_keys = stored->boolean();
  if (!result.placeholder.empty() && result.placeholder.size() < kMinPlaceholderSize) {
    value.require("placeholder")
        .origin.fail("this placeholder could turn up in a header by chance",
                     sys::format("make it at least {} characters long", kMinPlaceholderSize));
  }
  return result;
}

OauthLogin oauth_login(In value, const Broker& earlier) {
  expect_members(value, kOauthType.members);
  value.require("token");
  return {.name = word(value.require("name")),
          .file = text_of(value, "file", policy::home_path),
          .tokens =
              member_entries(value, "token", [&](In token) { return login_token(token, earlier); }),
          .endpoint = token_endpoint(value.require("token_url")),
          .keep = member_entries(value, "keep", plain),
          .expires_at = text_of(value, "expires_at"),
          .refreshed_at = text_of(value, "refreshed_at"),
          .lock_beside = text_of(value, "lock_beside", policy::home_path),
          .token_url = value.require("token_url").string()};
}

}  // namespace jail::credentials
