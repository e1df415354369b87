// Reads secrets from variables, files and commands on the user's machine, in the supervisor. The
// sources are trusted, unless a jailed command could have changed them. No error from here quotes a
// secret.
#pragma once

#include <stop_token>
#include <string>

#include "features/credentials/settings.h"
#include "host/host_paths.h"

namespace jail::credentials {

/// Fills in `found` for each source that can be had without running anything. False if none of the
/// credential's sources can have a value. Throws sys::Error for one that is unsafe or malformed.
bool find_sources(Credential& credential, const host::HostPaths& paths);

/// Runs each command once, however many credentials name it.
class SecretReader {
 public:
  explicit SecretReader(const host::HostPaths& paths) : paths_(paths) {}

  /// The value of the first source that has one. For a key that signs, that is its id, its secret
  /// and any session token, a line each. "" if an optional credential has none; else that throws.
  std::string read(const Credential& credential) { return read_first(credential).value; }

  struct Reading {
    std::string value;
    const SecretSource* source = nullptr;  ///< The one in `from` that gave it, if any did.
  };
  Reading read_first(const Credential& credential);

 private:
  const host::HostPaths& paths_;
  std::map<sys::Strings, std::string> outputs_;
};

/// Reads a file or runs a command of `credential` once more, with every check of the first time. It
/// is for a thread beside the event loop: the command gets no terminal, and `stop` ends it. Throws
/// if there is no secret.
std::string read_again(const Credential& credential, const SecretSource& source,
                       const host::HostPaths& paths, std::stop_token stop);

/// `text` without a UTF-8 byte order mark, and without white space at either end.
std::string_view trim_saved_text(std::string_view text);

/// For people: "$NAME", the file or the command.
std::string describe(const SecretSource& source);

}  // namespace jail::credentials
