#pragma once

#include <string>

#include "host/account.h"
#include "sys/environment.h"
#include "sys/resolve.h"
#include "sys/text.h"

namespace jail::host {

constexpr const char* kSystemConfig = "/etc/jail";

/// Who runs jail, and where their things are.
struct User {
  Account account;
  sys::Environment environment;  ///< HOME is always set, and absolute.
  sys::Resolved home;
  std::string config;  ///< jail's folder under XDG_CONFIG_HOME.
  std::string state;   ///< jail's folder under XDG_STATE_HOME.

  static User current();

  /// Replaces a leading "~" or "$NAME"; what is then still relative counts from `base`. The result
  /// is empty if that variable, or `base`, is.
  std::string expand(const std::string& path, const std::string& base) const;
  /// `path` for a message: with "~" for the home.
  std::string show(const std::string& path) const;
};

/// The real path of the working directory.
std::string current_directory();

}  // namespace jail::host
