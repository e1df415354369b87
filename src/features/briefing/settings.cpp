#include "features/briefing/settings.h"

#include "policy/entries.h"

namespace jail::briefing {
namespace {

using In = const policy::Value&;

// clang-format off
constexpr policy::Key kKeys[] = {
    {"briefing.enabled", policy::Shape::scalar, policy::if_true, policy::kKeptChoice,
     [](In v, policy::Policy& p) { put(p.sections.edit<Briefing>().enabled, v, policy::flag); }},
    {"briefing.files", policy::Shape::list, policy::never, policy::kKept,
     [](In v, policy::Policy& p) { add(p.sections.edit<Briefing>().files, v, policy::home_path); }},
};
// clang-format on

}  // namespace

std::span<const policy::Key> keys() { return kKeys; }

}  // namespace jail::briefing
