// What the command sends to an editor: ACP's lines, and an IDE's WebSocket.
#include "features/editors/acp_filter.h"
#include "features/editors/ide_filter.h"
#include "features/editors/websocket.h"
#include "fuzz/fuzz.h"

namespace jail::fuzz::THIS_FILE {
namespace {

using editors::Json;
using editors::Opcode;
using editors::text_at;

bool acp(std::string_view input) {
  editors::acp_from_editor({[](auto&) { return false; }, [](auto&) { return false; }},
                           std::string(input));
  const sys::Strings passed = editors::acp_from_agent(std::string(input)).to_editor;
  for (const auto& line : passed) {
    const std::string method = text_at(Json::parse(line), "method");
    HOLDS(!has(line, "\n") && !method.starts_with("fs/") && !method.starts_with("terminal/"));
  }
  return !passed.empty();
}

const Target kAcp(
    "acp", acp,
    {R"({"id":1,"result":{"authMethods":[{"id":"\ud83d"}]}})",
     R"([{"id":1,"method":"elicitation/create","params":{"mode":"form"}}])",
     R"({"method":"initialize","params":{"capabilities":{"fs":1},"mcpServers":[{}]}})",
     R"({"method":"p","params":{"prompt":[{"resource":{"uri":"file://a/%2e#L1"}}]}})",
     R"({"id":1,"method":"fs/read_text_file"})"});

/// Each message is read as the command's, and then as the IDE's.
bool ide(std::string_view input) {
  editors::IdeFilter filter([](const editors::PathQuestion&) { return "/judged"; }, 1);
  editors::FrameReader reader;
  std::string bytes;
  bool passed = false;
  for (const std::string_view piece : pieces_of(input)) {
    bytes += piece;
    while (const auto frame = attempt([&] { return reader.take(bytes); }).value_or(std::nullopt)) {
      for (const auto& text : filter.from_agent(frame->payload).to_editor) {
        const Json call = editors::member(Json::parse(text), "params");
        const std::string path = text_at(editors::member(call, "arguments"), "new_file_path");
        HOLDS(text_at(call, "name") != "executeCode" && (path.empty() || path == "/judged"));
        passed = true;
      }
      filter.from_editor(frame->payload);
    }
  }
  attempt([&] { return editors::accept_websocket(editors::take_head(bytes).value_or("")); });
  return passed;
}

std::string framed(const char* text) { return editors::encode_frame(Opcode::text, text, false); }

const Target kIde(
    "ide", ide,
    {framed(R"({"id":1,"method":"tools/call","params":{"name":"openDiff",)"
            R"("arguments":{"old_file_path":"/a","new_file_path":"/a"}}})"),
     framed(R"({"id":1,"method":"tools/call","params":{"name":"getDiagnostics"}})") +
         framed(R"({"id":1,"result":{"content":[{"text":"[{\"uri\":\"file:///a\"}]"}]}})"),
     "GET / HTTP/1.1\r\nSec-WebSocket-Key: a\r\n\r\n"});

}  // namespace
}  // namespace jail::fuzz::THIS_FILE
