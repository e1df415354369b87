#include "features/remote/home/control_proxy.h"

#include <fcntl.h>

#include "supervisor/session/call.h"
#include "supervisor/session/control.h"
#include "sys/format.h"
#include "terminal/clipboard_filter.h"

namespace jail::remote {
namespace {

using supervisor::RpcError;

/// The methods that are passed on, each with the shape of its result.
const Json& result_shapes() {
  static const Json shapes = Json::parse(R"({
    "signal": {}, "pause": {}, "resume": {}, "stop": {}, "send": {}, "resize": {}, "allow": {},
    "capture": {"text": ""}, "wait": {"match": ""}, "answer": {"choice": ""},
    "attach": {"viewer": 0},
    "questions": {"questions": [{"id": "", "session": "", "name": "", "project": "", "kind": "",
                                 "text": "", "details": [""], "always": false, "timeout_ms": null}]},
    "status": {"state": "", "memory": 0, "questions": 0,
               "terminal": {"rows": 0, "columns": 0, "viewers": 0}, "listening": [0],
               "refusals": [{"target": "", "reason": "", "count": 0}],
               "services": [{"name": "", "state": "", "restarts": 0}]}
  })");
  return shapes;
}

/// Keeps only letters and digits, because the id is printed in a command for the user to run.
std::string plain_id(const std::string& id) {
  std::string plain = id.substr(0, 16);
  std::erase_if(plain, [](char c) { return std::isalnum(static_cast<unsigned char>(c)) == 0; });
  return plain;
}

}  // namespace

void ControlProxy::listen(sys::Fd socket) {
  if (!socket) return;
  ::fcntl(socket.get(), F_SETFL, 0);
  std::thread([this, listener = std::move(socket)] {
    for (;;) {
      sys::Fd client(::accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC));
      if (!client) std::this_thread::sleep_for(std::chrono::milliseconds(50));
      if (client && supervisor::is_owner(listener.get(), client.get()))
        std::thread(&ControlProxy::serve, this, std::move(client)).detach();
    }
  }).detach();
}

void ControlProxy::serve(sys::Fd client) try {
  while (const auto line = read_socket_line(client.get(), supervisor::kMaxRpcLineSize)) {
    if (sys::trim(*line).empty()) continue;
    std::optional<Json> id = Json();
    try {
      const auto request = supervisor::RpcRequest::parse(*line);
      id = request.id;
      if (!answer(client, request)) return;
    } catch (const Disconnected&) {
      const sys::Error error(
          sys::format("session {} has lost its connection to {}", record_.label(), url_),
          "it tries again; if that needs a password: jail reconnect " + record_.label());
      if (id) send_bytes(client.get(), supervisor::error_line(*id, error));
    } catch (const SessionOver&) {
      // Leave the socket open, so that the client sees the session end only when this process
      // exits, which is after the result has been fetched.
      std::ignore = client.release();
      return;
    } catch (const std::exception& error) {
      if (id) send_bytes(client.get(), supervisor::error_line(*id, error));
    }
  }
} catch (const Disconnected&) {
  return;
}

bool ControlProxy::answer(sys::Fd& client, const supervisor::RpcRequest& request) {
  const auto& [method, id, params] = request;
  if (!params.is_object())
    throw RpcError(RpcError::wrong_parameters, "parameters are given by name");
  if (method == "wait" && !params.contains("for")) {
    std::unique_lock lock(mutex_);
    waiting_.emplace_back(ipc::duplicate(client.get()), id.value_or(Json()));
    if (!params.contains("timeout_ms")) return false;
    const int own = waiting_.back().first.get();
    changed_.wait_for(lock, std::chrono::milliseconds(params["timeout_ms"].get<int64_t>()),
                      [] { return false; });
    std::erase_if(waiting_, [&](const auto& entry) { return entry.first.get() == own; });
    throw RpcError(RpcError::timed_out, "the time is up");
  }
  if (method == "watch_questions") {
    watch_questions(client.get(), id.value_or(Json()));
    return false;
  }
  if (method == "attach") {
    RemoteControl::Reply reply = control_.call(method, params, result_shapes()[method]);
    const int viewer = add_viewer(params, reply.result["viewer"]);
    const std::string line = supervisor::answer_line(id.value_or(Json()), {{"viewer", viewer}});
    ::send(client.get(), line.data(), line.size(), MSG_NOSIGNAL);
    show(client.get(), viewer, std::move(reply));
    return false;
  }
  const Json result = result_of(request, client.get());
  if (id) send_bytes(client.get(), supervisor::answer_line(*id, result));
  return true;
}

Json ControlProxy::result_of(const supervisor::RpcRequest& request, int client) {
  const auto& [method, id, params] = request;
  const auto port = [&params = params](const char* name) {
    const Json number = params.value(name, params.value("port", Json()));
    if (!number.is_number_unsigned() || number < 1 || number > UINT16_MAX)
      throw RpcError(RpcError::wrong_parameters, sys::format("\"{}\" must be a port", name));
    return number.get<uint16_t>();
  };
  if (method == "status") return status();
  if (method == "resize") return resize(params);
  if (method == "publish" || method == "unpublish") {
    method == "publish" ? ports_.grant({port("host_port"), port("port")})
                        : ports_.close(port("host_port"));
    return Json::object();
  }
  if (!result_shapes().contains(method)) {
    throw sys::Error(sys::format("session {} runs on {}, where \"{}\" is not available",
                                 record_.label(), url_, method));
  }
  const Json& shape = result_shapes()[method];
  if (method == "wait") return control_.call_with_retry(method, params, shape, client).result;
  if (method == "stop") return stop(params);
  if (method != "questions") return control_.call(method, params, shape).result;
  try {
    Json result = control_.call(method, params, shape).result;
    for (Json& question : result["questions"]) question = own_question(question);
    return result;
  } catch (const SessionOver&) {
    return parse_shaped("", shape);
  }
}

