// Reads from an executable file what the kernel and the dynamic loader will load in order to run
// it. The supervisor calls this. The file is not trusted to be well formed.
#pragma once

#include <string>

#include "sys/text.h"

namespace jail::sys {

struct LoadedFiles {
  bool is_script = false;
  /// From a script's "#!" line or an ELF file's PT_INTERP; "" if there is none.
  std::string interpreter;
  /// The rest of the "#!" line.
  std::string argument;
  /// An ELF file's RPATH and RUNPATH folders, and the libraries that it names by a path.
  Strings libraries;
  /// The libraries that the loader searches for by name.
  Strings needed;
};

/// All is empty for a file that cannot be read, or that is neither a script nor ELF.
LoadedFiles files_loaded_by(const std::string& real_path);

/// The words that env(1) makes of a "#!" line's argument, roughly: "-S" is left out, as are quotes.
Strings split_env_argument(std::string argument);

/// The program that env(1) starts when it is given `arguments`, or "".
std::string program_of_env(const Strings& arguments);

}  // namespace jail::sys
