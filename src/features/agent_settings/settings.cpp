#include "features/agent_settings/settings.h"

#include "policy/entries.h"

namespace jail::agent_settings {
namespace {

namespace types = policy::types;
using In = const policy::Value&;

constexpr policy::Key kKeys[] = {
    {
        .path = "network.base_urls",
        .type = &types::kListOf<types::kSetting>,
        .description = "Settings in which you may have named a gateway or a local model. A URL "
                       "that is found there is allowed, even on a private address.",
        .tightens = policy::never,
        .bound = policy::kKept,
        .merge =
            [](In v, policy::Policy& p) {
              add(p.sections.edit<AgentSettings>().base_urls, v, policy::setting);
            },
    },
    {
        .path = "env.pass_named",
        .type = &types::kListOf<types::kSetting>,
        .description = "Settings whose values are the names of environment variables to pass.",
        .tightens = policy::never,
        .bound = policy::kKept,
        .merge =
            [](In v, policy::Policy& p) {
              add(p.sections.edit<AgentSettings>().pass_named, v, policy::setting);
            },
    },
};

}  // namespace

std::span<const policy::Key> keys() { return kKeys; }

}  // namespace jail::agent_settings
