#include "support/agent_scene.h"
#include "support/catch.h"
#include "support/sessions.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

constexpr const char* kPixel =
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg"
    "==";

}  // namespace

TEST_CASE("an image on the clipboard can be pasted if the profile says so, and text never") {
  AgentScene s("claude");
  Process display(s.command({"Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-nolock", "-screen",
                             "0", "64x64x24", "-noreset"}));
  s.env["DISPLAY"] = ":" + display.read_line();
  const Strings allowed = {"-p", s.write("~/paste.toml", "terminal.paste_images = true")};
  const std::string paste = "xclip -selection clipboard -t image/png -o";
  const auto copy = [&](const std::string& type, const std::string& file) {
    s.prepare(sys::format("xclip -selection clipboard -t {} {} >/dev/null 2>&1", type, file));
    REQUIRE(eventually([&] { return s.host_sh(paste).out == s.read(file); }));
  };

  copy("UTF8_STRING", s.write("~/text", "a password"));
  const Result text = s.jail_sh(paste + "; xclip -selection clipboard -o", allowed);
  CHECK(text.out.empty());
  CHECK_THAT(text.err, has("holds no image") && has("only an image"));

  s.prepare(sys::format("echo {} | base64 -d > ~/image", kPixel));
  copy("image/png", s.path("~/image"));
  CHECK(s.jail_sh(paste).out.empty());
  CHECK(s.jail_sh("wl-paste -l; " + paste, allowed).out == "image/png\n" + s.read("~/image"));

  s.onboard_claude();
  const MockModel model = s.model("true");
  const Sessions sessions(s);
  sessions.start("agent", allowed + s.on_loopback(s.agent.host) +
                              Strings{"claude", "--permission-mode", "default"});
  sessions.await("agent", "for shortcuts");
  s.jail({"send", "agent", "--key", "C-v"});
  sessions.await("agent", "Image #1");
}

}  // namespace jail::test::THIS_FILE
