// The user who runs jail: their account, environment and home, and jail's folders in it. The
// supervisor and the subcommands read this once, from their own environment and the system's user
// database, and trust it.
#pragma once

#include <string>

#include "host/account.h"
#include "sys/environment.h"
#include "sys/resolve.h"
#include "sys/text.h"

namespace jail::host {

constexpr const char* kSystemConfig = "/etc/jail";

struct User {
  Account account;
  sys::Environment environment;  ///< HOME is always set, and absolute.
  sys::Resolved home;
  std::string config;  ///< jail's folder under XDG_CONFIG_HOME.
  std::string state;   ///< jail's folder under XDG_STATE_HOME.

  static User current();

  /// Expands a leading "~" or "$NAME". A path that is then still relative starts at `base`. The
  /// result is empty if it needs that variable, or `base`, and that is empty.
  std::string expand(const std::string& path, const std::string& base) const;
  /// `path` for a message: with "~" for the home.
  std::string show(const std::string& path) const;
};

/// The real path of the working directory.
std::string current_directory();

}  // namespace jail::host
