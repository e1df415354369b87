// Turns command-line options into a plan::Request, for `jail run` and the subcommands that take the
// same options. It runs outside any jail. The options are the user's and are trusted.
#pragma once

#include "cli/parser.h"
#include "plan/plan.h"

namespace jail::cli {

/// The options that describe a run. `request` must outlive the parser.
void add_run_options(Parser& parser, plan::Request& request);

/// True for a word that names a path, rather than a host or a URL.
bool is_path_word(std::string_view word);

/// -C, for every subcommand that acts on a project.
void add_project_option(Parser& parser, std::string& project);

}  // namespace jail::cli
