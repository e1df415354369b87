// The supervisor of a run that home has started. It is an ordinary supervisor, with home's profiles
// and secrets in place of this account's, under the ceilings of both machines. It trusts home.
#pragma once

#include "features/remote/away/run_folder.h"
#include "features/remote/wire.h"
#include "plan/plan.h"
#include "policy/layers.h"
#include "sandbox/inheritance.h"

namespace jail::remote {

/// The Visit comes on `channel`.
[[noreturn]] void supervise_visit(const RunFolder& run, const Start& start, sys::Fd channel,
                                  const sandbox::Inheritance& own);

/// Feature::add_layers. It does nothing in any other process.
void add_visitors_layers(const host::User& user, const host::Project& project,
                         const plan::Request& request, policy::Layers& layers);

}  // namespace jail::remote
