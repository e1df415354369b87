// The one way to run a program on the host, outside any jail, such as a credential's command or a
// browser. It also chooses the programs that get a jail with more access than the command's: git,
// and services. The supervisor calls it. Command lines and variables are the user's own and are
// trusted, but a jailed command may have written the files that they lead to.
#pragma once

#include <sys/types.h>

#include <array>
#include <chrono>
#include <optional>
#include <stop_token>
#include <string>

#include "host/host_paths.h"
#include "sys/process.h"

namespace jail::host {

/// A command line that no jailed command could have influenced, with the environment to run it in.
/// sys::spawn() starts only jail itself or one of these.
class HostProgram {
 public:
  /// Finds the program of `command`, and returns nothing if the host has none. Throws sys::Error if
  /// a jailed command could have written the program, one of its interpreters, a folder of its
  /// libraries or a path in its arguments. Such a refusal has the code 0.
  ///
  /// The program gets `environment`, less each variable that names such a place. A list such as
  /// PATH loses only those entries. `paths` must outlive the result.
  static std::optional<HostProgram> find(sys::Strings command, const HostPaths& paths,
                                         const sys::Environment& environment);
  /// The same with all of the user's variables.
  static std::optional<HostProgram> find(sys::Strings command, const HostPaths& paths);

  /// Absolute.
  const std::string& path() const { return path_; }
  const sys::Environment& environment() const { return environment_; }

  /// Replaces the first `placeholder` in each argument with `data`, which is not checked.
  void fill_in(std::string_view placeholder, const std::string& data);

  /// What to give sys::spawn(). It starts in "/", since many programs read settings from their
  /// working directory. -1 in `streams` stands for /dev/null.
  sys::Spawn to_spawn(std::array<int, 3> streams = {-1, -1, -1}) const;

  struct OutputOptions {
    std::chrono::seconds timeout;
    /// It may ask for a passphrase on the terminal, and leave a daemon behind.
    bool interactive = false;
    bool show_errors = false;
    /// For a thread beside the event loop: this ends the program, and jail's signals do not.
    std::stop_token stop = {};
  };
  /// Runs it and returns its standard output. Throws sys::Error, worded to follow the command's
  /// name, if it fails; with the code EINTR if jail was told to stop.
  std::string output(const OutputOptions& options) const;

 private:
  HostProgram(const HostPaths& paths, std::string path, sys::Strings argv,
              sys::Environment environment);

  const HostPaths* paths_;
  std::string path_;
  sys::Strings argv_;
  sys::Environment environment_;
};

/// The user's variables as a HostProgram gets them. It is for starting jail itself once a command
/// has run, because the dynamic loader follows LD_LIBRARY_PATH and its like before any jail exists.
sys::Environment clean_environment(const HostPaths& paths);

}  // namespace jail::host
