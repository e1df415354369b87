#pragma once

#include <string>

#include "host/host_paths.h"

/// The commands that print a secret. They run outside the jail, so nothing that a jailed command
/// could have written may have a say in them.
namespace jail::host {

/// The program for `command`, or "" if the host has none. One that a jailed command could have
/// written counts as none, or with `strict` throws sys::Error.
std::string find_host_program(const sys::Strings& command, const HostPaths& paths, bool strict);

/// The user's variables, as NAME=VALUE, without what points where a jailed command can write.
sys::Strings safe_environment(const HostPaths& paths);

/// Runs it in "/". Throws sys::Error, worded to follow the command's name, if it fails; with the
/// code EINTR if jail was told to stop.
std::string output_of(const std::string& program, sys::Strings command, const HostPaths& paths,
                      bool quiet);

}  // namespace jail::host
