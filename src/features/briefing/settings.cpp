#include "features/briefing/settings.h"

#include "policy/entries.h"
#include "policy/list_keys.h"

namespace jail::briefing {
namespace {

namespace types = policy::types;
using In = const policy::Value&;

constexpr policy::Key kKeys[] = {
    {
        .path = "briefing.enabled",
        .type = &types::kBoolean,
        .description = "Tell the agent what the jail allows. The default is true.",
        .tightens = policy::if_true,
        .bound = policy::kKeptChoice,
        .merge =
            [](In v, policy::Policy& p) {
              put(p.sections.edit<Briefing>().enabled, v, policy::flag);
            },
    },
    {
        .path = "briefing.files",
        .type = &types::kListOf<types::kHomePath>,
        .description = "Files from which the agent reads its user's instructions. The briefing is "
                       "added to those that `home.show` brings in. If there are none, it is "
                       "written to the first file in this list.",
        .tightens = policy::never,
        .bound = policy::kKept,
        .merge = policy::add_to<&Briefing::files, policy::home_path>,
    },
};

}  // namespace

std::span<const policy::Key> keys() { return kKeys; }

}  // namespace jail::briefing
