#include "features/agent_settings/settings.h"

#include "policy/entries.h"
#include "policy/list_keys.h"

namespace jail::agent_settings {
namespace {

namespace types = policy::types;

constexpr policy::Key kKeys[] = {
    {
        .path = "network.base_urls",
        .type = &types::kListOf<types::kSetting>,
        .description = "Settings in which you may have named a gateway or a local model. A URL "
                       "that is found there is allowed, even on a private address.",
        .tightens = policy::never,
        .bound = policy::kKept,
        .merge = policy::add_to<&AgentSettings::base_urls, policy::setting>,
    },
    {
        .path = "env.pass_named",
        .type = &types::kListOf<types::kSetting>,
        .description = "Settings whose values are the names of environment variables to pass.",
        .tightens = policy::never,
        .bound = policy::kKept,
        .merge = policy::add_to<&AgentSettings::pass_named, policy::setting>,
    },
    {
        .path = "settings.expose",
        .type = &types::kListOf<types::kPattern>,
        .description =
            "Settings whose secrets the command gets as they are. Each is a shell pattern for the "
            "dotted key, or the file, that the notice at the start names.",
        .tightens = policy::never,
        .bound = policy::kKeptName,
        .merge = policy::add_to<&AgentSettings::expose, policy::text>,
    },
    {
        .path = "settings.files",
        .type = &types::kListOf<types::kPath>,
        .description = "Files and folders of agents' settings that the jail is shown at their own "
                       "paths, such as managed settings in /etc. A file there that holds a secret "
                       "is covered with a filtered copy. If it cannot be filtered, the agent whose "
                       "profile lists it does not start.",
        .tightens = policy::never,
        .bound = policy::kKept,
        .merge = policy::add_to<&AgentSettings::files, policy::path>,
    },
    {
        .path = "settings.documents",
        .type = &types::kListOf<types::kPattern>,
        .description = "Agents' JSON and TOML settings in a project or another shown folder. One "
                       "that holds a secret is masked and not hidden, so its restrictions stay in "
                       "force. A pattern with a slash starts with **/.",
        .tightens = policy::never,
        .bound = policy::kKeptPattern,
        .merge = policy::add_to<&AgentSettings::documents, policy::project_pattern>,
    },
    {
        .path = "settings.downloaded",
        .type = &types::kListOf<types::kHomePath>,
        .description = "Folders in `home.show` that hold other people's work, such as plugins. "
                       "Only the settings files in them are searched for secrets.",
        .tightens = policy::never,
        .bound = policy::kKept,
        .merge = policy::add_to<&AgentSettings::downloaded, policy::home_path>,
    },
    {
        .path = "settings.variable_keys",
        .type = &types::kListOf<types::kPattern>,
        .description = "Keys, in lower case, under which settings hold variables or headers. A "
                       "value there is a secret unless it is plainly something else.",
        .tightens = policy::never,
        .bound = policy::kKept,
        .merge = policy::add_to<&AgentSettings::variable_keys, policy::text>,
    },
    {
        .path = "settings.command_keys",
        .type = &types::kListOf<types::kPattern>,
        .description = "Keys, in lower case, under which settings hold a command line or a "
                       "server's URL. Any long word there that looks generated is a secret.",
        .tightens = policy::never,
        .bound = policy::kKept,
        .merge = policy::add_to<&AgentSettings::command_keys, policy::text>,
    },
    {
        .path = "settings.secret_names",
        .type = &types::kListOf<types::kPattern>,
        .description = "Names, in lower case, that make the value of a variable, a header or an "
                       "option a secret, beyond those in `secrets.names`.",
        .tightens = policy::never,
        .bound = policy::kKept,
        .merge = policy::add_to<&AgentSettings::secret_names, policy::text>,
    },
    {
        .path = "settings.plain_names",
        .type = &types::kListOf<types::kPattern>,
        .description = "Names, in lower case, of variables and headers whose values are no secret "
                       "merely because they look generated.",
        .tightens = policy::never,
        .bound = policy::kKept,
        .merge = policy::add_to<&AgentSettings::plain_names, policy::text>,
    },
};

constexpr policy::Option kOptions[] = {
    {"--expose-setting", "NAME", "settings.expose", "Let in a secret of the agent's settings"},
};

}  // namespace

std::span<const policy::Key> keys() { return kKeys; }
std::span<const policy::Option> options() { return kOptions; }

}  // namespace jail::agent_settings
