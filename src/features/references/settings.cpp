#include "features/references/settings.h"

#include "policy/entries.h"
#include "policy/list_keys.h"
#include "policy/members.h"

namespace jail::references {
namespace {

namespace types = policy::types;
using In = const policy::Value&;

constexpr std::string_view kMeanings[] = {"path",   "instructions", "links",       "folder",
                                          "script", "command",      "key command", "url"};
constexpr policy::ValueType kMeaningType{.choices = kMeanings};

constexpr policy::Member kKind{.name = "kind",
                               .type = &types::kText,
                               .required = true,
                               .description = "What messages call it, such as \"hook\"."};
constexpr policy::Member kAs{
    .name = "as",
    .type = &kMeaningType,
    .description =
        "A path, the default, is a file or folder to show. Instructions are followed to their @ "
        "imports too, and links is a folder whose symlinks are followed. A folder is one to work "
        "in, and a script comes with what it loads. A command is a line for a shell, a list of "
        "words, or a table with command, args and "
        "cwd. A key command prints a secret, and so is not brought in. The host of a url is "
        "allowed."};
constexpr policy::Member kForm{
    .name = "form",
    .type = &types::kText,
    .description = "Text that may stand around the path, with * in the path's place."};
constexpr policy::Member kRestricts{
    .name = "restricts",
    .type = &types::kBoolean,
    .description =
        "The agent would allow more without it, so jail does not start if it cannot "
        "be shown."};
constexpr policy::Member kRestrictsWith{
    .name = "restricts_with",
    .type = &types::kListOf<types::kPattern>,
    .description =
        "The same, for a folder that holds a path which matches one of these. The commands in "
        "those files are followed by the source's `follow`."};

constexpr policy::Member kRuleMembers[] = {
    {.name = "key",
     .type = &types::kText,
     .required = true,
     .description = "Dots separate nested names, each name is a shell pattern, * also matches the "
                    "entries of a list, and $PROJECT is the project's path."},
    kKind,
    kAs,
    kForm,
    kRestricts,
    kRestrictsWith,
    {.name = "beside",
     .type = &types::kText,
     .description = "NAME=TEXT: the key counts only in a table that has this entry too."},
    {.name = "credential",
     .type = &types::kName,
     .description = "For a key command: the `env` of the credential that gets its output. The "
                    "command runs on your machine, and inside it prints the placeholder."},
};
constexpr policy::ValueType kFollowType{.members = kRuleMembers};

constexpr policy::Member kSourceMembers[] = {
    kKind,
    kAs,
    {.name = "files",
     .type = &types::kListOf<types::kPath>,
     .description = "Where the agent looks for such files. Up to two names may be patterns."},
    {.name = "parents",
     .type = &types::kListOf<types::kText>,
     .description = "Paths that it looks for in the working directory and each folder above."},
    {.name = "options",
     .type = &types::kListOf<types::kText>,
     .description = "Its options whose value is such a path, or the settings themselves as JSON."},
    {.name = "many",
     .type = &types::kBoolean,
     .description = "Those options take several values, as further words or between commas."},
    {.name = "option_path",
     .type = &types::kPath,
     .description = "For options that take a name: the path, with * in the name's place."},
    {.name = "overrides",
     .type = &types::kListOf<types::kText>,
     .description = "Its options whose value is one setting, as a line of TOML."},
    {.name = "variables",
     .type = &types::kListOf<types::kName>,
     .description = "Variables that hold such a path, or the settings themselves as JSON."},
    kForm,
    kRestricts,
    kRestrictsWith,
    {.name = "environment",
     .type = &types::kText,
     .description = "The key under which these settings set variables for their commands."},
    {.name = "follow",
     .type = &types::kListOf<kFollowType>,
     .description = "The keys in these JSON or TOML settings that name other files."},
};
constexpr policy::ValueType kSourceType{.members = kSourceMembers};

Rule rule_in(In table) {
  const policy::Value* meaning = table.find("as");
  return {.key = member_text(table, "key"),
          .meaning = static_cast<Meaning>(meaning == nullptr ? 0 : choice(*meaning, kMeanings)),
          .kind = table.require("kind").string(),
          .form = member_text(table, "form"),
          .restricts = member_flag(table, "restricts"),
          .restricts_with = member_list(table, "restricts_with"),
          .credential = member_text(table, "credential"),
          .beside = member_text(table, "beside")};
}

Source source_in(In table) {
  expect_members(table, kSourceMembers);
  Source source;
  source.self = rule_in(table);
  source.files = member_list(table, "files");
  source.parents = member_list(table, "parents");
  source.options = member_list(table, "options");
  source.variables = member_list(table, "variables");
  source.takes_many = member_flag(table, "many");
  source.option_path = member_text(table, "option_path");
  source.overrides = member_list(table, "overrides");
  source.environment = member_text(table, "environment");
  if (const policy::Value* rules = table.find("follow")) {
    for (const auto& rule : rules->list()) {
      expect_members(rule, kRuleMembers);
      rule.require("key");
      source.follow.push_back(rule_in(rule));
    }
  }
  return source;
}

constexpr policy::Key kKeys[] = {
    {
        .path = "references.source",
        .type = &types::kListOf<kSourceType>,
        .description = "Settings, instructions or options of an agent's that name other files, "
                       "such as hooks and imports. Those files are shown read-only, unless a "
                       "jailed command could have chosen them.",
        .tightens = policy::never,
        .bound = policy::kKept,
        .merge = policy::add_to<&References::sources, source_in>,
    },
    {
        .path = "references.never",
        .type = &types::kListOf<types::kPath>,
        .description = "Credential stores and other paths that are not shown merely because a "
                       "setting names them. Nor is a folder that holds one.",
        .tightens = policy::always,
        .bound = policy::kKept,
        .merge = policy::add_to<&References::never, policy::path>,
    },
    {
        .path = "references.project_variables",
        .type = &types::kListOf<types::kName>,
        .description = "Variables that the agent sets to its working directory for a hook.",
        .tightens = policy::never,
        .bound = policy::kKept,
        .merge = policy::add_to<&References::project_variables, policy::variable_name>,
    },
};

}  // namespace

std::span<const policy::Key> keys() { return kKeys; }

}  // namespace jail::references
