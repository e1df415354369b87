// The members that the entries of [[credential]], [[oauth]] and [[network.rule]] may have, with
// their descriptions. The schema and the manual are made from these constants, and the parsers in
// entries.h accept exactly these members.
#pragma once

#include "policy/value_type.h"

namespace jail::credentials {

extern const policy::ValueType kRuleType;
extern const policy::ValueType kCredentialType;
extern const policy::ValueType kOauthType;

extern const policy::ValueType kOneSourceType;  ///< One entry of a credential's `from`.
extern const policy::ValueType kTokenType;      ///< One entry of a login's `token`.
extern const policy::ValueType kGraphqlType;
extern const policy::ValueType kRuleApproveType;

}  // namespace jail::credentials
