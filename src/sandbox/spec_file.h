#pragma once

#include <string>

#include "plan/launch_spec.h"
#include "sys/fd.h"

/// Init is cloned before there is a plan, and is sent it in a file. Both ends are the same binary.
namespace jail::sandbox {

sys::Fd write_spec(const plan::LaunchSpec& spec);
plan::LaunchSpec read_spec(int file);

}  // namespace jail::sandbox
