#include "features/cleanup/operations/clean.h"

#include "host/project.h"
#include "host/state.h"

namespace jail::cleanup {

CleanPreview preview_clean(const host::User& user, const CleanRequest& request) {
  if (request.only_system) {
    const auto project = host::find_project(user, "");
    return {
        find_system_layers(user, host::project_state(user, project ? project->identity() : ""))};
  }
  const auto age = request.only_containers ? std::chrono::milliseconds(0) : request.unused_for;
  CleanPreview preview{.unused = find_unused_state(user, age)};
  std::erase_if(preview.unused, [&](const UnusedState& unused) {
    return request.only_containers && unused.kind != "containers";
  });
  preview.held_kept = std::erase_if(preview.unused, [&](const UnusedState& unused) {
    return unused.kind == "held" && !request.held;
  });
  return preview;
}

std::vector<Removal> carry_out_clean(const CleanPreview& preview) {
  std::vector<Removal> removals;
  for (const UnusedState& unused : preview.unused) {
    try {
      removals.push_back({.removed = unused.remove()});
    } catch (const sys::Error& error) {
      removals.push_back({.error = error});
    }
  }
  return removals;
}

}  // namespace jail::cleanup
