// The profile key [[service]], for processes that run beside the command. The supervisor runs this
// while it loads profiles, which may come from an untrusted project.
#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include "policy/key_table.h"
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
  // Setting any of the following gives the service a jail of its own.
  sys::Strings env;     ///< NAME=VALUE. Never to be printed.
  sys::Strings pass;    ///< The user's variables to pass. The command then does not get them.
  std::string profile;  ///< A name.
  std::string project;  ///< "none", "read" or "write".

  bool has_own_jail() const {
    return !env.empty() || !pass.empty() || !profile.empty() || !project.empty();
  }
  bool sees_project() const { return !has_own_jail() || project == "read" || project == "write"; }
};

using ServiceList = policy::List<Service>;

std::span<const policy::Key> keys();

}  // namespace jail::services
