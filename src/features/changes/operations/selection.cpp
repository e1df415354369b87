#include "features/changes/operations/selection.h"

#include <fcntl.h>

#include <algorithm>

#include "features/changes/draft/named_snapshot.h"
#include "features/changes/guard/ledger.h"
#include "features/changes/guard/recovery.h"
#include "features/changes/held.h"
#include "features/changes/operations/secret_rows.h"
#include "features/changes/undo/git_dirs.h"
#include "host/state.h"
#include "plan/inside.h"
#include "supervisor/session/record.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::changes {
namespace {

std::optional<supervisor::Found> registered(const host::User& user, const std::string& word) {
  try {
    return word.empty() ? std::nullopt : std::optional(supervisor::Registry(user).find(word));
  } catch (const sys::Error&) {
    return {};
  }
}

bool has_work_in(const std::string& state, const std::string& session) {
  return std::ranges::any_of(
      sys::Strings{undo::Archive::record_file(session), "held/" + session + ".json",
                   "runs/" + session, draft::Draft::file_of(session)},
      [&](const auto& name) { return sys::stat_at(AT_FDCWD, state + "/" + name).has_value(); });
}

/// The project "" has what runs without a project did in their --write folders.
host::Project choose_project(const host::User& user, const std::string& chosen,
                             const std::string& word) {
  if (!chosen.empty()) return host::require_project(user, chosen);
  const auto here = host::find_project(user, "");
  const std::string root = here ? here->root.real : "";
  const std::string state = host::project_state(user, root);
  // Names are a project's own, so one that this project knows is not looked for elsewhere. A
  // session's record has the path that its project had then.
  const auto found = draft::is_taken(user, root, word) ? std::nullopt : registered(user, word);
  if (found && !has_work_in(state, found->id))
    return found->project.empty() ? host::Project() : host::require_project(user, found->project);
  if (!here && sys::stat_at(AT_FDCWD, state + "/snapshots")) return {};
  return here ? *here : host::require_project(user, "");
}

host::Project open_project(const host::User& user, const std::string& chosen,
                           const std::string& word, Observer& observer) {
  if (plan::is_inside())
    throw sys::Error("this cannot be done from inside a jail", "run it outside");
  host::Project project = choose_project(user, chosen, word);
  for (const auto& killed : guard::recover(user, project))
    observer.on_settled(user, project.root.real, killed);
  if (undo::has_unfinished(user, project.root.real)) {
    const undo::Recovered recovered = undo::finish_unfinished(
        undo::Archive(user, project), observer.begin_step("looking for changes"));
    observer.on_recovered(recovered);
  }
  return project;
}

}  // namespace

Selection::Selection(const SelectionRequest& request, Observer& observer)
    : observer_(observer), word_(request.word) {
  archive_.emplace(user_, open_project(user_, request.project, word_, observer));
  for (const auto& path : request.paths) {
    const std::string here = host::current_directory();
    const bool counts_from_here = project().empty() || sys::is_within(here, project());
    paths_.push_back(sys::normalize(sys::join_path(counts_from_here ? here : project(), path)));
  }
}

const SecretRows& Selection::secrets() const {
  if (!secrets_) secrets_ = std::make_shared<SecretRows>(*this);
  return *secrets_;
}

std::vector<Work> Selection::list(std::initializer_list<Kind> kinds) const {
  std::vector<Work> all;
  const auto add = [&](Kind kind, const std::vector<undo::Label>& labels) {
    for (const auto& label : labels) all.push_back({kind, label});
  };
  for (const Kind kind : kinds) {
    if (kind == Kind::record) add(kind, archive_->records());
    if (kind == Kind::draft) add(kind, draft::Draft::list(*archive_));
    if (kind == Kind::snapshot) add(kind, draft::NamedSnapshot::list(*archive_));
    if (kind != Kind::held) continue;
    for (const auto& held : guard::Ledger(user_, project()).held())
      add(kind, {{held.session, "", held.command, held.time, held.time}});
  }
  std::stable_sort(all.begin(), all.end(), [](const Work& a, const Work& b) {
    return a.label.latest() < b.label.latest();
  });
  return all;
}

std::vector<Work> Selection::pick(const std::string& word,
                                  std::initializer_list<Kind> kinds) const {
  std::vector<Work> all = list(kinds);
  for (const Work& work : all) {
    if ((work.kind == Kind::draft || work.kind == Kind::snapshot) && work.word() == word)
      return {work};
  }
  // A name such as "a" or "db" is also how some ids start, and the name counts.
  const auto known = registered(user_, word);
  const auto has_the_name = [&](const Work& work) { return work.label.name == word; };
  const bool is_name = (known && known->name == word) || std::ranges::any_of(all, has_the_name);
  std::string session;
  for (const Work& work : all) {
    if (work.kind == Kind::snapshot) continue;
    const bool by_id = !word.empty() && !is_name && work.label.session.starts_with(word);
    if (by_id && !session.empty() && session != work.label.session)
      throw sys::Error(sys::format("more than one session starts with {}", word),
                       "give more of its id");
    if (word.empty() || by_id || has_the_name(work)) session = work.label.session;
  }
  if (known && (!is_name || known->name == word)) session = known->id;
  if (!word.empty() && session.empty())
    throw sys::Error(sys::format("this project has no such changes from a session {}", word),
                     "list them with jail changes --all; paths go after --");
  std::erase_if(all, [&](const Work& work) {
    return work.kind == Kind::snapshot || work.label.session != session;
  });
  return all;
}

undo::Record Selection::record(const Work& work) const {
  return archive_->load<undo::Record>(undo::Archive::record_file(work.label.session))
      .value_or(undo::Record());
}

guard::Held Selection::held(const Work& work) const {
  for (guard::Held& held : guard::Ledger(user_, project()).held()) {
    if (held.session != work.label.session) continue;
    std::erase_if(held.changes, [&](const guard::Change& change) { return !covers(change.path); });
    return std::move(held);
  }
  return {};
}

bool Selection::covers(const std::string& path) const {
  return paths_.empty() || std::any_of(paths_.begin(), paths_.end(),
                                       [&](const auto& top) { return sys::is_within(path, top); });
}

undo::Changes Selection::narrow(undo::Changes changes) const {
  std::erase_if(changes, [&](const undo::Change& change) {
    const auto needs_it = [&](const std::string& path) {
      return sys::is_within(path, change.path);
    };
    const bool is_made = change.after.is_folder() && !change.before.is_folder();
    return !covers(change.path) &&
           !(is_made && std::any_of(paths_.begin(), paths_.end(), needs_it));
  });
  return changes;
}

undo::GitChanges Selection::narrow_git(undo::GitChanges changes) const {
  return undo::narrow_git_changes(std::move(changes),
                                  [&](const std::string& path) { return covers(path); });
}

void Selection::require(const sys::Strings& changed) const {
  for (const auto& top : paths_) {
    if (std::none_of(changed.begin(), changed.end(),
                     [&](const auto& path) { return sys::is_within(path, top); }))
      throw sys::Error(sys::format("there is no change at {}", show(top)),
                       "list them with: jail changes");
  }
}

std::string Selection::show(const std::string& path) const {
  return path == project() ? "." : show_path(user_, project(), path);
}

sys::Strings Selection::waiting_besides(const std::vector<Work>& picked) const {
  sys::Strings words;
  for (const Work& work : list({Kind::held, Kind::draft})) {
    if (picked.empty() || work.label.session != picked[0].label.session)
      words.push_back(work.word());
  }
  return words;
}

}  // namespace jail::changes
