#include "features/tool_server/server.h"

#include "features/tool_server/client_stream.h"
#include "features/tool_server/tools.h"
#include "sys/format.h"
#include "sys/signals.h"

namespace jail::tool_server {
namespace {

constexpr size_t kMaxCalls = 32;
constexpr std::chrono::seconds kProgressInterval{1};
/// How long the last answers may wait for a client that has closed stdin.
constexpr std::chrono::seconds kLastWrites{1};

std::string instructions_for(const Terms& terms) {
  constexpr const char* kStart =
      "These tools run commands in a sandbox. The user has fixed what it may read, write and "
      "reach, and no tool changes that. If something is refused, call `why` and tell the user. ";
  if (terms.project.empty()) return std::string(kStart) + "It has no project folder.";
  const char* writes = terms.project_mode == policy::ProjectMode::draft
                           ? "Writes go to a draft, which only these tools see until the user "
                             "runs `jail apply`."
                       : terms.project_mode == policy::ProjectMode::read
                           ? "It is read-only."
                           : "Writes change it at once.";
  return sys::format("{}The project is {}. {}", kStart, terms.project, writes);
}

Json tool_list() {
  Json listed = Json::array();
  for (const Tool& tool : tools()) {
    listed.push_back({{"name", tool.name},
                      {"description", tool.description},
                      {"inputSchema", schema_of(tool.parameters)},
                      {"annotations", {{"readOnlyHint", tool.is_read_only}}}});
  }
  return listed;
}

Json text_result(const std::string& text, bool is_error) {
  const Json block = {{"type", "text"}, {"text", text}};
  return {{"content", Json::array({block})}, {"isError", is_error}};
}

/// A failure is a result too, so that the model can read it and correct its call.
sys::Task<Json> call_tool(const Tool& tool, const Json& given, ToolCall& call) {
  constexpr size_t kMaxErrorSize = 4000;
  std::string failure;
  try {
    call.arguments = check_arguments(tool.parameters, given);
    Json value = co_await tool.function(call);
    Json result = text_result(to_text(value), false);
    result["structuredContent"] = std::move(value);
    co_return result;
  } catch (const sys::Error& error) {
    failure = error.what() + (error.fix().empty() ? "" : "\n" + error.fix());
  } catch (const std::exception& error) {
    failure = error.what();
  }
  co_return text_result(failure.substr(0, kMaxErrorSize), true);
}

/// Collects the answers to the messages of one line.
class LineAnswers {
 public:
  LineAnswers(ClientStream& client, const ParsedLine& line)
      : client_(client), is_batch_(line.is_batch), open_(line.messages.size()) {}

  /// Called once for each message, with null for one that gets no answer.
  void settle(Json answer) {
    if (!answer.is_null()) answers_.push_back(std::move(answer));
    if (--open_ == 0 && !answers_.empty()) client_.send(is_batch_ ? answers_ : answers_[0]);
  }

 private:
  ClientStream& client_;
  bool is_batch_;
  size_t open_;
  Json answers_ = Json::array();
};

class Server {
 public:
  Server(sys::Loop& loop, Terms terms)
      : loop_(loop), state_{loop, Jails(loop, std::move(terms))}, client_(loop) {}

  void start() { tasks_.spawn(read_requests()); }

 private:
  sys::Task<> read_requests() {
    try {
      for (;;) {
        const std::optional<std::string> text = co_await client_.read_line();
        if (!text) break;
        ParsedLine line = parse_line(*text);
        const auto answers = std::make_shared<LineAnswers>(client_, line);
        for (Message& message : line.messages) handle(std::move(message), answers);
      }
      auto sent = client_.await_sent();
      co_await sys::run_for(loop_, kLastWrites, sent);
    } catch (const std::exception&) {
      loop_.post([error = std::current_exception()] { std::rethrow_exception(error); });
      co_return;
    }
    loop_.stop();
  }

