#include "features/toolchains/config_keys.h"

#include "policy/entries.h"
#include "policy/members.h"
#include "sys/format.h"

namespace jail::toolchains {

std::string string_member(In table, std::string_view key, Reader read) {
  const policy::Value* member = table.find(key);
  return member == nullptr ? "" : read(*member);
}

sys::Strings list_member(In table, std::string_view key, Reader read) {
  sys::Strings entries;
  if (const policy::Value* member = table.find(key)) {
    for (const auto& entry : member->list()) entries.push_back(read(entry));
  }
  return entries;
}

std::string host_path(In value) {
  if (policy::path(value).find_first_of("/~$") != 0) {
    value.origin.fail(sys::format("{} is a relative path", value.text),
                      "start it with /, ~/ or a $VARIABLE");
  }
  return value.text;
}

namespace {

constexpr policy::Member kQuestionMembers[] = {
    {.name = "key",
     .type = &types::kText,
     .required = true,
     .description = "The command is run only if no file sets this key."},
    {.name = "command",
     .type = &types::kNonEmptyListOf<types::kText>,
     .required = true,
     .description = "The program and arguments that print the registry's URL."},
    {.name = "for_default",
     .type = &types::kListOf<types::kText>,
     .description = "Further arguments with which the program prints its built-in URL. That URL is "
                    "allowed, but is not written to the copy."},
    {.name = "watch",
     .type = &types::kListOf<types::kText>,
     .description = "Files that would change the answer, relative to the program's folder."},
};
constexpr policy::ValueType kQuestionType{.members = kQuestionMembers};

Question question(In value) {
  expect_members(value, kQuestionMembers);
  const policy::Value& command = value.require("command");
  if (command.list().empty()) command.origin.fail("the command is empty", "name a program");
  policy::command_name(command.items.front());
  return {value.require("key").string(), command.strings(), member_list(value, "for_default"),
          member_list(value, "watch")};
}

constexpr policy::Member kLoginMembers[] = {
    {.name = "secrets",
     .type = &types::kListOf<types::kText>,
     .description = "Keys that hold a token or a password, or with a leading $ variables. Each is "
                    "for the URL whose key has the same text in place of its first *, or for that "
                    "text if it is a URL."},
    {.name = "base64",
     .type = &types::kListOf<types::kText>,
     .description = "As `secrets`, for passwords in base64."},
    {.name = "pairs",
     .type = &types::kListOf<types::kText>,
     .description = "As `secrets`, for USER:PASSWORD, plain or in base64."},
    {.name = "users",
     .type = &types::kListOf<types::kText>,
     .description = "Keys and variables that hold the user names."},
    {.name = "named_by",
     .type = &types::kText,
     .description = "A key of an enclosing table, such as \"id\", that ties a secret to its URL."},
    {.name = "netrc",
     .type = &types::kBoolean,
     .description = "Whether the tool also looks its registries up in ~/.netrc."},
    {.name = "project_file",
     .type = &types::kText,
     .description = "The project's file of the same format. Jail names each of your variables that "
                    "a secret there needs and does not get."},
};
constexpr policy::ValueType kLoginType{.members = kLoginMembers};

LoginKeys login_keys(In value) {
  expect_members(value, kLoginMembers);
  return {.secrets = member_list(value, "secrets"),
          .base64 = member_list(value, "base64"),
          .pairs = member_list(value, "pairs"),
          .users = member_list(value, "users"),
          .named_by = member_text(value, "named_by"),
          .netrc = member_flag(value, "netrc"),
          .project_file = member_text(value, "project_file")};
}

/// In the order of ConfigFormat.
constexpr std::string_view kConfigFormatWords[] = {"ini", "toml", "yaml", "xml", "properties"};
constexpr policy::ValueType kConfigFormatType{.choices = kConfigFormatWords};

constexpr policy::Member kToolConfigMembers[] = {
    {.name = "path",
     .type = &types::kHomePath,
     .required = true,
     .description = "Where the copy is put in the private home."},
    {.name = "format",
     .type = &kConfigFormatType,
     .required = true,
     .description = "The format of the files."},
    {.name = "from",
     .type = &types::kListOf<types::kPath>,
     .description = "The files on your machine to read. Later files win. The default is `path`."},
    {.name = "urls",
     .type = &types::kListOf<types::kText>,
     .description = "Keys whose values name registries. Dots separate nested names, and each name "
                    "is a shell pattern."},
    {.name = "keep", .type = &types::kListOf<types::kText>, .description = "Other keys to copy."},
    {.name = "env",
     .type = &types::kListOf<types::kName>,
     .description = "Environment variables that name registries."},
    {.name = "token_after",
     .type = &types::kText,
     .description = "Text in a URL's path that precedes a token. It is dropped, along with the "
                    "segment after it."},
    {.name = "defaults",
     .type = &types::kAnyTable,
     .description = "Values for keys that your files lack."},
    {.name = "ask",
     .type = &kQuestionType,
     .description = "How to ask the package manager itself for its registry."},
    {.name = "login",
     .type = &kLoginType,
     .description = "Where the logins are. The broker keeps them, and sends them only to read."},
    {.name = "url_patterns",
     .type = &types::kListOf<types::kText>,
     .description = "If set, only a URL that matches one of these shell patterns is followed."},
    {.name = "authorities",
     .type = &types::kListOf<types::kText>,
     .description = "Keys and $VARIABLES that name a file of certificate authorities to trust."},
    {.name = "unsupported",
     .type = &types::kListOf<types::kText>,
     .description = "Keys that jail names at the start as left out."},
    {.name = "unsupported_files",
     .type = &types::kListOf<types::kPath>,
     .description = "Files that jail names at the start as left out, if you have them."},
    {.name = "variable",
     .type = &types::kName,
     .description =
         "If set, the copy is read-only and outside the home, and this variable names it."},
    {.name = "store_key",
     .type = &types::kText,
     .description = "A key that is set to the path that pnpm's store has on your machine."},
    {.name = "restricts",
     .type = &types::kBoolean,
     .description = "The keys only forbid. They are read even from a file that a command could "
                    "write, and are added to a later entry with the same `path`."},
};

}  // namespace

const policy::ValueType kToolConfigType{.members = kToolConfigMembers};

ToolConfig tool_config(In value) {
  expect_members(value, kToolConfigMembers);
  ToolConfig result{
      .path = policy::home_path(value.require("path")),
      .format = static_cast<ConfigFormat>(choice(value.require("format"), kConfigFormatWords)),
      .from = list_member(value, "from", host_path),
      .urls = member_list(value, "urls"),
      .keep = member_list(value, "keep"),
      .env = list_member(value, "env", policy::variable_pattern),
      .token_after = member_text(value, "token_after"),
      .url_patterns = member_list(value, "url_patterns"),
      .authorities = member_list(value, "authorities"),
      .unsupported = member_list(value, "unsupported"),
      .unsupported_files = list_member(value, "unsupported_files", host_path),
      .variable = string_member(value, "variable", policy::variable_name),
      .store_key = member_text(value, "store_key"),
      .restricts = member_flag(value, "restricts")};
  if (const policy::Value* login = value.find("login")) result.login = login_keys(*login);
  if (value.find("from") == nullptr) result.from = {result.path};
  if (const policy::Value* defaults = value.find("defaults"))
    result.defaults.items = defaults->table();
  if (const policy::Value* ask = value.find("ask")) result.ask = question(*ask);
  return result;
}

}  // namespace jail::toolchains
