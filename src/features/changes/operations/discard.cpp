#include "features/changes/operations/discard.h"

#include "features/changes/draft/layer.h"
#include "features/changes/draft/masked_layers.h"
#include "features/changes/draft/named_snapshot.h"
#include "features/changes/draft/retention.h"
#include "features/changes/guard/ledger.h"
#include "features/changes/hidden_files.h"
#include "features/changes/operations/drafted.h"
#include "features/system_layer/layout.h"
#include "sys/format.h"

namespace jail::changes {
namespace {

bool is_discard_confirmed(const Selection& selection, const DiscardRequest& request,
                          const Rows& rows) {
  selection.require(paths_of(rows));
  return request.confirm(rows);
}

bool discard_held(const Selection& selection, const DiscardRequest& request) {
  const guard::Held held = selection.held(request.work);
  if (!is_discard_confirmed(selection, request, rows_of(selection, held))) return false;
  guard::Ledger(selection.user(), selection.project()).release(held.session, held.changes, false);
  draft::prune_now(selection.archive());
  return true;
}

bool discard_draft(const Selection& selection, const DiscardRequest& request) {
  const Work& work = request.work;
  Drafted drafted(selection, work);
  if (!drafted.occupied)
    throw sys::Error(sys::format("a session is running in the draft {}", work.word()),
                     "end it first: jail stop " + work.word());
  if (!is_discard_confirmed(selection, request, drafted.rows())) return false;
  if (selection.paths().empty()) {
    drafted.draft.remove();
    return true;
  }
  undo::Changes changes = drafted.all;
  std::erase_if(changes,
                [&](const undo::Change& change) { return !selection.covers(change.path); });
  for (const auto& path :
       take_hidden(selection.archive(), drafted.draft.state().launch, changes, false))
    draft::withdraw_file(drafted.draft, path, true);
  undo::Changes hosts;
  for (const auto& change : drafted.masked)
    hosts.push_back({change.path, change.before, change.before});
  for (const auto& change : changes) {
    undo::Item host = undo::look_at(change.path);
    if (host.is_file()) host.source = change.path;
    hosts.push_back({change.path, host, host});
  }
  undo::sort_by_path(hosts);
  draft::write_layers(drafted.draft, hosts);
  drafted.draft.save();
  return true;
}

bool discard_snapshot(const Selection& selection, const DiscardRequest& request) {
  if (!is_discard_confirmed(selection, request, {})) return false;
  selection.archive().remove(draft::NamedSnapshot::file_of(request.work.word()));
  selection.archive().remove(system_layer::layers_of_snapshot(request.work.word()));
  return true;
}

}  // namespace

std::vector<Work> pick_to_discard(const Selection& selection) {
  std::vector<Work> picked =
      selection.pick(selection.word(), {Kind::held, Kind::draft, Kind::snapshot});
  if (picked.empty()) selection.require({});
  return picked;
}

bool discard_work(const Selection& selection, const DiscardRequest& request) {
  if (request.work.kind == Kind::held) return discard_held(selection, request);
  return (request.work.kind == Kind::draft ? discard_draft : discard_snapshot)(selection, request);
}

}  // namespace jail::changes
