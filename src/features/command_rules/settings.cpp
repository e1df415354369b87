#include "features/command_rules/settings.h"

#include "policy/entries.h"

namespace jail::command_rules {
namespace {

namespace types = policy::types;

constexpr std::string_view kActions[] = {"deny", "ask"};
constexpr policy::ValueType kActionType{.choices = kActions};

constexpr policy::Member kRuleMembers[] = {
    {.name = "match",
     .type = &types::kNonEmptyListOf<types::kText>,
     .required = true,
     .description = "The program's name, without a folder, and words that its arguments have in "
                    "this order. Other arguments may lie between them. Words are not patterns, and "
                    "--env=prod counts as two."},
    {.name = "action",
     .type = &kActionType,
     .required = true,
     .description = "If several rules match, \"deny\" wins."},
};
constexpr policy::ValueType kRuleType{.members = kRuleMembers};

Rule rule_in(const policy::Value& entry) {
  expect_members(entry, kRuleMembers);
  const policy::Value& match = entry.require("match");
  if (match.type != policy::Value::Type::list || match.items.empty() ||
      match.items.front().string().empty() ||
      match.items.front().string().find_first_of("/ \t") != std::string::npos) {
    match.origin.fail(
        "match is a list of words, and the first is a program's name without a folder",
        R"(for example: match = ["terraform", "apply"])");
  }
  for (const policy::Value& word : match.items) {
    if (without_nul(word).find('*') != std::string::npos)
      word.origin.fail("the words of match are not patterns", "write a rule for each word");
  }
  return {match.strings(), choice(entry.require("action"), kActions) == 1};
}

void add_command_rule(const policy::Value& entry, policy::Policy& policy) {
  CommandRules& settings = policy.sections.edit<CommandRules>();
  add(settings.rules, entry, rule_in);
  settings.items.push_back({"command.rule", entry});
}

constexpr policy::Key kKeys[] = {
    {
        .path = "command.rule",
        .type = &types::kListOf<kRuleType>,
        .description = "Refuses a program that is started with given words, or asks you first. A "
                       "yes also covers the program's children. It guards against mistakes: a "
                       "hostile command can copy the program.",
        .tightens = policy::always,
        .bound = policy::kKept,
        .merge = add_command_rule,
    },
};

}  // namespace

std::span<const policy::Key> keys() { return kKeys; }

}  // namespace jail::command_rules
