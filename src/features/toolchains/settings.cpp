#include "features/toolchains/settings.h"

#include "policy/entries.h"
#include "sys/format.h"

namespace jail::toolchains {
namespace {

namespace types = policy::types;
using In = const policy::Value&;
using Reader = std::string (*)(In);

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

/// A path that is not relative to the project, where the command could write it.
std::string host_path(In value) {
  if (policy::path(value).find_first_of("/~$") != 0) {
    value.origin.fail(sys::format("{} is a relative path", value.text),
                      "start it with /, ~/ or a $VARIABLE");
  }
  return value.text;
}

std::string relative_path(In value) {
  const std::string& name = value.string();
  if (name.empty() || name.starts_with('/') || name.starts_with('~') ||
      name.find("..") != std::string::npos) {
    value.origin.fail(sys::format("\"{}\" is not a path within the toolchain's folder", name),
                      R"(write it like "bin", or "." for the whole folder)");
  }
  return name;
}

constexpr policy::Member kLayoutMembers[] = {
    {.name = "home",
     .type = &types::kPath,
     .description = "The default location of the toolchain's folder."},
    {.name = "variable",
     .type = &types::kName,
     .description =
         "An environment variable that can name another location. It is also set inside the jail."},
    {.name = "marker",
     .type = &types::kText,
     .description = "A relative path that the folder must contain. Used alone, it finds the folder "
                    "above any PATH entry."},
    {.name = "commands",
     .type = &types::kListOf<types::kName>,
     .description = "The layout also applies if one of these commands is on PATH."},
    {.name = "show",
     .type = &types::kListOf<types::kText>,
     .description = "Shell patterns for the parts of the folder to show. \".\" is the whole "
                    "folder, and \"!NAME\" leaves a match out."},
    {.name = "hide",
     .type = &types::kListOf<types::kText>,
     .description = "Shell patterns for files in the folder that the command cannot read."},
    {.name = "blank",
     .type = &types::kListOf<types::kText>,
     .description = "Shell patterns for files in the folder that appear empty."},
    {.name = "follow",
     .type = &types::kListOf<types::kText>,
     .description = "Programs in the folder that are symlinks to another installation."},
    {.name = "seed",
     .type = &types::kListOf<types::kHomePath>,
     .description = "Added to `home.seed` while the layout applies."},
    {.name = "pass",
     .type = &types::kListOf<types::kName>,
     .description = "Added to `env.pass` while the layout applies."},
    {.name = "set",
     .type = &types::kVariables,
     .description = "Added to `env.set` while the layout applies."},
};
constexpr policy::ValueType kLayoutType{.members = kLayoutMembers};

Layout layout(In value) {
  expect_members(value, kLayoutMembers);
  Layout result{.home = string_member(value, "home", host_path),
                .variable = string_member(value, "variable", policy::variable_name),
                .marker = string_member(value, "marker", relative_path),
                .commands = list_member(value, "commands", policy::command_name),
                .show = list_member(value, "show", relative_path),
                .hide = list_member(value, "hide", relative_path),
                .blank = list_member(value, "blank", relative_path),
                .follow = list_member(value, "follow", relative_path),
                .seed = list_member(value, "seed", policy::home_path),
                .pass = list_member(value, "pass", policy::variable_pattern)};
  if (const policy::Value* set = value.find("set")) {
    for (const auto& entry : set->table())
      result.set.emplace_back(entry.key, policy::variable(entry).value);
  }
  if (result.home.empty() && result.variable.empty() && result.marker.empty()) {
    value.origin.fail("this layout does not say where the toolchain is",
                      "give it a home, a variable or a marker");
  }
  return result;
}

ConfigFormat config_format(In value) {
  if (value.string() == "ini") return ConfigFormat::ini;
  if (value.string() == "toml") return ConfigFormat::toml;
  if (value.string() == "yaml") return ConfigFormat::yaml;
  if (value.string() == "xml") return ConfigFormat::xml;
  value.origin.fail(sys::format("jail cannot read the format \"{}\"", value.text),
                    R"(write "ini", "toml", "yaml" or "xml")");
}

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
  return {value.require("key").string(), command.strings(),
          list_member(value, "for_default", policy::text),
          list_member(value, "watch", policy::text)};
}

constexpr std::string_view kConfigFormatWords[] = {"ini", "toml", "yaml", "xml"};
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
};
constexpr policy::ValueType kToolConfigType{.members = kToolConfigMembers};

