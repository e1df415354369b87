#include "features/secret_files/settings.h"

#include "policy/entries.h"

namespace jail::secret_files {
namespace {

using In = const policy::Value&;

// clang-format off
constexpr policy::Key kKeys[] = {
    {"filesystem.secrets", policy::Shape::list, policy::always, policy::kKept,
     [](In v, policy::Policy& p) { add(p.sections.edit<SecretPatterns>().secrets, v, policy::project_pattern); }},
    {"filesystem.key_files", policy::Shape::list, policy::always, policy::kKept,
     [](In v, policy::Policy& p) { add(p.sections.edit<SecretPatterns>().key_files, v, policy::project_pattern); }},
    {"filesystem.not_secrets", policy::Shape::list, policy::never, policy::kKeptPattern,
     [](In v, policy::Policy& p) { add(p.sections.edit<SecretPatterns>().not_secrets, v, policy::project_pattern); }},
};
// clang-format on

}  // namespace

std::span<const policy::Key> keys() { return kKeys; }

}  // namespace jail::secret_files
