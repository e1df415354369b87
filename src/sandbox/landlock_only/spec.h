#pragma once

#include "plan/launch_spec.h"

/// The level `landlock`, which has no namespaces and so no mounts. docs/isolation.md has its
/// promise.
namespace jail::sandbox {

/// At that level it names the folder that stands for kRunFolder.
constexpr const char* kRunFolderVariable = "JAIL_RUN_FOLDER";
/// At that level, a link to the private home, for files that cannot say $HOME.
constexpr const char* kHomeLink = "/run/jail/home";

const char* name_of(policy::Isolation isolation);

/// The guard pattern for just this path in the project.
std::string literal_guard(const std::string& path, const std::string& project);

/// From inside a jail of either level: where a path in kRunFolder is.
std::string inside_path(std::string_view path);

/// Throws for a setting that the level cannot enforce.
void check_for_landlock(const policy::Policy& policy);

/// Throws "ORIGIN: --isolation landlock cannot WHAT".
[[noreturn]] void refuse_at_landlock(const policy::Origin& origin, std::string_view what,
                                     std::string_view instead = "do without it");

/// Rewrites a plan so that everything in it lies where the host has it. What is left are grants,
/// hidden paths within read-only ones, and the folders, files and links that are to be made.
/// Throws if a path cannot be kept from the command and that is more than a built-in default.
void plan_without_mounts(const policy::Policy& policy, const plan::Facts& facts,
                         plan::LaunchSpec& spec);

}  // namespace jail::sandbox
