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

using ServiceList = policy::List<Service>;

std::span<const policy::Key> keys();

}  // namespace jail::services
