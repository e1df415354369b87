#include "supervisor/session/rpc.h"

#include "host/json_access.h"

namespace jail::supervisor {

RpcRequest RpcRequest::parse(const std::string& line) {
  constexpr int kMaxDepth = 8;
  if (line.size() > kMaxRpcLineSize)
    throw RpcError(RpcError::not_a_request, "this line is too long");
  if (host::is_nested_deeper(line, kMaxDepth))
    throw RpcError(RpcError::not_a_request, "this is nested too deeply");
  Json request = Json::parse(line, nullptr, false);
  if (request.is_discarded()) throw RpcError(RpcError::not_json, "this line is not JSON");
  if (!request.is_object() || request["jsonrpc"] != "2.0" || !request["method"].is_string() ||
      (request.contains("id") && (request["id"].is_structured() || request["id"].is_boolean()))) {
    throw RpcError(RpcError::not_a_request, "this is not one JSON-RPC 2.0 request");
  }
  RpcRequest parsed{.method = request["method"]};
  if (request.contains("id")) parsed.id.emplace(request["id"]);
  parsed.params = request.contains("params") ? std::move(request["params"]) : Json::object();
  return parsed;
}

std::string answer_line(const Json& id, const Json& result) {
  const Json answer = {{"jsonrpc", "2.0"}, {"id", id}, {"result", result}};
  return answer.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string error_line(const Json& id, const std::exception& error) {
  const auto* coded = dynamic_cast<const RpcError*>(&error);
  Json described = {{"code", coded != nullptr ? coded->rpc_code : RpcError::refused},
                    {"message", error.what()}};
  if (const auto* known = dynamic_cast<const sys::Error*>(&error); known && !known->fix().empty())
    described["data"] = {{"fix", known->fix()}};
  const Json answer = {{"jsonrpc", "2.0"}, {"id", id}, {"error", described}};
  return answer.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace jail::supervisor
