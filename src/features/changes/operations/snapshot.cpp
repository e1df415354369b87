#include "features/changes/operations/snapshot.h"

#include "features/changes/draft/named_snapshot.h"
#include "features/changes/hidden_files.h"
#include "features/changes/operations/source.h"
#include "features/changes/settings.h"
#include "features/changes/undo_point.h"
#include "features/system_layer/generations.h"
#include "features/system_layer/settings.h"
#include "sys/path.h"

namespace jail::changes {

SnapshotResult take_snapshot(const Selection& selection, const std::string& name) {
  require_free(selection, name);

  const Source source(selection, selection.word());
  const std::vector<Work>& picked = source.picked();
  if (!picked.empty() && picked[0].kind == Kind::snapshot)
    throw sys::Error(selection.word() + " is a snapshot already",
                     "name a session, or use the snapshot with jail fork");
  const plan::PartialPlan plan = plan::begin_plan(source.restore_request().request);
  draft::NamedSnapshot snapshot{label_of(plan), source.launch(), scan_rules_of(plan)};
  snapshot.label.name = name;
  snapshot.rules.skip.clear();  // A fork should find its dependencies installed.
  snapshot.rules.hidden = hidden_from(selection.archive(), source.launch());
  std::optional<draft::Draft> drafted;
  if (!picked.empty()) drafted.emplace(selection.archive(), picked[0].word());
  sys::Strings left_out =
      draft::take_snapshot(selection.archive(), snapshot, drafted ? &*drafted : nullptr,
                           source.home(), selection.observer().begin_step("recording the session"));
  const std::string layers = system_layer::layers_of_snapshot(name);
  selection.archive().remove(layers);
  if (plan.settings<system_layer::SystemSettings>().installs()) {
    system_layer::copy_layers(selection.user(), source.system_layers(),
                              sys::join_path(selection.archive().path(), layers));
  }
  selection.archive().save(draft::NamedSnapshot::file_of(name), snapshot);
  return {std::move(left_out), plan.settings<Snapshots>().budget.value};
}

}  // namespace jail::changes
