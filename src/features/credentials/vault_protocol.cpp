#include "features/credentials/vault_protocol.h"

#include <algorithm>

namespace jail::credentials {

bool SecretInfo::covers(const policy::Endpoint& target) const {
  return std::ranges::any_of(scopes, [&](const auto& scope) { return scope.covers(target); });
}

}  // namespace jail::credentials
