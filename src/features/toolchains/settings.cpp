#include "features/toolchains/settings.h"

#include <algorithm>

#include "features/toolchains/config_keys.h"
#include "policy/entries.h"
#include "policy/list_keys.h"
#include "sys/error.h"
#include "sys/format.h"

namespace jail::toolchains {
namespace {

std::string relative_path(In value) {
  const std::string& name = value.string();
  if (name.empty() || name.starts_with('/') || name.starts_with('~') ||
      name.find("..") != std::string::npos) {
    value.origin.fail(sys::format("\"{}\" is not a path within the toolchain's folder", name),
                      R"(write it like "bin", or "." for the whole folder)");
  }
  return name;
}

std::vector<std::pair<std::string, std::string>> variables_in(In table) {
  std::vector<std::pair<std::string, std::string>> variables;
  if (const policy::Value* set = table.find("set")) {
    for (const auto& entry : set->table())
      variables.emplace_back(entry.key, policy::variable(entry).value);
  }
  return variables;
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
    {.name = "project",
     .type = &types::kListOf<types::kText>,
     .description = "The layout also applies if the project's root has one of these files."},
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
                .project = list_member(value, "project", relative_path),
                .show = list_member(value, "show", relative_path),
                .hide = list_member(value, "hide", relative_path),
                .blank = list_member(value, "blank", relative_path),
                .follow = list_member(value, "follow", relative_path),
                .seed = list_member(value, "seed", policy::home_path),
                .pass = list_member(value, "pass", policy::variable_pattern),
                .set = variables_in(value)};
  if (result.home.empty() && result.variable.empty() && result.marker.empty()) {
    value.origin.fail("this layout does not say where the toolchain is",
                      "give it a home, a variable or a marker");
  }
  return result;
}

constexpr policy::Member kInstallMembers[] = {
    {.name = "bin",
     .type = &types::kListOf<types::kHomePath>,
     .description = "Folders of the private home that are put at the end of PATH."},
    {.name = "if_shown",
     .type = &types::kListOf<types::kHomePath>,
     .description = "`set` applies only if the jail shows one of these folders, or a part of one, "
                    "from your machine."},
    {.name = "set",
     .type = &types::kVariables,
     .description = "Variables that send the installs to another folder of the private home. A "
                    "value may start with ~/."},
};
constexpr policy::ValueType kInstallType{.members = kInstallMembers};

Install install(In value) {
  expect_members(value, kInstallMembers);
  return {list_member(value, "bin", policy::home_path),
          list_member(value, "if_shown", policy::home_path), variables_in(value)};
}

NamedRegistry named_registry(In value) {
  const size_t sign = value.string().find('=');
  const std::string url = sign == std::string::npos ? "" : value.text.substr(sign + 1);
  try {
    policy::parse_url_endpoint(url);
  } catch (const sys::Error&) {
    value.origin.fail("a registry needs a name and a URL",
                      "write it like acme=https://maven.acme.dev/releases");
  }
  return {value.text.substr(0, sign), url};
}

constexpr policy::Member kDownloadMembers[] = {
    {.name = "hosts",
     .type = &types::kNonEmptyListOf<types::kText>,
     .required = true,
     .description = "The domains, which are reached over HTTPS."},
    {.name = "paths",
     .type = &types::kNonEmptyListOf<types::kText>,
     .required = true,
     .description = "Patterns for the paths that may be fetched, as in `network.rule`."},
};
constexpr policy::ValueType kDownloadType{.members = kDownloadMembers};

policy::Scope download(In value) {
  expect_members(value, kDownloadMembers);
  policy::Scope scope{.methods = {"GET", "HEAD"}, .paths = value.require("paths").strings()};
  const auto is_path = [](const std::string& path) { return path.starts_with('/'); };
  if (scope.paths.empty() || !std::ranges::all_of(scope.paths, is_path))
    value.origin.fail("a download needs paths that start with /", R"(write ["/bucket/**"])");
  for (const auto& entry : value.require("hosts").list()) {
    const auto host = policy::host_pattern(entry).exact_host();
    if (!host) entry.origin.fail("a download needs an exact domain", "list each one");
    const uint16_t port = policy::host_pattern(entry).port().value_or(443);
    scope.hosts.emplace_back(policy::Endpoint{*host, port});
  }
  return scope;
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
        .merge = policy::add_to<&Toolchains::devices, device>,
    },
    {
        .path = "toolchains.layout",
        .type = &types::kListOf<kLayoutType>,
        .description = "How a version manager lays out its files. A layout applies when PATH leads "
                       "into its folder. It needs `home`, `variable` or `marker`.",
        .tightens = policy::never,
        .bound = policy::kKept,
        .merge = policy::add_to<&Toolchains::layouts, layout>,
    },
    {
        .path = "toolchains.prefix",
        .type = &types::kListOf<types::kName>,
        .description = "Folders, such as \"lib\", that are shown beside a bin folder on PATH that "
                       "has no known layout.",
        .tightens = policy::never,
        .bound = policy::kKept,
        .merge = policy::add_to<&Toolchains::prefix, relative_path>,
    },
    {
        .path = "toolchains.ignore",
        .type = &types::kListOf<types::kPath>,
        .description = "Shell patterns for PATH entries that jail does not show. \"/*\" matches "
                       "every entry. The layout of an ignored entry no longer hides any files, "
                       "which is why a .jail.toml needs trust for this key.",
        .tightens = policy::never,
        .bound = policy::kKept,
        .merge = policy::add_to<&Toolchains::ignore, host_path>,
    },
    {
        .path = "toolchains.config",
        .type = &types::kListOf<kToolConfigType>,
        .description =
            "A package manager's configuration, which is copied into the private home with "
            "placeholders for its logins. The registries that it names are allowed.",
        .tightens = policy::never,
        .bound = policy::kKept,
        .merge = policy::add_to<&Toolchains::configs, tool_config>,
    },
    {
        .path = "toolchains.registries",
        .type = &types::kListOf<types::kText>,
        .description = "NAME=URL for a repository that your own files know only by its name, such "
                       "as a server in Maven's settings.xml. It is allowed, and gets that login. A "
                       "NAME in capitals may also be a variable that holds a token.",
        .tightens = policy::never,
        .bound = policy::kChecked,
        .merge = policy::add_to<&Toolchains::registries, named_registry>,
    },
    {
        .path = "toolchains.install",
        .type = &types::kListOf<kInstallType>,
        .description =
            "Where a package manager installs programs for the user, in the private home.",
        .tightens = policy::never,
        .bound = policy::kKept,
        .merge = policy::add_to<&Toolchains::installs, install>,
    },
    {
        .path = "toolchains.download",
        .type = &types::kListOf<kDownloadType>,
        .description = "Paths on shared storage hosts that are allowed for GET and HEAD alone. A "
                       "host that is allowed in full stays so.",
        .tightens = policy::never,
        .bound = policy::kKept,
        .merge = policy::add_to<&Toolchains::downloads, download>,
    },
};

constexpr policy::Option kOptions[] = {
    {"--registry", "NAME=URL", "toolchains.registries",
     "Allow a registry, with your login of that name"},
};

}  // namespace

std::span<const policy::Key> keys() { return kKeys; }
std::span<const policy::Option> options() { return kOptions; }

}  // namespace jail::toolchains
