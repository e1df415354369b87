// Chooses the host's files that are mounted over a layer, so that root cannot change them: the
// agent with all that it is loaded from, its hooks, and managed settings. The process that makes
// the plan runs it. What it reads of the layer is not trusted.
#pragma once

#include "features/system_layer/layout.h"

namespace jail::system_layer {

// In the shared folder. They are mounted where the host has nothing.
constexpr const char* kEmptyFolder = "empty";
constexpr const char* kEmptyFile = "empty-file";

/// Withdraws the grants that would cover the layer, and adds those that must.
plan::Additions keep_host_files(const plan::Plan& plan, const Layout& layout);

/// The paths of each library in the text of an ld.so.cache; none if it has an unknown format.
std::map<std::string, sys::Strings> libraries_in_cache(std::string_view cache);

}  // namespace jail::system_layer
