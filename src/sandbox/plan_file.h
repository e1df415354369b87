#pragma once

#include <string>

#include "policy/plan.h"
#include "sys/fd.h"

/// Init is cloned before there is a plan, and is sent it in a file. Both ends are the same binary.
namespace jail::sandbox {

sys::Fd write_plan(const policy::Plan& plan);
policy::Plan read_plan(int file);

}  // namespace jail::sandbox