Json ControlProxy::stop(const Json& params) {
  for (;;) {
    if (!control_.is_up_within(std::chrono::seconds(1))) leave_();
    try {
      return control_.call("stop", params, Json::object()).result;
    } catch (const Disconnected&) {
      continue;
    }
  }
}

Json ControlProxy::own_question(Json question) const {
  const Json own = supervisor::describe_record(record_);
  question.update({{"id", plain_id(question["id"])},
                   {"session", own["id"]},
                   {"name", own["name"]},
                   {"project", own["project"]}});
  question["details"].push_back("asked on " + url_);
  return question;
}

Json ControlProxy::status() {
  const Json& shape = result_shapes()["status"];
  Json result = supervisor::describe_record(record_);
  result.update(parse_shaped("", shape));
  try {
    result.update(control_.call("status", Json::object(), shape).result);
    if (!sys::contains({"starting", "paused", "stopping"}, result["state"].get<std::string>()))
      result["state"] = "running";
  } catch (const Disconnected&) {
    result["state"] = "disconnected";
  } catch (const SessionOver&) {
    result["state"] = "stopping";
  }
  if (result["terminal"]["rows"] == 0) result["terminal"] = nullptr;
  result.update({{"version", supervisor::kControlVersion}, {"pid", ::getpid()}, {"on", url_}});
  result["ports"] = Json::array();
  for (const auto& port : ports_.list())
    result["ports"].push_back({{"host_port", port.host_port}, {"port", port.jail_port}});
  return result;
}

void ControlProxy::watch_questions(int client, const Json& id) {
  const Json shape = {{"method", ""}, {"params", result_shapes()["questions"]["questions"][0]}};
  const Json answered = {{"params", {{"id", ""}, {"allowed", false}, {"by", ""}}}};
  const RemoteControl::Reply reply =
      control_.call("watch_questions", Json::object(), Json::object());
  send_bytes(client, supervisor::answer_line(id, Json::object()));
  while (const auto line = read_socket_line(reply.channel.get(), supervisor::kMaxRpcLineSize)) {
    const Json sent = parse_shaped(*line, shape);
    const bool asks = sent["method"] == "question";
    const Json message = {
        {"jsonrpc", "2.0"},
        {"method", asks ? "question" : "answered"},
        {"params", asks ? own_question(sent["params"]) : parse_shaped(*line, answered)["params"]}};
    send_bytes(client, message.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n");
  }
}

Json ControlProxy::resize(Json params) {
  if (params.contains("viewer")) {
    const std::lock_guard lock(mutex_);
    const auto viewer = viewers_.find(params["viewer"]);
    if (viewer == viewers_.end()) throw sys::Error("that viewer is not attached");
    viewer->second.size.update({{"rows", params["rows"]}, {"columns", params["columns"]}});
    params["viewer"] = viewer->second.remote_id;
  }
  return control_.call("resize", params, Json::object()).result;
}

int ControlProxy::add_viewer(const Json& params, const Json& remote_id) {
  const std::lock_guard lock(mutex_);
  viewers_[++viewers_so_far_] = {params, remote_id};
  return viewers_so_far_;
}

void ControlProxy::add_first_viewer(sys::Fd viewer, terminal::Size size, sys::Fd channel,
                                    std::shared_ptr<Connection> connection) {
  const int id = add_viewer({{"rows", size.rows}, {"columns", size.columns}}, 1);
  std::thread([this, id, client = std::move(viewer),
               first =
                   RemoteControl::Reply{{}, std::move(channel), std::move(connection)}]() mutable {
    show(client.get(), id, std::move(first));
  }).detach();
}

void ControlProxy::show(int client, int id, RemoteControl::Reply attached) {
  terminal::ClipboardFilter clipboard;
  const auto filter = [&](std::string_view bytes, std::string& out) {
    plan_.policy.clipboard.value ? void(out += bytes) : clipboard.feed(bytes, out);
  };
  try {
    for (;;) {
      relay(client, client, attached.channel.get(), filter);
      if (attached.connection->is_open() || has_hung_up(client)) break;
      attached = {};
      std::string notice;
      filter(
          sys::format("\030\033[0m\r\njail: the connection to {} is lost; trying again\r\n", url_),
          notice);
      ::send(client, notice.data(), notice.size(), MSG_NOSIGNAL);
      control_.await();
      // Discard what was typed during the outage: it could answer a question that the user never
      // saw.
      for (std::array<char, 4096> keys; ::read(client, keys.data(), keys.size()) > 0;) {
      }
      std::unique_lock lock(mutex_);
      const Json size = viewers_[id].size;
      lock.unlock();
      attached = control_.call_with_retry("attach", size, result_shapes()["attach"], client);
      lock.lock();
      viewers_[id].remote_id = attached.result["viewer"];
    }
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the viewer's stream ends.
  }
  const std::lock_guard lock(mutex_);
  viewers_.erase(id);
  changed_.notify_all();
}

void ControlProxy::conclude(int status) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, std::chrono::seconds(2), [&] { return viewers_.empty(); });
  for (const auto& [client, id] : waiting_) {
    const std::string line = supervisor::answer_line(id, supervisor::describe_status(status));
    ::send(client.get(), line.data(), line.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
  }
}

}  // namespace jail::remote
