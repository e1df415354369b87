// Copies the records of an audit log to syslog, in the supervisor. It reads nothing from the
// socket.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "features/audit/chain.h"
#include "sys/fd.h"

namespace jail::audit {

class Syslog {
 public:
  /// If it `is_required`, a syslog that is stuck or restarting gets more time. Throws sys::Error.
  Syslog(std::string socket, const std::string& session, bool is_required);

  /// `line` is the last record of `chain`. One that is too long for a message goes in parts.
  void send(std::string_view line, std::string_view kind, const Chain& chain);
  /// The number of records that syslog has not received whole.
  uint64_t missed() const { return missed_; }

 private:
  bool connect();
  bool send_message(std::string_view json);

  std::string path_;
  std::string prefix_;
  bool is_required_;
  sys::Fd socket_;
  uint64_t missed_ = 0;
};

}  // namespace jail::audit
