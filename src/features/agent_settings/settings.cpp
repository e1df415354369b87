#include "features/agent_settings/settings.h"

#include "policy/entries.h"

namespace jail::agent_settings {
namespace {

using In = const policy::Value&;

// clang-format off
constexpr policy::Key kKeys[] = {
    {"network.base_urls", policy::Shape::list, policy::never, policy::kKept,
     [](In v, policy::Policy& p) { add(p.sections.edit<AgentSettings>().base_urls, v, policy::setting); }},
    {"env.pass_named", policy::Shape::list, policy::never, policy::kKept,
     [](In v, policy::Policy& p) { add(p.sections.edit<AgentSettings>().pass_named, v, policy::setting); }},
};
// clang-format on

}  // namespace

std::span<const policy::Key> keys() { return kKeys; }

}  // namespace jail::agent_settings
