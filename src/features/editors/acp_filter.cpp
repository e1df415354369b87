#include "features/editors/acp_filter.h"

#include <algorithm>
#include <climits>
#include <utility>

#include "sys/codec.h"

namespace jail::editors {
namespace {

constexpr size_t kMaxNoteSize = 2000;

/// A batch is passed on as single messages.
std::vector<Json> messages_in(const std::string& line) {
  const Json value = parse_json(line);
  std::vector<Json> messages;
  const auto add = [&](const Json& entry) {
    if (Json message = as_message(entry); !message.is_null())
      messages.push_back(std::move(message));
  };
  add(value);
  std::ranges::for_each(entries(value), add);
  return messages;
}

void remove_member(Json& object, std::initializer_list<const char*> path) {
  Json* holder = nullptr;
  Json* value = &object;
  for (const char* name : path) {
    if (!value->contains(name)) return;
    holder = std::exchange(value, &(*value)[name]);
  }
  if (holder != nullptr) holder->erase(*std::rbegin(path));
}

/// A way to log in may name a program, arguments and variables, which the editor would run outside
/// the jail. Only the ways that the agent carries out itself are kept.
void remove_terminal_logins(Json& value) {
  if (!value.is_structured()) return;
  for (const auto& item : value.items()) {
    // Go's JSON parser ignores case and takes U+017F for "s", so only the key's start is compared.
    if (!value.is_object() || !sys::lower(item.key()).starts_with("authmethod")) {
      remove_terminal_logins(item.value());
      continue;
    }
    Json kept = Json::array();
    for (const Json& method : entries(item.value())) {
      if (const std::string type = text_at(method, "type"); type.empty() || type == "agent")
        kept.push_back(only(method, {"id", "methodId", "type", "name", "description"}));
    }
    item.value() = std::move(kept);
  }
}

/// True if the editor may get this call. It may remove parameters from the call.
bool admit_call(Json& call) {
  const std::string method = text_at(call, "method");
  if (method == "elicitation/create") {
    // The other mode has the editor open a URL.
    if (text_at(member(call, "params"), "mode") != "form") return false;
    call["params"] = only(call["params"], {"mode", "message", "requestedSchema", "sessionId",
                                           "toolCallId", "requestId"});
    return true;
  }
  return method == "session/update" || method == "session/request_permission" ||
         method == "$/cancel_request";
}

void remove_capabilities(Json& offered) {
  for (const char* name : {"fs", "terminal", "auth", "nes"}) remove_member(offered, {name});
  remove_member(offered, {"elicitation", "url"});
  remove_member(offered, {"_meta", "terminal-auth"});
}

sys::Strings words_of_server(const Json& server) {
  sys::Strings words = {text_at(server, "url"), text_at(server, "command")};
  for (const Json& word : entries(member(server, "args")))
    words.push_back(word.is_string() ? word.get<std::string>() : print_json(word));
  return words;
}

/// The agent would start these servers itself, and so would see their secrets.
void remove_servers_with_secrets(const AcpJudge& judge, Json& servers, sys::Strings& notes) {
  Json kept = Json::array();
  for (const Json& server : entries(servers)) {
    const std::string start = "left out the editor's MCP server " + text_at(server, "name");
    if (text_at(server, "type") == "acp") {
      notes.push_back(start + ", which runs outside the jail");
    } else if (!member(server, "env").empty() || !member(server, "headers").empty() ||
               judge.has_secret(words_of_server(server))) {
      notes.push_back(start +
                      ", whose secrets the command could read; put it in the agent's own settings");
    } else {
      kept.push_back(server);
    }
  }
  servers = std::move(kept);
}

/// The path in a file: URI, without the query or fragment by which editors name a part of the file.
/// Returns nothing for any other URI.
std::optional<std::string> file_named_by(std::string uri) {
  if (uri.starts_with('/')) return uri;
  if (!sys::lower(uri).starts_with("file:")) return {};
  uri = uri.substr(0, uri.find_first_of("?#")).substr(uri.find(':') + 1);
  if (uri.starts_with("//")) uri.erase(0, uri.find('/', 2));
  return sys::percent_decode(uri);
}

/// An editor may attach the open file without being asked. If the jail does not show that file as
/// it is, the attachment becomes a resource_link, which the agent has to read itself.
void link_withheld_files(const AcpJudge& judge, Json& prompt, sys::Strings& notes) {
  for (Json& block : prompt) {
    const std::string uri = text_at(member(block, "resource"), "uri");
    const auto path = file_named_by(uri);
    if (!path || (path->starts_with('/') && path->size() < PATH_MAX && judge.may_attach(*path)))
      continue;
    block = {{"type", "resource_link"}, {"uri", uri}, {"name", *path}};
    notes.push_back("the agent gets only the name of the attached " +
                    path->substr(0, kMaxNoteSize) + ", and can read what the jail shows of it");
  }
}

}  // namespace

Routed acp_from_agent(const std::string& line) {
  Routed out;
  std::vector<Json> messages = messages_in(line);
  if (messages.empty() && !sys::trim(line).empty())
    out.notes.push_back("not an ACP message: " + line.substr(0, kMaxNoteSize));
  for (Json& message : messages) {
    if (!message.contains("method")) {
      remove_terminal_logins(message);
    } else if (!admit_call(message)) {
      const std::string why =
          text_at(message, "method").substr(0, kMaxNoteSize) + " is not passed to the editor";
      refuse(message, why, out.to_agent);
      if (message.contains("id")) out.notes.push_back(why);
      continue;
    }
    out.to_editor.push_back(print_json(message));
  }
  return out;
}

Routed acp_from_editor(const AcpJudge& judge, const std::string& line) {
  Routed out;
  for (Json& message : messages_in(line)) {
    const std::string method = text_at(message, "method");
    // These carry the text of whatever file the user opens.
    if (method.starts_with("document/") || method.starts_with("nes/")) {
      refuse(message, method + " is not passed to the agent", out.to_editor);
      continue;
    }
    if (member(message, "params").is_object()) {
      Json& params = message["params"];
      for (const char* name : {"clientCapabilities", "capabilities"}) {
        if (method == "initialize" && params.contains(name)) remove_capabilities(params[name]);
      }
      if (params.contains("mcpServers"))
        remove_servers_with_secrets(judge, params["mcpServers"], out.notes);
      if (member(params, "prompt").is_array())
        link_withheld_files(judge, params["prompt"], out.notes);
    }
    out.to_agent.push_back(print_json(message));
  }
  return out;
}

}  // namespace jail::editors
