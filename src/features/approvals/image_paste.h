// Implements terminal.paste_images, in the supervisor. The setting is trusted. The clipboard may
// hold anything, so only a PNG image is passed into the jail.
#pragma once

#include "features/approvals/settings.h"
#include "host/host_paths.h"
#include "plan/contribution.h"

namespace jail::approvals {

/// Sets up a host command that reads the clipboard, and shims for xclip and wl-paste, which agents
/// use to do that.
void prepare_image_paste(policy::List<HostCommand>& commands, const host::HostPaths& paths,
                         plan::Contribution& out);

/// Whether `bytes` start as a PNG file does. Some programs give text whatever type is asked for.
bool starts_as_image(std::string_view bytes);

}  // namespace jail::approvals
