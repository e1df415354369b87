#include "features/credentials/implied.h"

#include <algorithm>

#include "features/secret_files/mask_syntax.h"
#include "host/distrust.h"
#include "host/settings.h"
#include "policy/entries.h"
#include "policy/list_keys.h"
#include "policy/members.h"
#include "policy/pattern.h"
#include "sys/codec.h"
#include "sys/files.h"
#include "sys/format.h"

namespace jail::credentials {
namespace {

namespace types = policy::types;

/// One entry of env.from.
struct VariableFile {
  std::string file;
  std::string key;  ///< Empty for a file in dotenv's syntax.
  bool overrides = false;
};

/// One entry of command.imply.
struct ImpliedProfile {
  std::string profile;
  std::vector<policy::Setting> if_set;
  std::string matching;  ///< Empty for any text that switches it on.
  std::vector<policy::Setting> unless_set;
};

/// One entry of env.derive.
struct DerivedVariable {
  std::string name;
  policy::Setting from;
  std::string value;
};

struct Implications {
  policy::List<VariableFile> files;
  policy::List<ImpliedProfile> profiles;
  policy::List<DerivedVariable> derived;
};

constexpr policy::Member kVariableFileMembers[] = {
    {.name = "file", .type = &types::kPath, .required = true, .description = "The agent's file."},
    {.name = "key",
     .type = &types::kText,
     .description = "The variables' keys in a JSON or TOML file, such as \"env.AWS_*\". Without "
                    "it, the file has the syntax of .env."},
    {.name = "overrides",
     .type = &types::kBoolean,
     .description = "If true, they win over the variables that you have set."},
};
constexpr policy::ValueType kVariableFileType{.members = kVariableFileMembers};

constexpr policy::Member kImpliedProfileMembers[] = {
    {.name = "profile", .type = &types::kName, .required = true, .description = "Its name."},
    {.name = "if_set",
     .type = &types::kListOf<types::kSetting>,
     .required = true,
     .description = "One of these has to hold a text other than \"\", \"0\" and \"false\"."},
    {.name = "matching",
     .type = &types::kText,
     .description = "A pattern that this text has to match too."},
    {.name = "unless_set",
     .type = &types::kListOf<types::kSetting>,
     .description = "The profile is not added if one of these holds such a text."},
};
constexpr policy::ValueType kImpliedProfileType{.members = kImpliedProfileMembers};

constexpr policy::Member kDerivedMembers[] = {
    {.name = "name", .type = &types::kName, .required = true, .description = "The variable."},
    {.name = "from",
     .type = &types::kSetting,
     .required = true,
     .description = "A setting that holds one word of letters, digits and hyphens."},
    {.name = "value",
     .type = &types::kText,
     .required = true,
     .description = "The variable's value, with {} in the place of that word."},
};
constexpr policy::ValueType kDerivedType{.members = kDerivedMembers};

DerivedVariable derived_variable(const policy::Value& value) {
  policy::expect_members(value, kDerivedMembers);
  return {policy::variable_name(value.require("name")), policy::setting(value.require("from")),
          value.require("value").string()};
}

VariableFile variable_file(const policy::Value& value) {
  policy::expect_members(value, kVariableFileMembers);
  return {policy::path(value.require("file")), member_text(value, "key"),
          member_flag(value, "overrides")};
}

ImpliedProfile implied_profile(const policy::Value& value) {
  policy::expect_members(value, kImpliedProfileMembers);
  ImpliedProfile entry{.profile = policy::command_name(value.require("profile"))};
  for (const auto& setting : value.require("if_set").list())
    entry.if_set.push_back(policy::setting(setting));
  if (const policy::Value* matching = value.find("matching")) entry.matching = matching->string();
  if (const policy::Value* unless = value.find("unless_set")) {
    for (const auto& setting : unless->list()) entry.unless_set.push_back(policy::setting(setting));
  }
  return entry;
}

constexpr policy::Key kImpliedKeys[] = {
    {
        .path = "env.from",
        .type = &types::kListOf<kVariableFileType>,
        .description = "Files from which the agent sets variables for itself. Jail takes those as "
                       "if you had set them, so they can be passed or brokered.",
        .tightens = policy::never,
        .bound = policy::kKept,
        .merge = policy::add_to<&Implications::files, variable_file>,
    },
    {
        .path = "env.derive",
        .type = &types::kListOf<kDerivedType>,
        .description = "A variable that jail makes from a setting and takes as if you had set it, "
                       "such as a base URL from the name of a resource.",
        .tightens = policy::never,
        .bound = policy::kKept,
        .merge = policy::add_to<&Implications::derived, derived_variable>,
    },
    {
        .path = "command.imply",
        .type = &types::kListOf<kImpliedProfileType>,
        .description = "A profile that is added, as by --profile, if the agent's settings call for "
                       "it.",
        .tightens = policy::never,
        .bound = policy::kKept,
        .merge = policy::add_to<&Implications::profiles, implied_profile>,
    },
};

std::vector<policy::Variable> variables_in(const VariableFile& source,
                                           const plan::PartialPlan& plan) {
  std::vector<policy::Variable> variables;
  if (!source.key.empty()) {
    for (const auto& found :
         host::read_setting({.file = source.file, .key = source.key}, plan.paths, {}))
      variables.push_back({found.name, found.value});
    return variables;
  }
  const sys::Resolved file = plan.paths.host_copy(source.file);
  if (file.kind != sys::Resolved::Kind::file || host::Distrust(plan.paths).of(file)) return {};
  const std::string text = sys::read_settings_file(file.real);
  for (const auto& field : secret_files::parse_keys(secret_files::Syntax::dotenv, text).fields) {
    if (field.kind == secret_files::Field::Kind::value && !field.is_commented)
      variables.push_back({field.key, std::string(field.range.in(text))});
  }
  return variables;
}

bool is_any_on(const std::vector<policy::Setting>& settings, const std::string& pattern,
               const plan::PartialPlan& plan, const plan::Implied& so_far) {
  const auto is_on = [&](const std::string& text) {
    return !sys::contains({"", "0", "false"}, sys::lower(text)) &&
           (pattern.empty() || policy::matches_name(pattern, text));
  };
  return std::ranges::any_of(settings, [&](const policy::Setting& setting) {
    if (so_far.variables.contains(setting.env)) return is_on(so_far.variables.at(setting.env));
    return std::ranges::any_of(host::read_setting(setting, plan.paths, plan.request.argv), is_on,
                               &host::SettingValue::value);
  });
}

}  // namespace

std::span<const policy::Key> implied_keys() { return kImpliedKeys; }

plan::Implied implied_by_settings(const plan::PartialPlan& plan) {
  const Implications& settings = plan.settings<Implications>();
  plan::Implied implied;
  for (const auto& [source, origin] : settings.files) {
    for (auto& [name, value] : variables_in(source, plan)) {
      if (source.overrides || !plan.user.environment.contains(name))
        implied.variables[name] = std::move(value);
    }
  }
  for (const auto& [entry, origin] : settings.derived) {
    for (const auto& found : host::read_setting(entry.from, plan.paths, plan.request.argv)) {
      const auto in_word = [](char c) { return sys::is_alphanumeric(c) || c == '-'; };
      if (!found.value.empty() && std::ranges::all_of(found.value, in_word))
        implied.variables[entry.name] = sys::replace_all(entry.value, "{}", found.value);
    }
  }
  for (const auto& [entry, origin] : settings.profiles) {
    if (!sys::contains(plan.policy.profiles, entry.profile) &&
        !sys::contains(implied.profiles, entry.profile) &&
        is_any_on(entry.if_set, entry.matching, plan, implied) &&
        !is_any_on(entry.unless_set, "", plan, implied))
      implied.profiles.push_back(entry.profile);
  }
  return implied;
}

plan::SetUp variables_left_out(const plan::PartialPlan& plan, const sys::Environment& inside) {
  plan::SetUp items;
  for (const auto& [source, unused] : plan.settings<Implications>().files) {
    if (!source.key.empty()) continue;
    for (const auto& [name, value] : variables_in(source, plan)) {
      plan::SetUpItem item{"variable", name};
      if (!inside.contains(name)) {
        item.reason = "no profile passes it";
        item.remedy = sys::format("jail --env {} …", sys::shell_quote(name));
      }
      items.push_back({item, {source.file}});
    }
  }
  return items;
}

}  // namespace jail::credentials
