// Finds what git and jj need from outside the project: hooks' programs, included configuration and
// borrowed objects. It runs in the process that makes the plan. The user's global configuration is
// trusted unless a run could have written it. A path that the repository names is never granted.
#pragma once

#include "git/user_config.h"
#include "plan/plan.h"

namespace jail::git_settings {

/// Shows the programs that the user's hook.NAME.command entries run.
void show_hook_programs(const plan::Plan& plan, const git::ConfigReader& user,
                        plan::Additions& out);

/// For each file in the home that the repository's configuration includes, provides a copy with its
/// preferences. `local` has read that configuration.
void provide_includes(const plan::Plan& plan, const git::ConfigReader& local, plan::Additions& out);

/// Shows the objects that the repository borrows, if the user has trusted their list as it is now.
/// Otherwise it names them.
void show_borrowed_objects(const plan::Plan& plan, const host::Repository& repository,
                           plan::Additions& out);

/// Names the repository of a jj workspace, if the jail lacks it. A command could have chosen it.
void name_missing_jj_repository(const plan::Plan& plan, plan::Additions& out);

/// Seeds the private home with jj's settings for this repository, which jj keeps in the home.
plan::Contribution seed_jj_settings(const plan::PartialPlan& plan);

/// The entries that may go into the jail, as the text of a configuration file.
std::string preferences_of(const git::ConfigReader& config);

}  // namespace jail::git_settings
