// The codec of the messages between jail's processes, and what the supervisor hears from init, from
// the screen's process, from the command and on the control socket.
#include <sys/socket.h>

#include "features/approvals/host_run_protocol.h"
#include "features/explain/why_protocol.h"
#include "features/login/open_url_protocol.h"
#include "fuzz/fuzz.h"
#include "sandbox/messages.h"
#include "supervisor/session/rpc.h"
#include "supervisor/session/screen_process.h"

namespace jail::fuzz::THIS_FILE {
namespace {

/// Sends `input` as one packet. What decodes has one encoding, so nothing in it was misread.
template <class Message>
bool receive_one(std::string_view input) {
  static const auto ends = ipc::Channel<Message, Message>::pair();
  if (input.empty() || input.size() > ipc::kMaxInlineSize) return false;
  HOLDS(::send(ends.first.fd(), input.data(), input.size(), 0) >= 0);
  const auto message = attempt([] { return ends.second.receive(); });
  if (!message) return false;
  HOLDS(message->has_value());
  const ipc::Encoded again = ipc::encode(**message);
  HOLDS(again.descriptors.empty());
  // The text of an error ends at its first NUL.
  if constexpr (std::is_same_v<Message, sandbox::Report>) {
    if (const auto* error = std::get_if<sys::Error>(&**message)) {
      HOLDS(input.find(error->what()) != std::string_view::npos);
      return true;
    }
  }
  HOLDS(again.bytes == input.substr(1));
  return true;
}

template <class Message>
std::string packet_of(const Message& message) {
  return "p" + ipc::encode(message).bytes;
}

// Types that use every form of the codec.
enum class Shade : uint8_t { light, dark = 9 };

struct Branch {
  std::optional<Shade> shade;
  std::vector<Branch> branches;
};
struct Leaf {
  bool flag;
  int32_t number;
  std::vector<std::pair<std::string, uint16_t>> ports;
  sys::Fd file;
};
using Growth = std::variant<std::monostate, Branch, Leaf>;

const Target kIpc("ipc", receive_one<Growth>,
                  {packet_of<Growth>(Branch{Shade::dark, {{}, {Shade::light}}}),
                   packet_of<Growth>(Leaf{true, -1, {{"http", 80}}}), "m"});

const Target kReports("init_reports", receive_one<sandbox::Report>,
                      {packet_of<sandbox::Report>(sys::Error("why", "fix", 2)),
                       packet_of<sandbox::Report>(sandbox::report::Exited{9, 1}),
                       packet_of<sandbox::Report>(sandbox::report::Handover{sandbox::Handle::root}),
                       std::string(8201, 'x')});

using ScreenReply = supervisor::screen::Reply;
const Target kScreenReplies("screen_replies", receive_one<ScreenReply>,
                            {packet_of<ScreenReply>(supervisor::screen::TextPiece{"ok"}),
                             packet_of<ScreenReply>(supervisor::screen::Scrolled{7})});

const Target kWhyQuestions("why_questions", receive_one<explain::WhyQuestion>,
                           {packet_of<explain::WhyQuestion>(explain::PathQuestion{"/etc", true}),
                            packet_of<explain::WhyQuestion>(explain::HostQuestion{"a.test",
                                                                                  "GET"})});

const Target kOpenUrl("open_url", receive_one<login::OpenUrl>,
                      {packet_of(login::OpenUrl{"https://login.test/"})});

const Target kHostRun("host_run", receive_one<approvals::host_run::Request>,
                      {packet_of(approvals::host_run::Request{"db-up"})});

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
