// Turns an agent's own sandbox off where a profile's arguments and settings cannot: in the user's
// options and in managed files. The process that makes the plan runs it, after it has taken over
// the rules. Its input may hold secrets, so each copy is filtered.
#pragma once

#include "features/restrictions/sources.h"

namespace jail::restrictions {

/// Throws if a setting that turns the sandbox on cannot be removed, as in a project's file.
void switch_off(const AgentLayers& agent, const plan::Plan& plan, plan::Additions& out);

/// Shows a copy of the layer's file in its place, without the keys that turn the sandbox on.
void cover_managed_file(const Layer& layer, const plan::Plan& plan, plan::Additions& out);

/// `document` without the values at the dotted `keys`.
host::Json without_keys(host::Json document, const sys::Strings& keys);

}  // namespace jail::restrictions