  void handle(Message message, const std::shared_ptr<LineAnswers>& answers) {
    if (!message.refusal.is_null()) return answers->settle(message.refusal);
    if (message.id.is_null()) {
      if (message.method == "notifications/cancelled") cancel(member(message.params, "requestId"));
      return answers->settle(nullptr);
    }
    if (message.method != "tools/call") return answers->settle(answer_at_once(message));
    const Json& name = member(message.params, "name");
    const auto tool =
        std::ranges::find_if(tools(), [&](const Tool& one) { return name == one.name; });
    if (tool == tools().end())
      return answers->settle(error_for(message.id, ErrorCode::invalid_params, "unknown tool"));
    if (calls_.contains(to_text(message.id)))
      return answers->settle(
          error_for(message.id, ErrorCode::invalid_request, "this id is in use"));
    if (calls_.size() >= kMaxCalls) {
      const std::string text = sys::format("{} calls are under way already", kMaxCalls);
      return answers->settle(result_for(message, text_result(text, true)));
    }
    tasks_.spawn(serve_call(*tool, std::move(message), answers));
  }

  Json answer_at_once(const Message& request) {
    Json result = Json::object();
    if (request.method == "initialize") {
      const Json& wanted = member(request.params, "protocolVersion");
      if (!wanted.is_string())
        return error_for(request.id, ErrorCode::invalid_params, "protocolVersion is missing");
      result = introduction();
      result["serverInfo"] = server_info();
      result["protocolVersion"] = kHandshakeVersions[0];
      for (const char* version : kHandshakeVersions) {
        if (wanted == version) result["protocolVersion"] = version;
      }
    } else if (request.method == "server/discover") {
      result = introduction();
      result["supportedVersions"] = supported_versions();
    } else if (request.method == "tools/list") {
      result["tools"] = tool_list();
    } else if (request.method != "ping") {
      return error_for(request.id, ErrorCode::method_not_found,
                       "there is no method " + in_quotes(request.method));
    }
    // server/discover starts no jail, since a client may send it to a process that it then ends.
    if (request.method == "initialize" || request.method == "tools/list") state_.jails.warm_up();
    if (request.is_stateless && request.method != "ping")
      result.update({{"ttlMs", 0}, {"cacheScope", "private"}});
    return result_for(request, std::move(result));
  }

  Json introduction() const {
    return {{"capabilities", {{"tools", Json::object()}}},
            {"instructions", instructions_for(state_.jails.terms())}};
  }

  void cancel(const Json& id) {
    const auto found = calls_.find(to_text(id));
    if (found == calls_.end()) return;
    const std::shared_ptr<sys::Event> cancelled = found->second;  // The call erases its entry.
    cancelled->set();
  }

  sys::Task<> report_progress(const Json& token, const ToolCall& call) {
    for (int64_t seconds = 1;; ++seconds) {
      co_await sys::sleep(loop_, kProgressInterval);
      if (client_.has_unsent()) continue;
      Json report = {{"jsonrpc", "2.0"}, {"method", "notifications/progress"}};
      report["params"]["progressToken"] = token;
      report["params"]["progress"] = seconds;
      if (!call.status.empty()) report["params"]["message"] = sys::printable(call.status);
      client_.send(report);
    }
  }

  /// A cancelled call gets no answer. Its task is destroyed, which kills its command.
  sys::Task<> serve_call(const Tool& tool, Message request, std::shared_ptr<LineAnswers> answers) {
    const auto cancelled = calls_[to_text(request.id)] = std::make_shared<sys::Event>();
    ToolCall call{state_};
    sys::TaskGroup reports;
    if (!request.progress_token.is_null())
      reports.spawn(report_progress(request.progress_token, call));
    auto work = call_tool(tool, member(request.params, "arguments"), call);
    auto cancellation = cancelled->wait();
    co_await sys::Either(work, cancellation);
    calls_.erase(to_text(request.id));
    Json result;
    if (work.done()) result = co_await work;
    answers->settle(result.is_null() ? Json() : result_for(request, std::move(result)));
  }

  sys::Loop& loop_;
  ToolState state_;
  ClientStream client_;
  std::map<std::string, std::shared_ptr<sys::Event>> calls_;  // By id; set to cancel one.
  sys::TaskGroup tasks_;
};

}  // namespace

void serve(Terms terms) {
  std::signal(SIGPIPE, SIG_IGN);
  sys::SignalReader signals(sys::signal_set({SIGHUP, SIGINT, SIGTERM}));
  sys::Loop loop;
  sys::Watch signal_watch(loop, signals.fd());
  const sys::Callback on_signal = [&] {
    signals.next() ? loop.stop() : signal_watch.when_readable(on_signal);
  };
  signal_watch.when_readable(on_signal);
  Server server(loop, std::move(terms));
  loop.post([&] { server.start(); });
  loop.run();
}

}  // namespace jail::tool_server
