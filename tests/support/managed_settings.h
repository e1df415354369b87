#pragma once

#include "support/scene.h"
#include "sys/format.h"

namespace jail::test {

/// Runs `command` with the files of the scene's ~/etc in /etc, where root owns them.
inline Result with_etc(const Scene& s, Command command) {
  command.before = with_mounts(
      sys::format("mount -t tmpfs -o mode=755 none {0}; cp -r {1}/. {0}; chmod -R a+rX,go-w {0};"
                  "mount -t overlay -o lowerdir={0}:/etc overlay /etc",
                  s.mkdir("~/.etc-layer"), s.mkdir("~/etc")));
  return Process(command).finish();
}

}  // namespace jail::test
