#include "features/editors/ide_filter.h"

#include <climits>

#include "sys/codec.h"
#include "sys/error.h"

namespace jail::editors {
namespace {

using Use = PathQuestion::Use;

constexpr size_t kMaxPendingCalls = 256;
constexpr std::string_view kFileScheme = "file://";

bool reads_selection(const std::string& tool) {
  return tool == "getCurrentSelection" || tool == "getLatestSelection";
}

bool is_bridged(const std::string& tool) {
  return reads_selection(tool) ||
         sys::contains({"openDiff", "close_tab", "closeAllDiffTabs", "getDiagnostics"}, tool);
}

/// Closing a tab may save it, or accept another agent's diff. With this mark, the command can name
/// only the tabs that were opened from a jail.
std::string marked_tab(const Json& arguments) {
  return "jail: " + sys::printable(text_at(arguments, "tab_name"));
}

std::string path_in_uri(const std::string& uri) {
  return uri.starts_with(kFileScheme) ? uri.substr(kFileScheme.size()) : "";
}

Json tool_result(const std::string& text) {
  const Json block = {{"type", "text"}, {"text", text}};
  return {{"content", Json::array({block})}};
}

/// A tool's result is JSON in the first block's text.
Json json_in_result(const Json& result) {
  const auto& blocks = entries(member(result, "content"));
  return blocks.empty() ? Json() : parse_json(text_at(blocks.front(), "text"));
}

}  // namespace

std::string IdeFilter::judged(Use use, const std::string& path) const {
  return path.starts_with('/') && path.size() < PATH_MAX ? judge_({use, path}) : "";
}

Routed IdeFilter::from_agent(const std::string& text) {
  Routed out;
  const Json call = as_message(parse_json(text));
  const std::string method = text_at(call, "method");
  if (method.empty()) return out;
  const Json& params = member(call, "params");
  Json passed = {{"jsonrpc", "2.0"}, {"method", method}};
  if (!call.contains("id")) {
    if (method == "ide_connected") passed["params"] = {{"pid", pid_}};
    if (method == "ide_connected" || method == "notifications/initialized")
      out.to_editor.push_back(print_json(passed));
    return out;
  }
  const std::string name = method == "tools/call" ? text_at(params, "name") : method;
  if (name == "closeAllDiffTabs") {  // It would close those of other agents too.
    out.to_agent.push_back(result_for(call, tool_result("CLOSED_0_DIFF_TABS")));
    return out;
  }
  try {
    if (pending_.size() == kMaxPendingCalls) throw sys::Error("too many calls await the IDE");
    passed["params"] = admit(method, params);
    passed["id"] = ++last_id_;
    pending_[last_id_] = {call["id"], name};
    out.to_editor.push_back(print_json(passed));
  } catch (const sys::Error& error) {
    refuse(call, error.what(), out.to_agent);
  }
  return out;
}

Json IdeFilter::admit(const std::string& method, const Json& params) const {
  if (method == "ping" || method == "tools/list") return Json::object();
  if (method == "initialize") {
    return {{"protocolVersion", text_at(params, "protocolVersion")},
            {"capabilities", Json::object()},
            {"clientInfo", only(member(params, "clientInfo"), {"name", "version"})}};
  }
  const std::string tool = text_at(params, "name");
  if (method != "tools/call" || !is_bridged(tool))
    throw sys::Error("the IDE is there only for diffs, selections and diagnostics");
  return {{"name", tool}, {"arguments", admit_tool(tool, member(params, "arguments"))}};
}

Json IdeFilter::admit_tool(const std::string& tool, const Json& arguments) const {
  if (tool == "close_tab") return {{"tab_name", marked_tab(arguments)}};
  if (tool == "openDiff") {
    const std::string path = text_at(arguments, "old_file_path");
    const std::string copy =
        path == text_at(arguments, "new_file_path") ? judged(Use::diff, path) : "";
    if (copy.empty()) throw sys::Error("that file is guarded, hidden or outside the project");
    return {{"old_file_path", copy},
            {"new_file_path", copy},
            {"new_file_contents", text_at(arguments, "new_file_contents")},
            {"tab_name", marked_tab(arguments)}};
  }
  if (tool != "getDiagnostics" || !arguments.contains("uri")) return Json::object();
  const std::string path = judged(Use::read, path_in_uri(text_at(arguments, "uri")));
  // Some IDEs decode a URI and some do not, so none is sent that reads in two ways.
  if (path.empty() || path.find_first_of("%?#") != std::string::npos)
    throw sys::Error("that file is missing, hidden or outside the project");
  return {{"uri", std::string(kFileScheme) + path}};
}

Routed IdeFilter::from_editor(const std::string& text) {
  Routed out;
  Json message = as_message(parse_json(text));
  const std::string method = text_at(message, "method");
  const Json id = member(message, "id");
  if (method.empty()) {
    const auto call = id.is_number_unsigned() ? pending_.find(id.get<uint64_t>()) : pending_.end();
    if (call == pending_.end()) return out;
    message["id"] = call->second.first;
    if (message.contains("result"))
      message["result"] = filter_result(call->second.second, message["result"]);
    pending_.erase(call);
    out.to_agent.push_back(print_json(message));
  } else if (method == "ping" && !id.is_null()) {
    out.to_editor.push_back(result_for(message, Json::object()));
  } else if (!id.is_null()) {
    refuse(message, "the agent takes no calls from the IDE", out.to_editor);
  } else if (method == "selection_changed" || method == "at_mentioned") {
    message["params"] = filter_selection(member(message, "params"));
    if (!message["params"].is_null()) out.to_agent.push_back(print_json(message));
  }
  return out;
}

Json IdeFilter::filter_result(const std::string& call, const Json& result) const {
  if (call == "initialize") {
    Json kept = only(result, {"protocolVersion", "serverInfo"});
    kept["capabilities"]["tools"] = Json::object();
    return kept;
  }
  if (call == "tools/list") {
    Json tools = Json::array();
    for (const Json& tool : entries(member(result, "tools"))) {
      if (is_bridged(text_at(tool, "name"))) tools.push_back(tool);
    }
    return {{"tools", tools}};
  }
  if (call == "getDiagnostics")
    return tool_result(print_json(filter_diagnostics(json_in_result(result))));
  if (!reads_selection(call)) return result;
  const Json selection = filter_selection(json_in_result(result));
  return tool_result(selection.is_null() ? R"({"success":false})" : print_json(selection));
}

Json IdeFilter::filter_diagnostics(const Json& files) const {
  Json kept = Json::array();
  for (const Json& file : entries(files)) {
    const std::string path =
        judged(Use::read, sys::percent_decode(path_in_uri(text_at(file, "uri"))));
    if (path.empty()) continue;
    Json list = Json::array();
    // The other members may quote other files.
    for (const Json& found : entries(member(file, "diagnostics")))
      list.push_back(only(found, {"message", "severity", "range", "source", "code"}));
    kept.push_back({{"uri", std::string(kFileScheme) + path}, {"diagnostics", std::move(list)}});
  }
  return kept;
}

Json IdeFilter::filter_selection(const Json& selection) const {
  const std::string path = judged(Use::read, text_at(selection, "filePath"));
  if (path.empty()) return {};
  Json kept = only(selection, {"success", "text", "selection", "lineStart", "lineEnd"});
  kept["filePath"] = path;
  return kept;
}

}  // namespace jail::editors
