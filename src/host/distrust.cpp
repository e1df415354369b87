#include "host/distrust.h"

#include "sys/path.h"

namespace jail::host {

Distrust::Distrust(const HostPaths& paths) : paths_(paths), taint_(paths) {
  taint_.count_earlier_grants();
}

std::optional<sys::Error> Distrust::of(const sys::Resolved& file) const {
  if (!file.exists()) return {};
  std::string tainted = taint_.in_path(file.real);
  for (const sys::Link& link : file.links) {
    if (tainted.empty()) tainted = taint_.in_path(link.path);
  }
  if (tainted.empty()) return {};
  const std::string fix = taint_.way_to_clear(tainted);
  return sys::Error("a jailed command could have changed " + paths_.user().show(tainted),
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
