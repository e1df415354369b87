#include "features/changes/kept_answers.h"

#include <fcntl.h>
#include <sys/file.h>

#include <nlohmann/json.hpp>

#include "features/changes/drafting.h"
#include "features/changes/guard/ledger.h"
#include "features/changes/monitoring.h"
#include "features/conversations/answers.h"
#include "host/document.h"
#include "host/state.h"
#include "sys/files.h"
#include "sys/path.h"
#include "terminal/messages.h"

namespace jail::changes {
namespace {

constexpr int kAnsweringFormat = 1;

/// It has a note for each run that has not ended in order.
std::string answering_folder(const plan::Plan& plan) {
  return sys::parent_of(plan.facts.home_store) + "/answering";
}

/// For each file of answers: its place in the run's draft, and its text at the start.
host::Json drafted_answer_files(const plan::Plan& plan, int root) {
  host::Json files = host::Json::object();
  if (plan.policy.project_mode.value != policy::ProjectMode::draft) return files;
  const draft::Archive archive(plan.user, *plan.project);
  const draft::Draft draft(archive, choose_project_draft(plan).name);
  if (draft.state().has_home) return files;  // A fork shares nothing with other runs.
  for (const auto& path : conversations::answer_files(plan)) {
    if (!draft.layout().root_of(path)) continue;
    files[path] = {{"place", draft.place_of(path)},
                   {"before", sys::read_file_at(root, path.substr(1)).value_or("")}};
  }
  return files;
}

void settle_answering(const plan::Plan& plan, const std::string& session) {
  const std::string name = answering_folder(plan) + "/" + session;
  const host::Json note = host::parse_loose_json(sys::read_file_at(AT_FDCWD, name).value_or(""));
  const bool is_whole = note.contains("format") && note.contains("drafted");
  if (is_whole && note.at("format") != kAnsweringFormat) return;
  ::unlink(name.c_str());
  if (!is_whole) return;
  for (const auto& file : note.at("drafted").items()) {
    if (const auto after = sys::read_file_at(AT_FDCWD, file.value().value("place", "")))
      conversations::remember_answers(plan, file.key(), file.value().value("before", ""), *after);
  }
}

}  // namespace

sys::Fd expect_answers(const plan::Plan& plan, int root) try {
  if (conversations::answer_files(plan).empty()) return {};
  const sys::Fd folder = host::open_state(plan.user, answering_folder(plan));
  const sys::Fd lock = host::lock_directory(folder.get());
  for (const auto& entry : sys::list_directory(folder.get())) {
    const sys::Fd other = sys::try_open(folder.get(), entry.name, O_RDONLY);
    if (!other || ::flock(other.get(), LOCK_EX | LOCK_NB) != 0) continue;
    const std::string& project = plan.paths.project();
    const std::vector<guard::Change> held = guard::Ledger(plan.user, project).held_by(entry.name);
    keep_held_answers(plan, project, held);
    settle_answering(plan, entry.name);
  }
  const host::Json note = {{"format", kAnsweringFormat},
                           {"drafted", drafted_answer_files(plan, root)}};
  sys::Fd own = sys::open_at(folder.get(), plan.session, O_WRONLY | O_CREAT | O_EXCL, 0600);
  sys::check(::flock(own.get(), LOCK_EX), "lock", plan.session);
  sys::write_all(own.get(), note.dump(-1, ' ', false, host::Json::error_handler_t::replace),
                 plan.session);
  return own;
} catch (const sys::Error& error) {
  terminal::print_notice(error);
  return {};
}

void keep_held_answers(const plan::Plan& plan, const std::string& project,
                       const std::vector<guard::Change>& held) try {
  const sys::Strings files = conversations::answer_files(plan);
  for (const guard::Change& change : held) {
    if (!sys::contains(files, change.path)) continue;
    const guard::Ledger ledger(plan.user, project);
    const guard::Version after = ledger.store().load(change.after);
    if (after.is_text())
      conversations::remember_answers(plan, change.path, ledger.store().load(change.before).text,
                                      after.text);
  }
} catch (const sys::Error& error) {
  terminal::print_notice(error);
}

void keep_drafted_answers(const plan::Plan& plan) try {
  if (conversations::answer_files(plan).empty()) return;
  // Without a monitor, they were held when the run's draft was applied.
  if (const std::string& project = plan.paths.project(); !is_monitored(plan)) {
    const std::vector<guard::Change> held = guard::Ledger(plan.user, project).held_by(plan.session);
    keep_held_answers(plan, project, held);
  }
  settle_answering(plan, plan.session);
} catch (const sys::Error& error) {
  terminal::print_notice(error);
}

}  // namespace jail::changes
