#include "host/distrust.h"

#include <fcntl.h>

#include <algorithm>

#include "host/write_times.h"
#include "sys/files.h"
#include "sys/path.h"

namespace jail::host {

Distrust::Distrust(const HostPaths& paths) : paths_(paths), taint_(paths) {
  taint_.count_earlier_grants();
}

std::optional<sys::Error> Distrust::of(const sys::Resolved& file) const {
  if (!file.exists()) return {};
  std::string tainted =
      taint_.in_resolved({.real = file.real});  // The file is named before a link.
  if (tainted.empty()) tainted = taint_.in_resolved(file);
  if (tainted.empty()) return {};
  const User& user = paths_.user();
  std::string fix = taint_.way_to_clear(tainted);
  // The caller reads the file for itself, so it must not be able to change in between.
  const auto is_open = [&](const sys::Link& link) { return is_open_to_a_run(user, link.path); };
  if (file.kind == sys::Resolved::Kind::file && !paths_.is_tainted(file)) {
    fix = "check it, and then: jail trust " + sys::shell_quote(file.real);
    const auto text = sys::read_file_at(AT_FDCWD, file.real);
    if (text && is_trusted_file(user, file.real, *text)) {
      if (!is_open_to_a_run(user, file.real) && std::ranges::none_of(file.links, is_open))
        return {};
      fix = "end the session that can write there";
    }
  }
  return sys::Error("a jailed command could have changed " + user.show(tainted),
                    fix.empty() ? "keep that outside the project and every --write" : fix);
}

const sys::Link* Distrust::planted_link(const sys::Resolved& file) const {
  if (const sys::Link* link = paths_.planted_link(file)) return link;
  for (const sys::Link& link : file.links) {
    const std::string project = taint_.known_project_around(link.path);
    if (project.empty() ? !taint_.earlier_grant_around(link.path).empty()
                        : !sys::is_within(file.real, project))
      return &link;
  }
  return nullptr;
}

}  // namespace jail::host
