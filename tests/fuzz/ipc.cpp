// The codec of the messages between jail's processes.
#include "fuzz/fuzz.h"
#include "ipc/channel.h"

namespace jail::fuzz::THIS_FILE {
namespace {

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

/// What decodes has one encoding, so nothing in it was skipped or misread.
bool ipc_message(std::string_view input) {
  static const auto ends = ipc::Channel<Growth, Growth>::pair();
  if (input.empty() || input.size() > ipc::kMaxInlineSize) return false;
  HOLDS(::send(ends.first.fd(), input.data(), input.size(), 0) >= 0);
  const auto message = attempt([] { return ends.second.receive(); });
  if (!message) return false;
  HOLDS(message->has_value() && ipc::encode(**message).bytes == input.substr(1));
  return true;
}

const Target kIpc("ipc", ipc_message,
                  {"p" + ipc::encode(Growth(Branch{Shade::dark, {{}, {Shade::light}}})).bytes,
                   "p" + ipc::encode(Growth(Leaf{true, -1, {{"http", 80}}})).bytes, "m"});

}  // namespace
}  // namespace jail::fuzz::THIS_FILE
