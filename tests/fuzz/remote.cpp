// What comes back from the other machine of a run with --on.
#include <fcntl.h>

#include "features/remote/home/shaped_json.h"
#include "features/remote/multiplexer.h"
#include "features/remote/wire.h"
#include "fuzz/fuzz.h"

namespace jail::fuzz::THIS_FILE {
namespace {

/// The input is what the other machine sends while home has one channel open.
bool frames(std::string_view input) {
  const sys::Fd stream = file_with(input);
  const sys::Fd nowhere(::open("/dev/null", O_WRONLY | O_CLOEXEC));
  remote::Multiplexer multiplexer(stream.get(), nowhere.get());
  const sys::Fd channel = multiplexer.open();
  multiplexer.run();
  HOLDS(!multiplexer.is_open());
  return attempt([&] { return remote::receive_message<remote::Event>(channel.get()); }).has_value();
}

std::string frame_of(const remote::Event& event) {
  const std::string bytes = ipc::encode(ipc::encode(event).bytes).bytes;
  return "\1\0\0\0\1\0\0\0"s + ipc::encode(static_cast<uint32_t>(bytes.size())).bytes + bytes;
}

const Target kFrames("remote_frames", frames,
                     {frame_of(remote::Ended{.refused = {"a.test:443"}, .result = "/result"}),
                      frame_of(remote::Output{.bytes = "text"})});

bool answers(std::string_view input) {
  static const auto shape =
      remote::Json::parse(R"({"list": [{"id": "", "left": null}], "count": 0})");
  const auto answer = attempt([&] { return remote::parse_shaped(std::string(input), shape); });
  if (!answer) return false;
  HOLDS(answer->size() == 2 && answer->at("count").is_number_integer());
  for (const auto& entry : answer->at("list"))
    HOLDS(entry.size() == 2 && entry.at("id").is_string());
  return !answer->at("list").empty();
}

const Target kAnswers("remote_answers", answers,
                      {R"({"list": [{"id": "a", "left": 3, "more": {}}], "count": 1})"});

}  // namespace
}  // namespace jail::fuzz::THIS_FILE
