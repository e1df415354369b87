// Tells whether this process runs in a jail. Any subcommand may ask. A jailed command controls what
// it looks at, so the answer serves for clear errors and never as a protection.
#pragma once

namespace jail::plan {

/// True in a jail, also where the command has cleared its variables.
bool is_inside();

}  // namespace jail::plan
