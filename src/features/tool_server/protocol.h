// Parses and formats MCP's messages on stdio: JSON-RPC 2.0, one message to a line. The server runs
// it. The lines come from the client and are not trusted.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/json_access.h"

namespace jail::tool_server {

using host::member;
using Json = nlohmann::json;

constexpr size_t kMaxLineSize = size_t{4} << 20;
constexpr size_t kMaxBatchSize = 32;
constexpr int kMaxJsonDepth = 32;

/// This revision has no `initialize`: each request names its version.
constexpr const char* kStatelessVersion = "2026-07-28";
/// The revisions that `initialize` can agree on, newest first.
constexpr const char* kHandshakeVersions[] = {"2025-11-25", "2025-06-18", "2025-03-26",
                                              "2024-11-05"};

enum class ErrorCode {
  parse_error = -32700,
  invalid_request = -32600,
  method_not_found = -32601,
  invalid_params = -32602,
  unsupported_version = -32022,
};

/// A request, a notification, or something that is neither.
struct Message {
  Json id;  ///< A string or an integer. Null for a notification.
  std::string method;
  Json params = Json::object();
  Json progress_token;        ///< Null if the client wants no progress.
  bool is_stateless = false;  ///< Its revision is kStatelessVersion.
  Json refusal;               ///< The error that answers an invalid message, or else null.
};

struct ParsedLine {
  std::vector<Message> messages;  ///< Without responses, since the server asks nothing.
  bool is_batch = false;          ///< The answers go into one array, as revision 2025-03-26 has it.
};
ParsedLine parse_line(std::string_view line);

/// Splits a stream into lines. A line that is too long is cut, but stays long enough for
/// parse_line() to refuse it.
class LineSplitter {
 public:
  void feed(std::string_view bytes);
  std::optional<std::string> next();

 private:
  std::string unread_;
  size_t position_ = 0;
  std::string line_;
};

Json supported_versions();
Json server_info();
Json result_for(const Message& request, Json result);
Json error_for(const Json& id, ErrorCode code, const std::string& text);
/// Prints the value on one line. Bytes that are not UTF-8 become U+FFFD.
std::string to_text(const Json& value);

}  // namespace jail::tool_server
