#include "features/restrictions/settings.h"

#include "policy/entries.h"
#include "policy/list_keys.h"
#include "policy/members.h"

namespace jail::restrictions {
namespace {

namespace types = policy::types;
using In = const policy::Value&;

constexpr const policy::ValueType* kTexts = &types::kListOf<types::kText>;

/// In the order of Source::Form and of Effect.
constexpr std::string_view kForms[] = {"document", "assignment", "flag"};
constexpr std::string_view kEffects[] = {
    "deny_read",  "allow_read", "deny_write",         "allow_write",   "ignore_file", "deny_host",
    "allow_host", "only_hosts", "only_managed_hosts", "deny_variable", "stop"};
constexpr policy::ValueType kFormType{.choices = kForms};
constexpr policy::ValueType kEffectType{.choices = kEffects};

constexpr policy::Member kSourceMembers[] = {
    {"file", &types::kPath, false,
     "A JSON or TOML file, or a pattern for those of one folder. A relative one is looked for from "
     "the project's root down to the working directory. $VALUE is the value of `options`."},
    {"env", &types::kName, false, "A variable that holds a JSON document, or the value of `key`."},
    {"options", kTexts, false, "The names of one of the agent's options."},
    {"form", &kFormType, false,
     "What that option takes: a JSON document or its file, KEY=VALUE, or nothing."},
    {"key", &types::kText, false, "The setting that the option's value is the value of."},
    {"means", &types::kAnyTable, false, "The settings that a flag stands for."},
    {"managed", &types::kBoolean, false, "Whether an administrator writes it."},
    {"drop", kTexts, false,
     "Keys that would turn the sandbox on. An option that sets one is removed, and a managed file "
     "is covered with a copy that lacks them. In a project's file, one that is true stops the "
     "start."},
    {"replace", kTexts, false, "The words that take the place of a removed option."},
    {"set", &types::kAnyTable, false,
     "Merged into an option's document if the sandbox is on, or with `copy_to` into `merge_into`."},
    {"root_owned", &types::kBoolean, false,
     "The agent reads the file only if root owns it, which a user namespace cannot show. Without "
     "`merge_into`, the command gets a copy, and has uid 0 inside, without any capability."},
    {"merge_into", &types::kHomePath, false, "The `home.json` file that gets its settings then."},
    {"copy_to", &types::kPath, false,
     "Its folder is hidden then, and the file is shown in this one."},
};
constexpr policy::ValueType kSourceType{.members = kSourceMembers};

constexpr policy::Member kRuleMembers[] = {
    {"effect", &kEffectType, true,
     "What is done with each subject. The three that allow only make exceptions to the others."},
    {"key", &types::kText, false,
     "The setting whose strings are the subjects. Dots nest, each name is a shell pattern, and "
     "$MODE is the mode or one that it extends."},
    {"values", kTexts, false,
     "The setting counts if it has one of these values. The subject is then made of the names that "
     "* stood for, joined by slashes."},
    {"only", kTexts, false, "The setting counts if it lists nothing but these."},
    {"match", &types::kText, false, "Only a string of this form counts, and * is the subject."},
    {"subject", &types::kText, false, "A fixed subject."},
    {"when", kTexts, false, "The modes in which the rule holds."},
    {"unless", kTexts, false, "The modes in which it does not. No mode is the empty string."},
    {"gitignore", &types::kBoolean, false,
     "A name without a slash matches at any depth, and one slash starts at the settings' folder."},
};
constexpr policy::ValueType kRuleType{.members = kRuleMembers};

constexpr policy::Member kSandboxMembers[] = {
    {"name", &types::kName, true, "The agent's command. Its options are the words after it."},
    {"mode", kTexts, false, "The keys that choose the sandbox's mode. The last value counts."},
    {"extends", &types::kText, false, "The key that names the mode on which $MODE is built."},
    {"directory_options", kTexts, false, "The options that change the working directory."},
    {"model_hosts", kTexts, false,
     "Shell patterns for the model's and the login's hosts, which no domain list closes. Nor does "
     "one close a host of `network.base_urls`."},
    {"joined", kTexts, false, "The keys whose lists add up over the sources, for `merge_into`."},
    {"aliases", &types::kAnyTable, false,
     "Paths for the names that a path may start with. An empty one is passed over."},
    {"source", &types::kListOf<kSourceType>, false,
     "Where the agent reads settings, from the lowest precedence to the highest."},
    {"rule", &types::kListOf<kRuleType>, false, "What the settings mean."},
};
constexpr policy::ValueType kSandboxType{.members = kSandboxMembers};

policy::Value table_at(In table, std::string_view name) {
  policy::Value result;
  if (const policy::Value* value = table.find(name)) result.items = value->table();
  return result;
}

Source parse_source(In value) {
  expect_members(value, kSourceMembers);
  const policy::Value* form = value.find("form");
  return {.file = member_text(value, "file"),
          .env = member_text(value, "env"),
          .options = member_list(value, "options"),
          .form = static_cast<Source::Form>(form == nullptr ? 0 : policy::choice(*form, kForms)),
          .key = member_text(value, "key"),
          .means = table_at(value, "means"),
          .is_managed = member_flag(value, "managed"),
          .drop = member_list(value, "drop"),
          .replace = member_list(value, "replace"),
          .set = table_at(value, "set"),
          .needs_root_owner = member_flag(value, "root_owned"),
          .merge_into = member_text(value, "merge_into"),
          .copy_to = member_text(value, "copy_to")};
}

Rule parse_rule(In value) {
  expect_members(value, kRuleMembers);
  Rule rule{.effect = static_cast<Effect>(policy::choice(value.require("effect"), kEffects)),
            .key = member_text(value, "key"),
            .values = member_list(value, "values"),
            .only = member_list(value, "only"),
            .match = member_text(value, "match"),
            .when = member_list(value, "when"),
            .unless = member_list(value, "unless"),
            .is_gitignore = member_flag(value, "gitignore")};
  if (rule.key.empty() || value.find("subject") != nullptr)
    rule.subject = value.require("subject").string();
  if (!rule.match.empty() && rule.match.find('*') == std::string::npos)
    value.origin.fail("`match` has no *", R"x(for example: match = "Read(*)")x");
  return rule;
}

OwnSandbox parse_sandbox(In value) {
  expect_members(value, kSandboxMembers);
  OwnSandbox sandbox{.name = policy::name_in(value),
                     .mode = member_list(value, "mode"),
                     .extends = member_text(value, "extends"),
                     .directory_options = member_list(value, "directory_options"),
                     .model_hosts = member_list(value, "model_hosts"),
                     .joined = member_list(value, "joined")};
  for (In alias : table_at(value, "aliases").items) sandbox.aliases[alias.key] = alias.string();
  if (const policy::Value* sources = value.find("source")) {
    for (In source : sources->list()) sandbox.sources.push_back(parse_source(source));
  }
  if (const policy::Value* rules = value.find("rule")) {
    for (In rule : rules->list()) sandbox.rules.push_back(parse_rule(rule));
  }
  return sandbox;
}

constexpr policy::Key kKeys[] = {
    {
        .path = "own_sandbox",
        .type = &types::kListOf<kSandboxType>,
        .description = "An agent's own sandbox, which cannot start in a jail. Jail takes over its "
                       "rules, and does not start if it cannot read or enforce one.",
        .tightens = policy::never,
        .bound = policy::kKept,
        .merge = policy::add_to<&OwnSandboxes::list, parse_sandbox>,
    },
};

}  // namespace

std::span<const policy::Key> keys() { return kKeys; }

}  // namespace jail::restrictions
