// Turns a LaunchSpec that is written in terms of mounts into one that needs none. It runs in the
// supervisor.
#pragma once

#include "plan/plan.h"

namespace jail::sandbox {

/// Rewrites `spec` so that everything in it lies where the host has it. What is left are grants,
/// hidden paths within read-only ones, and the folders, files and links that are to be made beneath
/// `spec.scratch`. Throws if a path cannot be kept from the command and that is more than a
/// built-in default.
void remove_mounts(const plan::Plan& plan, plan::LaunchSpec& spec);

}  // namespace jail::sandbox
