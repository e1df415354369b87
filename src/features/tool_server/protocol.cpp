#include "features/tool_server/protocol.h"

#include <algorithm>
#include <utility>

#include "sys/text.h"

namespace jail::tool_server {
namespace {

bool is_identifier(const Json& value) {
  constexpr size_t kMaxSize = 1024;
  return value.is_number_integer() ||
         (value.is_string() && value.get_ref<const std::string&>().size() <= kMaxSize);
}

Message refused(const Json& id, ErrorCode code, const std::string& text) {
  Message message;
  message.refusal = error_for(id, code, text);
  return message;
}

/// Null if the request's `_meta` is in order.
Json check_version(const Json& id, const Json& meta, const Json& version) {
  if (!version.is_string())
    return error_for(id, ErrorCode::invalid_params, "the protocol version is not a string");
  const Json supported = supported_versions();
  if (std::find(supported.begin(), supported.end(), version) == supported.end()) {
    Json refusal = error_for(id, ErrorCode::unsupported_version, "unsupported protocol version");
    refusal["error"]["data"] = {{"supported", supported}, {"requested", version}};
    return refusal;
  }
  if (version == kStatelessVersion &&
      !member(meta, "io.modelcontextprotocol/clientCapabilities").is_object())
    return error_for(id, ErrorCode::invalid_params, "_meta lacks the client's capabilities");
  return nullptr;
}

Message read_message(Json& value) {
  Message message;
  if (is_identifier(member(value, "id"))) message.id = value["id"];
  if (member(value, "jsonrpc") != "2.0" || !member(value, "method").is_string() ||
      (value.contains("id") && message.id.is_null()))
    return refused(message.id, ErrorCode::invalid_request, "this is not a JSON-RPC 2.0 request");
  message.method = value["method"];
  const bool has_params = value["params"].is_object();
  if (has_params) message.params = std::move(value["params"]);
  if (message.id.is_null()) return message;
  if (!has_params && !value["params"].is_null())
    return refused(message.id, ErrorCode::invalid_params, "params is not an object");

  const Json& meta = member(message.params, "_meta");
  if (is_identifier(member(meta, "progressToken"))) message.progress_token = meta["progressToken"];
  const Json& version = member(meta, "io.modelcontextprotocol/protocolVersion");
  if (!version.is_null()) message.refusal = check_version(message.id, meta, version);
  message.is_stateless = version == kStatelessVersion || message.method == "server/discover";
  return message;
}

ParsedLine refused_line(ErrorCode code, const std::string& text) {
  ParsedLine parsed;
  parsed.messages.push_back(refused(nullptr, code, text));
  return parsed;
}

}  // namespace

ParsedLine parse_line(std::string_view line) {
  if (line.size() > kMaxLineSize)
    return refused_line(ErrorCode::invalid_request, "a message may have at most 4 MiB");
  if (sys::trim(line).empty()) return {};
  if (host::is_nested_deeper(line, kMaxJsonDepth))
    return refused_line(ErrorCode::invalid_request, "this is nested too deeply");
  Json value = Json::parse(line, nullptr, false);
  if (value.is_discarded()) return refused_line(ErrorCode::parse_error, "this line is not JSON");
  ParsedLine parsed{.is_batch = value.is_array()};
  if (parsed.is_batch && (value.empty() || value.size() > kMaxBatchSize))
    return refused_line(ErrorCode::invalid_request, "a batch has 1 to 32 messages");
  for (size_t i = 0; i < (parsed.is_batch ? value.size() : 1); ++i) {
    Json& one = parsed.is_batch ? value[i] : value;
    const bool is_response =
        !one.contains("method") && (one.contains("result") || one.contains("error"));
    if (!is_response) parsed.messages.push_back(read_message(one));
  }
  return parsed;
}

void LineSplitter::feed(std::string_view bytes) {
  unread_.erase(0, std::exchange(position_, 0));
  unread_ += bytes;
}

std::optional<std::string> LineSplitter::next() {
  const size_t end = std::min(unread_.find('\n', position_), unread_.size());
  line_.append(unread_, position_, std::min(end - position_, kMaxLineSize + 1 - line_.size()));
  position_ = std::min(end + 1, unread_.size());
  if (end == unread_.size()) return std::nullopt;
  return std::exchange(line_, {});
}

Json supported_versions() {
  Json versions = Json::array({kStatelessVersion});
  for (const char* version : kHandshakeVersions) versions.push_back(version);
  return versions;
}

Json server_info() { return {{"name", "jail"}, {"version", JAIL_VERSION}}; }

Json result_for(const Message& request, Json result) {
  if (request.is_stateless) {
    result["resultType"] = "complete";
    result["_meta"]["io.modelcontextprotocol/serverInfo"] = server_info();
  }
  return {{"jsonrpc", "2.0"}, {"id", request.id}, {"result", std::move(result)}};
}

Json error_for(const Json& id, ErrorCode code, const std::string& text) {
  Json answer = {{"jsonrpc", "2.0"},
                 {"error", {{"code", static_cast<int>(code)}, {"message", text}}}};
  if (!id.is_null()) answer["id"] = id;  // Unlike JSON-RPC, MCP allows no null there.
  return answer;
}

std::string to_text(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace jail::tool_server
