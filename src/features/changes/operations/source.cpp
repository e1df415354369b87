#include "features/changes/operations/source.h"

#include <nlohmann/json.hpp>

#include "features/changes/draft/named_snapshot.h"
#include "features/system_layer/layout.h"
#include "plan/plan.h"
#include "sys/format.h"
#include "sys/path.h"
#include "sys/resolve.h"

namespace jail::changes {

Source::Source(const Selection& selection, const std::string& word) : selection_(selection) {
  const undo::Archive& archive = selection.archive();
  picked_ = selection.pick(word, {Kind::record, Kind::draft, Kind::snapshot});
  const supervisor::Registry registry(selection.user());
  const auto found = picked_.empty() ? std::optional(registry.find(word))
                                     : registry.by_id(picked_[0].label.session);
  if (picked_.empty()) {
    launch_ = {found->options, found->argv};
  } else if (const Work work = picked_[0]; work.kind == Kind::snapshot) {
    launch_ = archive.load<draft::NamedSnapshot>(draft::NamedSnapshot::file_of(work.word()))
                  .value()
                  .launch;
    return;
  } else if (work.kind == Kind::draft) {
    const draft::Draft source(archive, work.word());
    launch_ = source.state().launch;
    start_ = source.state().start;
    if (source.state().has_home) own_home_ = source.home();
  } else {
    launch_ = selection.record(work).launch;
    picked_.clear();
  }
  if (launch_.argv.empty())
    throw sys::Error(sys::format("{} is not a session that ran a command", word),
                     "list the sessions with: jail sessions --all");
  if (!found || found->state != supervisor::Record::State::live) return;
  supervisor::Client client(registry, *found);
  if (client.is_suspended()) return;
  if (plan::restore_request({launch_.options, launch_.argv}).lacks_secret)
    live_argv_ = client.call("arguments", {}).value("argv", sys::Strings());
  hold_.emplace(client, SessionHold::Copy::files);
}

plan::RestoredRequest Source::restore_request() const {
  plan::RestoredRequest restored = plan::restore_request({launch_.options, launch_.argv});
  if (!live_argv_.empty()) {
    restored.request.argv = live_argv_;
    restored.lacks_secret = false;
  }
  restored.request.project = selection_.project();
  // The project's root serves if the directory is gone.
  std::string& directory = restored.request.directory;
  const bool can_enter = !directory.empty() && ::access((directory + "/.").c_str(), X_OK) == 0;
  directory = can_enter ? sys::resolve(directory).real : selection_.project();
  return restored;
}

std::string Source::home() const {
  if (!own_home_.empty()) return own_home_;
  return plan::make_plan(restore_request().request)->facts.home_store;
}

std::string Source::system_layers() const {
  const undo::Archive& archive = selection_.archive();
  const std::string name = picked_.empty() ? "" : picked_[0].word();
  if (!name.empty() && picked_[0].kind == Kind::snapshot)
    return sys::join_path(archive.path(), system_layer::layers_of_snapshot(name));
  return system_layer::layers_folder(selection_.user(), archive.project(), name);
}

void require_free(const Selection& selection, const std::string& name) {
  supervisor::check_session_name(name);
  const auto found = supervisor::Registry(selection.user()).by_name(name);
  if (draft::is_taken(selection.user(), selection.project(), name) ||
      (found && found->state == supervisor::Record::State::live))
    throw sys::Error(sys::format("the name {} is taken", name),
                     "choose another, or free it: jail discard " + name);
}

}  // namespace jail::changes