ToolConfig tool_config(In value) {
  expect_members(value, kToolConfigMembers);
  ToolConfig result{.path = policy::home_path(value.require("path")),
                    .format = config_format(value.require("format")),
                    .from = list_member(value, "from", host_path),
                    .urls = list_member(value, "urls", policy::text),
                    .keep = list_member(value, "keep", policy::text),
                    .env = list_member(value, "env", policy::variable_name),
                    .token_after = string_member(value, "token_after", policy::text)};
  if (value.find("from") == nullptr) result.from = {result.path};
  if (const policy::Value* defaults = value.find("defaults"))
    result.defaults.items = defaults->table();
  if (const policy::Value* ask = value.find("ask")) result.ask = question(*ask);
  return result;
}

constexpr std::string_view kDeviceWords[] = {"gpu"};
constexpr policy::ValueType kDeviceType{.choices = kDeviceWords};

Device device(In value) {
  if (value.string() == "gpu") return Device::gpu;
  value.origin.fail(sys::format("\"{}\" is not a kind of device that jail can pass", value.text),
                    R"(the only kind is "gpu")");
}

constexpr policy::Key kKeys[] = {
    {
        .path = "filesystem.devices",
        .type = &types::kListOf<kDeviceType>,
        .description = "Kinds of device that the command can use. \"gpu\" passes the compute and "
                       "render nodes of the GPU.",
        .tightens = policy::never,
        .bound = policy::kChecked,
        .merge = [](In v,
                    policy::Policy& p) { add(p.sections.edit<Toolchains>().devices, v, device); },
    },
    {
        .path = "toolchains.layout",
        .type = &types::kListOf<kLayoutType>,
        .description = "How a version manager lays out its files. A layout applies when PATH leads "
                       "into its folder. It needs `home`, `variable` or `marker`. See "
                       "toolchains.md among the installed pages.",
        .tightens = policy::never,
        .bound = policy::kKept,
        .merge = [](In v,
                    policy::Policy& p) { add(p.sections.edit<Toolchains>().layouts, v, layout); },
    },
    {
        .path = "toolchains.prefix",
        .type = &types::kListOf<types::kName>,
        .description = "Folders, such as \"lib\", that are shown beside a bin folder on PATH that "
                       "has no known layout.",
        .tightens = policy::never,
        .bound = policy::kKept,
        .merge =
            [](In v, policy::Policy& p) {
              add(p.sections.edit<Toolchains>().prefix, v, relative_path);
            },
    },
    {
        .path = "toolchains.ignore",
        .type = &types::kListOf<types::kPath>,
        .description = "Shell patterns for PATH entries that jail does not show. \"/*\" matches "
                       "every entry. The layout of an ignored entry no longer hides any files, "
                       "which is why a .jail.toml needs trust for this key.",
        .tightens = policy::never,
        .bound = policy::kKept,
        .merge = [](In v,
                    policy::Policy& p) { add(p.sections.edit<Toolchains>().ignore, v, host_path); },
    },
    {
        .path = "toolchains.config",
        .type = &types::kListOf<kToolConfigType>,
        .description = "A package manager's configuration, which is copied into the private home "
                       "without its credentials. The registries that it names are allowed. See "
                       "toolchains.md among the installed pages.",
        .tightens = policy::never,
        .bound = policy::kKept,
        .merge =
            [](In v, policy::Policy& p) {
              add(p.sections.edit<Toolchains>().configs, v, tool_config);
            },
    },
};

}  // namespace

std::span<const policy::Key> keys() { return kKeys; }

}  // namespace jail::toolchains
