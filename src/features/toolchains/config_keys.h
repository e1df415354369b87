// Reads the tables of toolchains.config, and has the helpers that settings.cpp shares with them.
// The supervisor runs this while it loads profiles, which may come from an untrusted project.
#pragma once

#include "features/toolchains/settings.h"

namespace jail::toolchains {

namespace types = policy::types;
using In = const policy::Value&;
using Reader = std::string (*)(In);

/// A member that the table lacks gives an empty result.
std::string string_member(In table, std::string_view key, Reader read);
sys::Strings list_member(In table, std::string_view key, Reader read);

/// A path that is not relative to the project, where the command could write it.
std::string host_path(In value);

extern const policy::ValueType kToolConfigType;
ToolConfig tool_config(In value);

}  // namespace jail::toolchains
