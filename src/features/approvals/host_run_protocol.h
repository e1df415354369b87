#pragma once

#include <string>

/// What `jail host-run` and the supervisor say to each other. The request is a name, up to the end
/// of the stream. The reply is a run of pieces: a letter, four bytes of length, and that many.
namespace jail::approvals::protocol {

constexpr const char* kSocket = "/run/jail/host.sock";

constexpr char kOutput = 'o';
constexpr char kErrors = 'e';
constexpr char kRefusal = 'r';  ///< Why it was not run.
constexpr char kStatus = 's';   ///< Its exit code, in digits.

}  // namespace jail::approvals::protocol
