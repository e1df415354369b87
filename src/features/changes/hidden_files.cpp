#include "features/changes/hidden_files.h"

#include <algorithm>

#include "features/changes/undo/rewrite.h"
#include "features/secret_files/classify.h"
#include "plan/plan.h"
#include "plan/read_policy.h"
#include "plan/saved_request.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::changes {
namespace {

std::optional<host::Project> project_in(const undo::Archive& archive) {
  return archive.project().root.real.empty() ? std::nullopt : std::optional(archive.project());
}

plan::Request request_like(const undo::Archive& archive, const undo::Launch& launch) {
  plan::Request request =
      launch.options.empty() ? plan::Request() : plan::restore_request({launch.options}).request;
  request.argv = launch.argv.empty() ? sys::Strings{"true"} : launch.argv;
  request.project = request.directory = archive.project().root.real;
  return request;
}

}  // namespace

policy::Policy policy_like(const undo::Archive& archive, const undo::Launch& launch) {
  plan::Request request = request_like(archive, launch);
  try {
    return plan::read_policy(request, archive.user(), project_in(archive));
  } catch (const sys::Error&) {
    request.bare = true;
    return plan::read_policy(request, archive.user(), {});
  }
}

host::HideRules hide_rules_of(const undo::Archive& archive, const policy::Policy& policy) {
  return {{.hide = policy.rules.filesystem.hide},
          host::HostPaths(archive.user(), project_in(archive), {})};
}

std::set<std::string> hidden_from(const undo::Archive& archive, const undo::Launch& launch) {
  std::shared_ptr<const plan::Plan> planned;
  try {
    planned = plan::make_plan(request_like(archive, launch));
  } catch (const sys::Error&) {
    // A profile or a credential of that session is gone.
    planned = plan::make_plan(request_like(archive, {}));
  }
  std::set<std::string> paths;
  for (const auto& hidden : planned->facts.hidden) paths.insert(hidden.value.real);
  return paths;
}

sys::Strings take_hidden(const undo::Archive& archive, const undo::Launch& launch,
                         undo::Changes& changes, bool force) {
  std::vector<const undo::Change*> touched;
  for (const undo::Change& change : changes) {
    const undo::Item now = undo::look_at(change.path);
    if (now.is_file() && !now.is_same_file(change.before)) touched.push_back(&change);
  }
  if (touched.empty()) return {};

  // The whole search is made only if one of them looks secret.
  const policy::Policy policy = policy_like(archive, launch);
  const host::HideRules hide = hide_rules_of(archive, policy);
  const std::string& project = archive.project().root.real;
  const secret_files::Classifier classifier(policy, project.empty() ? "/" : project);
  const secret_files::Classifier elsewhere(policy, "/");
  std::optional<std::set<std::string>> hidden;
  undo::Loans loans;
  sys::Strings paths;
  for (const undo::Change* change : touched) {
    const std::string& path = change->path;
    const bool is_named = hide.reason(path, false) != nullptr;
    if (!is_named && !classifier.classify(path) && !elsewhere.classify(path)) continue;
    const undo::Item now = undo::identify(path, change->before, loans);
    if (now.same_as(change->before) || now.same_as(change->after)) continue;
    if (!hidden) hidden = hidden_from(archive, launch);
    if (std::ranges::any_of(*hidden, [&](auto& top) { return sys::is_within(path, top); }))
      paths.push_back(path);
  }
  if (force && !paths.empty()) {
    throw sys::Error(
        sys::format(
            "{} is hidden, so jail keeps no copy of it, and will not replace it without one",
            archive.user().show(paths.front())),
        "move it away, and try again");
  }
  std::erase_if(changes, [&](const auto& change) { return sys::contains(paths, change.path); });
  return paths;
}

}  // namespace jail::changes
