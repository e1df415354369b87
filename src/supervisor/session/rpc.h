// Parses and formats the JSON-RPC lines of the control socket, in the supervisor. They come from
// the user's own clients, and their size and depth are limited all the same.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "sys/error.h"

namespace jail::supervisor {

constexpr size_t kMaxRpcLineSize = size_t{1} << 20;

using Json = nlohmann::ordered_json;

/// A failure with a JSON-RPC code. Any other sys::Error is answered as `refused`.
struct RpcError : sys::Error {
  enum Code {
    not_json = -32700,
    not_a_request = -32600,
    no_such_method = -32601,
    wrong_parameters = -32602,
    refused = 1,
    timed_out = 2,
    ended = 3,
  };
  RpcError(Code kind, const std::string& what, std::string fix = {})
      : sys::Error(what, std::move(fix)), rpc_code(kind) {}
  Code rpc_code;
};

struct RpcRequest {
  /// Throws an RpcError if the line is no request.
  static RpcRequest parse(const std::string& line);

  std::string method;
  std::optional<Json> id;  ///< Empty for a notification.
  Json params;
};

std::string answer_line(const Json& id, const Json& result);
std::string error_line(const Json& id, const std::exception& error);

}  // namespace jail::supervisor
