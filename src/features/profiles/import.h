// Parses another sandbox's JSON settings for `jail profiles import`, which runs it. The file may
// come from anywhere: the result is only printed, for the user to review.
#pragma once

#include <string>

#include "sys/text.h"

namespace jail::profiles {

struct Imported {
  std::string profile;    ///< TOML.
  sys::Strings left_out;  ///< Each setting that has no counterpart, and why.
};

/// Turns the settings of sandbox-runtime, or the `sandbox` block of Claude Code's, into a profile.
/// `home` and `project` are for recognising their paths. Throws sys::Error if the text is neither,
/// or if a restriction in it would be lost.
Imported import_settings(const std::string& text, const std::string& name, const std::string& home,
                         const std::string& project);

}  // namespace jail::profiles
