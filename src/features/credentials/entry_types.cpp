#include "features/credentials/entry_types.h"

#include <algorithm>
#include <array>

namespace jail::credentials {

namespace types = policy::types;

constexpr std::string_view kGraphqlWords[] = {"query", "mutation"};
constexpr policy::ValueType kGraphqlType{.choices = kGraphqlWords};
constexpr std::string_view kRuleApproveWords[] = {"ask", "always"};
constexpr policy::ValueType kRuleApproveType{.choices = kRuleApproveWords};

constexpr policy::Member kRuleMembers[] = {
    {.name = "host",
     .type = &types::kHost,
     .required = true,
     .description = "The host that the rule is for. Without a port, it covers every port."},
    {.name = "methods",
     .type = &types::kNonEmptyListOf<types::kName>,
     .description = "The HTTP methods that match. By default, all do."},
    {.name = "paths",
     .type = &types::kNonEmptyListOf<types::kText>,
     .description = "Patterns for the URL paths that match. By default, all do. In a pattern, * "
                    "matches within one segment, and ** matches any number of segments."},
    {.name = "except",
     .type = &types::kNonEmptyListOf<types::kText>,
     .description = "Patterns for URL paths that do not match, even if `paths` covers them."},
    {.name = "graphql",
     .type = &kGraphqlType,
     .description = "With \"query\", only a POST of JSON whose GraphQL operations are all queries "
                    "matches. A persisted query, a compressed body or a URL with parameters does "
                    "not. With \"mutation\", only the other requests match."},
    {.name = "approve",
     .type = &kRuleApproveType,
     .description = "With \"ask\", a request that matches waits for your answer, even if another "
                    "rule allows it. The default is \"always\"."},
};

constexpr policy::Member kSourceMembers[] = {
    {.name = "env",
     .type = &types::kName,
     .description = "An environment variable of yours that holds the secret."},
    {.name = "file",
     .type = &types::kPath,
     .description = "A file on your machine that holds the secret."},
    {.name = "key",
     .type = &types::kText,
     .description = "Where the secret is within `file`, if that is a JSON or TOML document."},
    {.name = "command",
     .type = &types::kNonEmptyListOf<types::kText>,
     .description = "A program and its arguments. It runs on your machine and prints the secret."},
};
constexpr policy::ValueType kOneSourceType{.members = kSourceMembers};

constexpr policy::ValueType kSourcesType{
    .shape = policy::Shape::list, .entry = &kOneSourceType, .non_empty = true, .or_single = true};
constexpr policy::ValueType kTailSizeType{.syntax = "_number_", .schema = R"({"type": "integer"})"};

/// The members that say where a secret may be sent. Credentials and OAuth tokens share them.
constexpr policy::Member kUsageMembers[] = {
    {.name = "hosts",
     .type = &types::kNonEmptyListOf<types::kHost>,
     .description = "The hosts that the secret may be sent to. An entry without a port covers "
                    "every port, and * is refused."},
    {.name = "methods",
     .type = &types::kNonEmptyListOf<types::kName>,
     .description = "Send the secret only with these HTTP methods."},
    {.name = "paths",
     .type = &types::kNonEmptyListOf<types::kText>,
     .description = "Send the secret only to these URL paths, written as in `network.rule`."},
    {.name = "except",
     .type = &types::kNonEmptyListOf<types::kText>,
     .description = "Never send the secret to these URL paths."},
    {.name = "graphql",
     .type = &kGraphqlType,
     .description = "With \"query\", send the secret only with requests that a `network.rule` has "
                    "found to be GraphQL queries."},
    {.name = "headers",
     .type = &types::kNonEmptyListOf<types::kName>,
     .description = "Send the secret only in these request headers. The default is all but those "
                    "that servers store or quote, such as User-Agent."},
    {.name = "base_urls",
     .type = &types::kNonEmptyListOf<types::kSetting>,
     .description =
         "Settings that may name a gateway. The secret may be sent to that gateway too."},
    {.name = "gateway_paths",
     .type = &types::kNonEmptyListOf<types::kText>,
     .description = "The URL paths on a gateway that get the secret, in place of `paths`."},
    {.name = "like",
     .type = &types::kName,
     .description = "Copy the keys from `hosts` to `gateway_paths` from the earlier credential for "
                    "this variable."},
};

template <size_t size>
constexpr auto with_usage_members(const policy::Member (&own)[size]) {
  std::array<policy::Member, size + std::size(kUsageMembers)> all{};
  std::ranges::copy(kUsageMembers, std::ranges::copy(own, all.begin()).out);
  return all;
}

constexpr policy::Member kOwnCredentialMembers[] = {
    {.name = "env",
     .type = &types::kName,
     .description = "The environment variable in which the command gets the placeholder."},
    {.name = "named_by",
     .type = &types::kNonEmptyListOf<types::kSetting>,
     .description = "In place of `env`: settings whose values are the names of such variables."},
    {.name = "found_in",
     .type = &types::kNonEmptyListOf<types::kSetting>,
     .description = "In place of `env`: settings that may hold secrets themselves, such as "
                    "headers. Each secret there becomes a placeholder in the jail's copy."},
    {.name = "from",
     .type = &kSourcesType,
     .description =
         "Where jail reads the secret. Each source has one of `env`, `file` and `command`, and the "
         "first source that has a value is used. The default is your own variable of the same "
         "name. Only the first line counts, and a source file is hidden from the command."},
    {.name = "refresh",
     .type = &types::kDuration,
     .description =
         "Read the file or run the command again after this long, and after a server has answered "
         "401. The placeholder stays the same, and a failed reading keeps the last value."},
    {.name = "optional",
     .type = &types::kBoolean,
     .description = "If true, the run starts even if the secret is missing."},
    {.name = "stored_keys",
     .type = &types::kBoolean,
     .description = "With `found_in`: if true, each value is the key of a provider, whose hosts "
                    "are allowed. One without a known host is named as left out."},
    {.name = "placeholder",
     .type = &types::kText,
     .description = "The whole placeholder, for a client that checks its format."},
    {.name = "prefix",
     .type = &types::kText,
     .description = "The start of the placeholder, for a client that checks its format."},
    {.name = "git_user",
     .type = &types::kName,
     .description = "Makes git send the secret as the password of this user."},
    {.name = "aws_services",
     .type = &types::kNonEmptyListOf<types::kName>,
     .description = "Makes the secret an AWS key that signs requests for these services, each "
                    "written as SERVICE or SERVICE:ACTION."},
    {.name = "session_hosts",
     .type = &types::kNonEmptyListOf<types::kHost>,
     .description = "For a key that the server trades for tokens: the hosts that those go to. The "
                    "command gets a placeholder for each token in the server's JSON answer."},
    {.name = "remembered_tail",
     .type = &kTailSizeType,
     .description =
         "How many characters from the end of the key the client stores in its settings."},
};
constexpr auto kCredentialMembers = with_usage_members(kOwnCredentialMembers);

constexpr policy::Member kOwnTokenMembers[] = {
    {.name = "key",
     .type = &types::kText,
     .required = true,
     .description = "The token's key in the file."},
    {.name = "field",
     .type = &types::kName,
     .description = "The token's field at the token endpoint."},
    {.name = "prefix",
     .type = &types::kText,
     .description = "The start of the placeholder, for a client that checks its format."},
    {.name = "env",
     .type = &types::kName,
     .description = "An environment variable that also gets the placeholder."},
};
constexpr auto kTokenMembers = with_usage_members(kOwnTokenMembers);
constexpr policy::ValueType kTokenType{.members = kTokenMembers};

constexpr policy::Member kOauthMembers[] = {
    {.name = "name",
     .type = &types::kName,
     .required = true,
     .description = "The name of the login."},
    {.name = "file",
     .type = &types::kHomePath,
     .description = "The JSON file in which the program keeps the login."},
    {.name = "token",
     .type = &types::kNonEmptyListOf<kTokenType>,
     .required = true,
     .description = "The secrets in the file, and where each may be sent."},
    {.name = "token_url",
     .type = &types::kText,
     .required = true,
     .description = "The URL of the endpoint at which jail renews the tokens."},
    {.name = "keep",
     .type = &types::kNonEmptyListOf<types::kText>,
     .description = "Other keys of the file to copy into the jail."},
    {.name = "expires_at",
     .type = &types::kText,
     .description =
         "The key in the file that holds when the access token expires, in Unix milliseconds."},
    {.name = "refreshed_at",
     .type = &types::kText,
     .description = "The key in the file that holds the time of the last renewal, as in RFC 3339."},
    {.name = "lock_beside",
     .type = &types::kHomePath,
     .description = "While the program renews the tokens, it holds a lock folder at this path with "
                    ".lock appended."},
};

constexpr policy::ValueType kRuleType{.members = kRuleMembers};
constexpr policy::ValueType kCredentialType{.members = kCredentialMembers};
constexpr policy::ValueType kOauthType{.members = kOauthMembers};

}  // namespace jail::credentials
