#pragma once

#include "cli/parser.h"
#include "plan/plan.h"

namespace jail::cli {

/// The options that describe a run. `request` must outlive the parser.
void add_run_options(Parser& parser, plan::Request& request);

/// -C, for every subcommand that acts on a project.
void add_project_option(Parser& parser, std::string& project);

/// The project that -C or the current directory gives. Throws if there is none.
host::Project require_project(const host::User& user, const std::string& chosen);

}  // namespace jail::cli
