// Reads secrets from variables, files and commands on the user's machine, in the supervisor. The
// sources are trusted, unless a jailed command could have changed them. No error from here quotes a
// secret.
#pragma once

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
  std::string read(const Credential& credential);

 private:
  const host::HostPaths& paths_;
  std::map<sys::Strings, std::string> outputs_;
};

/// For people: "$NAME", the file or the command.
std::string describe(const SecretSource& source);

}  // namespace jail::credentials
