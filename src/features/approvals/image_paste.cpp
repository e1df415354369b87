#include "features/approvals/image_paste.h"

#include "plan/launch_spec.h"
#include "sys/format.h"

namespace jail::approvals {
namespace {

constexpr std::string_view kShim = R"(#!/bin/sh
case " $* " in
  *TARGETS* | *" -l "* | *--list-types*) {0} host-run {1} >/dev/null && echo image/png ;;
  *image/png*) exec {0} host-run {1} ;;
  *) echo "jail: only an image can be pasted here" >&2; exit 1 ;;
esac
)";

}  // namespace

void prepare_image_paste(policy::List<HostCommand>& commands, const host::HostPaths& paths,
                         plan::Contribution& out) {
  for (auto& [command, origin] : commands) {
    if (command.name != kImagePaste) continue;
    command.command = {"xclip", "-selection", "clipboard", "-target", "image/png", "-out"};
    if (!sys::value_of(paths.user().environment, "WAYLAND_DISPLAY").empty())
      command.command = {"wl-paste", "--type", "image/png"};

    const std::string script = sys::format(kShim, plan::kOwnBinary, kImagePaste);
    for (const char* name : {"xclip", "wl-paste"})
      out.add_shim(name, script, paths.variable("PATH"), origin);
  }
}

bool starts_as_image(std::string_view bytes) { return bytes.starts_with("\x89PNG\r\n\x1a\n"); }

}  // namespace jail::approvals
