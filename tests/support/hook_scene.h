#pragma once

#include <nlohmann/json.hpp>

#include "support/scene.h"

namespace jail::test {

/// Claude's settings, with one hook.
inline std::string with_hook(const std::string& command, const std::string& event = "PreToolUse") {
  nlohmann::json settings;
  settings["hooks"][event][0]["hooks"][0] = {{"type", "command"}, {"command", command}};
  return settings.dump();
}

/// A scene in which a shell runs under claude's profile.
struct HookScene : Scene {
  /// `arguments` stand where the agent's own would.
  Result inside(const std::string& script, const Strings& options = {},
                const Strings& arguments = {}) const {
    return jail(Strings{"-p", "claude"} + options + Strings{"--", agent, script} + arguments);
  }
  void hook(const std::string& command, const std::string& event = "PreToolUse") const {
    write("~/.claude/settings.json", with_hook(command, event));
  }

  /// Runs its first argument that is no option.
  std::string agent = write("~/bin/agent",
                            "#!/bin/sh\nfor word; do case $word in -*|{*) ;; *) eval \"$word\"; "
                            "exit;; esac; done\n",
                            0755);
};

}  // namespace jail::test
