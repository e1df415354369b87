#include "features/changes/operations/fork.h"

#include "features/changes/draft/layer.h"
#include "features/changes/draft/named_snapshot.h"
#include "features/changes/drafting.h"
#include "features/changes/operations/drafted.h"
#include "features/changes/operations/source.h"
#include "features/changes/undo/git_rules.h"
#include "features/secret_files/settings.h"
#include "features/system_layer/generations.h"
#include "features/system_layer/settings.h"
#include "host/walk.h"
#include "policy/catalog.h"
#include "policy/keys.h"
#include "sys/path.h"

namespace jail::changes {
namespace {

/// The source's request, with what was typed now on top.
plan::Request request_for(const Source& source, plan::Request typed, Observer& observer) {
  // The fork runs in its source's directory.
  if (!typed.report.empty()) typed.report = sys::join_path(typed.current_directory(), typed.report);
  for (auto& profile : typed.profiles) {
    if (policy::is_profile_path(profile))
      profile = sys::join_path(typed.current_directory(), profile);
  }
  auto [request, unset, lacks_secret] = source.restore_request();
  if (lacks_secret && typed.argv.empty()) {
    throw sys::Error(
        "cannot repeat the session's command, as it had a secret, which jail does not store: " +
            sys::join(request.argv, " "),
        "give the command again, after --");
  }
  request.profiles.insert(request.profiles.end(), typed.profiles.begin(), typed.profiles.end());
  request.options.insert(request.options.end(), typed.options.begin(), typed.options.end());
  request.options.push_back(policy::option_item("filesystem.project", "jail fork", "draft"));
  if (!typed.argv.empty()) request.argv = typed.argv;
  request.name = typed.name;
  request.report = typed.report;
  request.verbosity = typed.verbosity;
  for (const auto& item : typed.options)
    std::erase(unset, item.key == "env.set" ? item.value.key : item.value.text);
  if (!unset.empty()) observer.on_variables_lost(unset);
  return std::move(request);
}

/// A snapshot has the host's secrets as they were, and only those of today get covered.
void drop_secrets(const plan::Plan& plan, undo::Changes& view) {
  const host::PatternSet secrets(plan.settings<secret_files::SecretPatterns>().secrets,
                                 plan.paths.project());
  const host::PatternSet keys(plan.settings<secret_files::SecretPatterns>().key_files,
                              plan.paths.project());
  std::erase_if(view, [&](const undo::Change& change) {
    const auto& [path, before, after, raced] = change;
    if (!before.same_as(after)) return false;
    const bool in_git = !undo::git_dir_around(path, *plan.project).empty();
    const bool is_named =
        in_git ? path.ends_with("/config")
               : after.is_file() && (secrets.covers(path, false) || keys.covers(path, false));
    return is_named || plan.hide.reason(path, after.is_folder()) != nullptr;
  });
}

void copy_home(const Source& source, const draft::Draft& to) {
  const undo::Archive& archive = to.archive();
  if (!source.picked().empty() && source.picked()[0].kind == Kind::snapshot) {
    const auto snapshot = archive.load<draft::NamedSnapshot>(
        draft::NamedSnapshot::file_of(source.picked()[0].word()));
    draft::restore_tree(archive, snapshot.value().home, to.home());
  } else if (const std::string home = source.home(); !home.empty()) {
    draft::copy_tree(archive, home, to.home());
  }
}

}  // namespace

plan::Request make_fork(const Selection& selection, const plan::Request& typed) {
  Observer& observer = selection.observer();
  require_free(selection, typed.name);
  const Source source(selection, selection.word());
  plan::Request request = request_for(source, typed, observer);
  const auto planned = plan::make_plan(request);
  const plan::Plan& plan = *planned;
  undo::Changes view = view_of(selection, source.picked());
  drop_secrets(plan, view);

  draft::Draft fork(selection.archive(), typed.name);
  if (!fork.is_new())
    throw sys::Error("the name " + typed.name + " is taken",
                     "choose another, or free it with jail discard");
  try {
    fork.remove();  // What is left of one that was cut short.
    fork.state().roots = undo::roots_of(*plan.project);
    std::erase_if(view,
                  [&](const undo::Change& change) { return !fork.layout().root_of(change.path); });
    lay_out(fork, plan, plan.is_quiet() ? nullptr : observer.begin_step("copying the project"));
    draft::write_layers(fork, view, observer.begin_step("copying the session"));
    copy_home(source, fork);
    if (plan.settings<system_layer::SystemSettings>().installs()) {
      system_layer::copy_layers(
          plan.user, source.system_layers(),
          system_layer::layers_of_fork(plan.user, plan.paths.project(), typed.name));
    }
  } catch (const sys::Error&) {
    fork.remove();
    throw;
  }
  fork.state().has_home = true;
  fork.state().start = source.start();
  label_draft(fork, plan);
  fork.save();
  return request;
}

}  // namespace jail::changes
