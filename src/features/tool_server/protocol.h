// Parses and formats MCP's messages on stdio: JSON-RPC 2.0, one message to a line. The server runs
// it. The lines come from the client and are not trusted.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace jail::tool_server {

using Json = nlohmann::json;

constexpr size_t kMaxLineSize = size_t{4} << 20;
constexpr size_t kMaxBatchSize = 32;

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
  bool is_stateless = false;  ///< It is of kStatelessVersion.
  Json refusal;               ///< Unless this is null, the message is invalid and this answers it.
};

struct ParsedLine {
  std::vector<Message> messages;  ///< Without responses, since the server asks nothing.
  bool is_batch = false;          ///< The answers go into one array, as revision 2025-03-26 has it.
};
ParsedLine parse_line(std::string_view line);

/// Cuts a stream into lines. Of one that is too long it keeps only enough for parse_line() to tell.
class LineSplitter {
 public:
  void feed(std::string_view bytes);
  std::optional<std::string> next();

 private:
  std::string unread_;
  size_t position_ = 0;
  std::string line_;
};

/// To be asked before untrusted JSON is parsed, because copying and printing a value recurse. The
/// parser's own callback could tell the depth too, but with one it takes quadratic time.
bool is_nested_too_deeply(std::string_view text);

/// The member of that name; null if there is none, or `object` is no object.
const Json& member(const Json& object, const char* name);

Json supported_versions();
Json server_info();
Json result_for(const Message& request, Json result);
Json error_for(const Json& id, ErrorCode code, const std::string& text);
/// On one line. Bytes that are not UTF-8 become U+FFFD.
std::string to_text(const Json& value);

}  // namespace jail::tool_server
