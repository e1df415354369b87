#include "plan/inside.h"

#include <unistd.h>

#include "plan/launch_spec.h"
#include "sys/environment.h"

namespace jail::plan {

bool is_inside() {
  return !sys::value_of(sys::current_environment(), "JAIL_SESSION").empty() ||
         ::access(kOwnBinary, F_OK) == 0;
}

}  // namespace jail::plan
