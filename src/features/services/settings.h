#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include "policy/origin.h"
#include "policy/value.h"

namespace jail::services {

/// A process that is kept running beside the command.
struct Service {
  enum class Restart { no, on_failure, always };

  std::string name;
  sys::Strings command;
  Restart restart = Restart::on_failure;
  uint16_t port = 0;                ///< It is ready once it listens here.
  uint64_t ready_timeout = 30'000;  ///< In milliseconds; 0 for none.
  // Each of the rest puts it in a jail of its own.
  sys::Strings env;     ///< NAME=VALUE. Never to be printed.
  sys::Strings pass;    ///< Variables of the host's, which the command then does not get.
  std::string profile;  ///< A name.
  std::string project;  ///< "none", "read" or "write".

  bool has_own_jail() const {
    return !env.empty() || !pass.empty() || !profile.empty() || !project.empty();
  }
  bool sees_project() const { return !has_own_jail() || project == "read" || project == "write"; }
};

/// A command outside the jail that may be asked for from inside.
struct HostCommand {
  std::string name;
  sys::Strings command;
  bool ask = true;
};

/// What runs beside the command. A later entry replaces an earlier one of its name.
struct Sessions {
  policy::List<Service> services;
  policy::List<HostCommand> host_commands;
  /// Whether to ask about unlisted hosts. Unless it is set, that depends on the terminal.
  policy::Sourced<bool> ask;
  policy::Sourced<uint64_t> ask_timeout{60'000};  ///< In milliseconds; 0 for none.
};

}  // namespace jail::services
