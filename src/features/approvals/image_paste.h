#pragma once

#include "features/approvals/settings.h"
#include "host/host_paths.h"
#include "plan/contribution.h"

/// terminal.paste_images is a host command that reads the clipboard, and stand-ins for the two
/// programs with which agents do that.
namespace jail::approvals {

void prepare_image_paste(policy::List<HostCommand>& commands, const host::HostPaths& paths,
                         plan::Contribution& out);

/// Whether `bytes` start as a PNG file does. Some programs give text whatever type is asked for.
bool starts_as_image(std::string_view bytes);

}  // namespace jail::approvals
