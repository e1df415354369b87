#include "support/agent_screen.h"
#include "support/catch.h"
#include "support/sessions.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

/// A frame that is drawn once, and a row that is drawn once in the middle of a flood. The flood is
/// longer than the screen model may lag.
std::string flood(bool whole_rows) {
  std::string output = "\033[?1049h\033[1Hframe";
  const std::string padding = "\033[" + std::string(57, '0') + "m";  // It draws nothing.
  for (int count = 1; count <= 70000; ++count) {
    output += whole_rows ? sys::format("\033[3H  count {}{}\033[K", count, padding)
                         : sys::format("\033[3;3Hcount {}{}", count, padding);
    if (count == 10000) output += "\033[2Hmiddle";
  }
  return output;
}

constexpr const char* kLastScreen = "frame\nmiddle\n  count 70000\n";

}  // namespace

TEST_CASE("after a flood of full-screen output, wait and capture see all of the screen") {
  const Scene s;
  const Sessions sessions(s);
  s.write("flood", flood(GENERATE(true, false)));
  sessions.start("job", {"sh", "-c", "cat flood; read x"});
  sessions.await("job", "count 70000");
  CHECK(sessions.screen("job") == kLastScreen);
}

TEST_CASE("after a flood of full-screen output, a question leaves the screen as it was") {
  const Scene s;
  s.write("flood", flood(GENERATE(true, false)));
  s.write("start",
          sys::format("exec {} sh -c 'cat flood; curl -sf a.test; printf \"\\033[5Hnext\"; "
                      "read x'",
                      kJail));
  const TmuxScreen screen(s);
  screen.enter("sh start");
  screen.await("then Enter:");
  screen.press("C-c");
  screen.await("next");
  CHECK_THAT(screen.text(), has(std::string(kLastScreen) + "\nnext"));
}

}  // namespace jail::test::THIS_FILE
