// What an MCP client sends to `jail mcp`, and the output that the server cuts for it.
#include "features/tool_server/bounded_text.h"
#include "features/tool_server/tools.h"
#include "fuzz/fuzz.h"

namespace jail::fuzz::THIS_FILE {
namespace {

using namespace tool_server;

bool has_valid_arguments(const Message& call) {
  for (const Tool& tool : tools()) {
    if (member(call.params, "name") != tool.name) continue;
    const auto checked =
        attempt([&] { return check_arguments(tool.parameters, member(call.params, "arguments")); });
    if (!checked) return false;
    HOLDS(checked->size() == tool.parameters.size());
    HOLDS(check_arguments(tool.parameters, *checked) == *checked);
    return true;
  }
  return false;
}

bool mcp_messages(std::string_view input) {
  bool taken = false;
  LineSplitter splitter;
  std::string rejoined;
  for (const auto& piece : pieces_of(input)) {
    splitter.feed(piece);
    while (const auto line = splitter.next()) {
      rejoined += *line + "\n";
      for (const Message& message : parse_line(*line).messages) {
        HOLDS(message.id.is_null() || message.id.is_string() || message.id.is_number_integer());
        HOLDS(message.params.is_object());
        const bool is_valid = message.refusal.is_null();
        const std::string answer =
            to_text(is_valid ? result_for(message, Json::object()) : message.refusal);
        HOLDS(!has(answer, "\n") && Json::accept(answer));
        if (is_valid && has_valid_arguments(message)) taken = true;
      }
    }
  }
  HOLDS(input.size() > kMaxLineSize || rejoined == input.substr(0, input.rfind('\n') + 1));
  return taken;
}

bool mcp_output(std::string_view input) {
  const size_t limit = input.empty() ? 1 : 1 + static_cast<unsigned char>(input[0]);
  BoundedText in_pieces(limit);
  for (const auto& piece : pieces_of(input)) in_pieces.add(piece);
  BoundedText whole(limit);
  whole.add(input);
  HOLDS(in_pieces.text() == whole.text());
  HOLDS(whole.is_cut() ? whole.text().size() <= limit + 64 : whole.text() == input);
  return whole.is_cut();
}

const Target kMessages(
    "mcp_messages", mcp_messages,
    {R"({"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"run","arguments":)"
     R"({"argv":["ls"],"stdin":"\"[","max_output":9},"_meta":{"progressToken":"p",)"
     R"("io.modelcontextprotocol/protocolVersion":"2026-07-28",)"
     R"("io.modelcontextprotocol/clientCapabilities":{}}}})"
     "\n",
     R"([{"jsonrpc":"2.0","id":"a","method":"tools/call","params":{"name":"wait","arguments":)"
     R"({"terminal":"t1","scrollback":true}}},{"jsonrpc":"2.0","id":2,"result":{}},7,)"
     R"({"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}])"
     "\r\n{"});
const Target kOutput("mcp_output", mcp_output, {"\x08 déjà vu, €€€€ and 😀😀"});

}  // namespace
}  // namespace jail::fuzz::THIS_FILE
