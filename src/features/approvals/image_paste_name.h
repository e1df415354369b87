#pragma once

namespace jail::approvals {

/// The host command that terminal.paste_images adds. No profile can use a name with a dot.
constexpr const char* kImagePaste = "clipboard.image";

}  // namespace jail::approvals
