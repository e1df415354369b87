// What the supervisor hears from init, from the screen's process and on the control socket.
#include <sys/socket.h>

#include "fuzz/fuzz.h"
#include "sandbox/channel.h"
#include "supervisor/session/rpc.h"
#include "supervisor/session/screen_process.h"

namespace jail::fuzz::THIS_FILE {
namespace {

bool init_channel(std::string_view input) {
  static const auto ends = sandbox::Channel::pair();
  const auto receive = [] { return ends.second.receive(); };
  HOLDS(::send(ends.first.fd(), input.data(), input.size(), 0) >= 0);
  const auto message = attempt(receive).value_or(std::nullopt);
  if (!message) return false;
  sandbox::failure_in(*message);
  HOLDS(!message->fd && ends.first.send(message->type, message->number, message->text));
  std::string sent(input.size() + 1, '\0');
  sent.resize(::recv(ends.second.fd(), sent.data(), sent.size(), 0));
  HOLDS(sent == input);
  return true;
}

const Target kChannel("channel", init_channel,
                      {"\x0d\0\0\0\x02\0\0\0why\0fix"s, std::string(8201, 'x')});

bool screen_frames(std::string_view input) {
  std::array<int, 2> ends{};
  HOLDS(::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) == 0);
  const sys::Fd ours(ends[0]);
  HOLDS(::send(sys::Fd(ends[1]).get(), input.data(), input.size(), 0) >= 0);
  size_t used = 0;
  for (supervisor::Frame frame;;) {
    // Making room for a frame of many megabytes, which is allowed, would take most of the time.
    if (input.size() > used + 7 && input[used + 7] < 5 && input.substr(used + 6, 2) != "\0\0"s)
      break;
    if (!frame.receive(ours.get())) break;
    used += sizeof frame.header + frame.bytes.size();
    HOLDS(used <= input.size() && input.substr(0, used).ends_with(frame.bytes));
  }
  return used > 0;
}

const Target kScreenFrames("screen_frames", screen_frames,
                           {"\0\0\0\0\x02\0\0\0"s + std::string(16, '\0') + "ok"});

bool control_request(std::string_view input) {
  using supervisor::Json;
  std::string answer;
  Json id;
  try {
    const auto request = supervisor::RpcRequest::parse(std::string(input));
    id = request.id.value_or(nullptr);
    answer = supervisor::answer_line(id, request.params);
  } catch (const supervisor::RpcError& error) {
    answer = supervisor::error_line(id, error);
  }
  HOLDS(answer.find('\n') == answer.size() - 1);
  const Json parsed = Json::parse(answer);
  HOLDS(parsed.at("id") == id && !id.is_structured());
  return parsed.contains("result");
}

const Target kControl("control", control_request,
                      {R"({"jsonrpc":"2.0","id":1,"method":"send","params":{"keys":["\u00e9"]}})",
                       R"({"jsonrpc":"2.0","method":"stop","params":[[[[[[[[1.5e3]]]]]]]]})"});

}  // namespace
}  // namespace jail::fuzz::THIS_FILE
