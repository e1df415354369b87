// One call of a method on the control socket, as the method sees it. It runs in the supervisor. The
// caller is the user, outside any jail, and each parameter's type is checked.
#pragma once

#include <optional>
#include <span>

#include "net/socket.h"
#include "supervisor/session/rpc.h"
#include "supervisor/session/session.h"

namespace jail::supervisor {

/// One request, and what is to be answered.
struct Call {
  Session& session;
  net::Socket& socket;
  std::optional<Json> id;  ///< Empty for a notification.
  Json params;
  Json result = Json::object();

  /// Asynchronous work that must finish before the answer is sent.
  std::optional<sys::Task<>> rest;
  /// A descriptor to send with the answer.
  sys::Fd descriptor;
  /// If set, takes over the connection after the answer, with the bytes that were read ahead.
  std::function<void(sys::Fd, std::string)> successor;
  /// The method sends the answer itself, and no further request is read from the connection.
  bool answered_later = false;

  // Each throws if the parameter has another type, or is missing and has no default.
  std::string text(const char* name, std::optional<std::string> otherwise = {}) const;
  int64_t number(const char* name, int64_t least, int64_t most,
                 std::optional<int64_t> otherwise = {}) const;
  bool flag(const char* name) const;
  sys::Strings list(const char* name) const;

  /// Completes when the caller closes the connection in both directions.
  sys::Task<> abandoned() const;
};

struct Method {
  std::string_view name;
  std::string_view parameters;  ///< Separated by spaces.
  void (*function)(Call&);
};

/// A wait status, as the control socket and `jail sessions` give it.
Json describe_status(int status);
Json describe_record(const Record& record);

}  // namespace jail::supervisor
