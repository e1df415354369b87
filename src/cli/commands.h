// The core's subcommands, and the dispatch to them and to the features'. Every jail process that is
// started by exec enters through here. The words are the user's, or jail's own for an internal
// subcommand, and are trusted.
#pragma once

#include <span>

#include "sandbox/inheritance.h"
#include "sys/text.h"

namespace jail::plan {
struct Request;
}

namespace jail::cli {

/// One invocation of a subcommand. Each subcommand returns the exit code or throws sys::Error.
struct Call {
  sys::Strings words;  ///< Without "jail" and the subcommand's name.
  sandbox::Inheritance inherited;
};

int run(const Call& call);
/// Starts a detached session, and prints its id or attaches to it.
int run_detached(const plan::Request& request, bool attach);
int attach(const Call& call);
int jailed_git(const Call& call);
int complete(const Call& call);
int completion(const Call& call);

struct Subcommand {
  const char* name;
  int (*function)(const Call&);
  const char* summary;  ///< Null for one that is for jail's own use.
};

std::vector<Subcommand> subcommands();

/// The lines of --help that list the subcommands.
std::string list_subcommands();

/// Runs the subcommand that the words name, or else the command.
int dispatch(Call call);

}  // namespace jail::cli
