#include "features/changes/guard/guard.h"

#include <fcntl.h>

#include <thread>

#include "features/changes/after_rename.h"
#include "features/changes/guard/hidden_marks.h"
#include "features/secret_files/search.h"
#include "sys/casefold.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::changes::guard {
namespace {

using WriteKind = sandbox::monitor::Write::Kind;
using Action = sandbox::monitor::Verdict::Action;

/// How often the user's changes to a file with a shadow are looked for. Each one adds a
/// millisecond.
constexpr int kPollMilliseconds = 100;

Run run_of(const plan::Plan& plan) {
  return {plan.session,
          sys::name_of(plan.request.argv.front()),
          {plan.project ? plan.project->root.real : ""},
          Guarding::of(plan.total.filesystem),
          !plan.backend->can().mounts};
}

bool writes_project(const plan::Plan& plan) {
  return plan.project && plan.policy.project_mode.value == policy::ProjectMode::write;
}

bool has_source(const sandbox::monitor::Write& write) {
  return write.kind != WriteKind::symlink && !write.source.empty();
}

}  // namespace

Guard::Guard(const plan::Plan& plan, Mounter mounter, Recorder record)
    : plan_(plan),
      run_(plan.user, run_of(plan)),
      judge_(plan.user, plan.project.value_or(host::Project()), run_.run().guarding, plan.session),
      rules_(judge_.rules()),
      result_{.skip = run_.run().guarding.skip},
      configs_(writes_project(plan) && mounter.mount ? own_configs(*plan.project)
                                                     : std::set<std::string>()),
      masked_(plan),
      view_(mounter.mount
                ? make_mounted_view(run_, rules_, std::move(mounter), configs_, record, &masked_)
                : make_in_place_view(run_, result_.problems)),
      record_(std::move(record)),
      shadows_(run_, judge_, *view_, record_, result_.problems),
      pid_files_(plan.user, rules_),
      git_dir_lock_(plan.user) {
  judge_.survey().add_known_links(plan.found<secret_files::Secrets>().links());
  if (!writes_project(plan) || run_.run().is_in_place) return;
  sys::Strings hidden;
  for (const auto& entry : plan.facts.hidden) {
    if (sys::is_within(entry.value.real, run_.project())) hidden.push_back(entry.value.real);
  }
  mark_hidden(run_, hidden);
}

void Guard::add_root(const std::string& path) {
  rules_.add_root(path);
  if (!sys::contains(run_.run().roots, path))
    run_.update([&](Run& run) { run.roots.push_back(path); });
}

void Guard::move(const std::string& from, const std::string& to) {
  const auto moved = [&](const std::string& path) { return after_rename(path, from, to); };
  rules_.move(from, to);
  masked_.move(from, to);
  for (const auto& path : std::exchange(configs_, {})) configs_.insert(moved(path));
  if (std::ranges::any_of(run_.run().roots, [&](auto& root) { return sys::is_within(root, from); }))
    run_.update([&](Run& run) { std::ranges::transform(run.roots, run.roots.begin(), moved); });
  shadows_.move(from, to);
}

sys::Strings Guard::config_folders() const {
  std::set<std::string> folders;
  for (const auto& path : configs_) folders.insert(sys::parent_of(path));
  for (const auto& path : masked_.paths()) folders.insert(sys::parent_of(path));
  return {folders.begin(), folders.end()};
}

void Guard::check_configs() {
  sys::Strings paths = masked_.paths();
  paths.insert(paths.end(), configs_.begin(), configs_.end());
  for (const auto& path : paths) {
    try {
      masked_.has(path) ? void(shadows_.find(path)) : check_config(path);
    } catch (const sys::Error& error) {
      // EEXIST: it has changed again, which causes another call. ENOENT: the file is gone, or has
      // a mount of a deleted copy on it, so the user's own text does not show.
      if (error.code() != EEXIST && (error.code() != ENOENT || !masked_.has(path))) throw;
    }
  }
}

void Guard::check_config(const std::string& path) {
  MountPoint& seen = seen_configs_[path];
  shadows_.find(path);
  if (seen.is_unchanged(path)) return;
  seen = MountPoint::at(path);
  if (!is_hidden(path)) shadows_.cover(path);
  const auto& own = rules_.project().repository;
  if (has_written_ && own && path == own->common_dir + "/config")
    judge_.survey().look_at_git_dir(own->git_dir, rules_.project().root.real);
}

/// Another clone's configuration is masked by a read-only copy without its credentials. For a
/// write, the command gets a copy of the guard's, as for the project's own.
void Guard::take_over_config(const std::string& path) {
  const auto is_it = [&](const auto& entry) { return entry.value.real == path; };
  if (shadows_.has(path) || rules_.role_of(path, Type::file) != Role::config || is_hidden(path) ||
      std::ranges::any_of(plan_.facts.read_only, is_it) || !Version::at(path).is_text())
    return;
  view_->filter(path);
  shadows_.cover(path);
}

bool Guard::is_hidden(const std::string& path) const {
  return std::ranges::any_of(plan_.facts.hidden,
                             [&](auto& hidden) { return sys::is_within(path, hidden.value.real); });
}

std::optional<sandbox::monitor::Interest> Guard::take_interest() {
  const bool has_news = judge_.survey().take_news();
  if (std::exchange(has_told_interest_, true) && !has_news) return {};
  sandbox::monitor::Interest interest{
      .everything = false,
      .names = {".git", "head", "objects", "config.lock", "exclude", PidFiles::kPattern},
      .folders = rules_.telltale_names()};
  // A hidden file is no mount point just after the user has replaced it.
  for (const auto& hidden : plan_.facts.hidden) {
    if (!hidden.value.is_directory() && rules_.holds(hidden.value.real))
      interest.names.push_back(
          policy::literal_pattern(sys::casefold(sys::name_of(hidden.value.real))));
  }
  // For the records of work trees, and for the refs whose move can explain a removal.
  interest.folders.insert(interest.folders.end(), {"worktrees", "heads", "reftable"});
  return interest;
}

void Guard::refuse(int error, const std::string& why) {
  constexpr size_t kMaxNamed = 10;
  if (result_.refusals.size() < kMaxNamed && !sys::contains(result_.refusals, why))
    result_.refusals.push_back(why);
  throw sys::Error(why, {}, error);
}

std::optional<Guard::Verdict> Guard::spare_bystanders(const Write& write,
                                                      const Question& question) {
  const bool removes = write.kind == WriteKind::unlink || write.kind == WriteKind::rmdir;
  if (removes && belongs_to_outside_work_tree(rules_, write.path)) return Verdict{Action::finish};
  if (question.collides || write.kind == WriteKind::chmod) return {};
  claim_pid_file(write.path);
  if (has_source(write)) claim_pid_file(write.source);
  return {};
}

void Guard::claim_pid_file(const std::string& path) {
  if (const pid_t pid = pid_files_.claim(path))
    refuse(EACCES, sys::format("{} names the process {}, which runs outside the jail",
                               plan_.user.show(path), pid));
}

/// git does not wait for this lock, and agents that work side by side would fail on it.
std::optional<Guard::Verdict> Guard::await_config_lock(const Write& write,
                                                       const Question& question) {
  constexpr int kMaxMilliseconds = 3000;
  if (write.kind != WriteKind::open || !write.path.ends_with("/config.lock") ||
      !rules_.is_git_dir(sys::parent_of(write.path)))
    return {};
  if (!question.collides) shadows_.find(sys::parent_of(write.path) + "/config");
  if (!question.collides || own_locks_.contains(write.path)) return {};
  const MountPoint lock = MountPoint::at(write.path);
  for (int waited = 0; waited < kMaxMilliseconds; ++waited) {
    if (!lock.exists() || !lock.is_at(write.path)) return Verdict{Action::retry};
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return {};
}

std::optional<Guard::Verdict> Guard::decide(const Write& write, const Question& question) try {
  has_written_ = true;
  idle_rounds_ = 0;
  judge_.before_write(write.path);
  if (has_source(write)) judge_.before_write(write.source);
  has_made_objects_ |= judge_.commits().note_object(write.path);
  const bool moves = write.kind == WriteKind::rename || write.kind == WriteKind::exchange;
  const bool is_folder = S_ISDIR(question.target.mode) || S_ISDIR(question.source.mode) ||
                         write.kind == WriteKind::mkdir;
  // The monitor has resolved the paths through the mounts as they were.
  const size_t count = shadows_.size();
  shadows_.catch_up(true);
  shadows_.find(write.path);
  if (has_source(write)) shadows_.find(write.source);
  if (question.target.is_mount) take_over_config(write.path);
  if (question.source.is_mount) take_over_config(write.source);
  if (shadows_.size() != count ||
      (!is_folder && (view_->make_way(write.path) || (moves && view_->make_way(write.source)))))
    return Verdict{Action::retry};

  keep_hidden(write, question);
  if (auto verdict = spare_bystanders(write, question)) return verdict;
  if (auto verdict = await_config_lock(write, question)) return verdict;

  const std::string folder = sys::parent_of(write.path);
  const bool may_complete =
      question.target.mode == 0 &&
      sys::contains({"head", "objects", "commondir"}, sys::casefold(sys::name_of(write.path))) &&
      !rules_.is_git_dir(folder);
  git_dir_lock_.take(may_complete);
  const bool completes = may_complete && rules_.completes_git_dir(write.path);
  const std::shared_ptr<void> forget(nullptr, [&](void*) { rules_.assume_git_dir(folder, false); });
  if (completes) admit_git_dir(folder);
  if (is_folder) return change_folder(write, question);
  return has_source(write) || write.kind == WriteKind::link ? give_name(write, question)
                                                            : change_file(write, question);
} catch (const sys::Error& error) {
  // The user has made or replaced the file at this moment.
  if (error.code() == EEXIST && !question.collides) return Verdict{Action::retry};
  throw;
}

void Guard::note(const Write& write) {
  if (write.path.ends_with("/config.lock"))
    write.kind == WriteKind::open ? void(own_locks_.insert(write.path))
                                  : void(own_locks_.erase(write.path));
  if (write.kind != WriteKind::rename && write.kind != WriteKind::exchange) return;
  own_locks_.erase(write.source);
  shadows_.note_history_moved();
  const auto info =
      write.kind == WriteKind::rename ? sys::stat_at(AT_FDCWD, write.path) : std::nullopt;
  if (info && S_ISDIR(info->st_mode)) move(write.source, write.path);
}

int Guard::timeout() const {
  constexpr int kSoonest = 25;
  constexpr int kMaxDoublings = 5;
  const int poll = kPollMilliseconds + static_cast<int>(shadows_.size());
  if (shadows_.has_open_files())
    return std::min(poll, kSoonest << std::min(idle_rounds_, kMaxDoublings));
  // The supervisor watches the folders of these anyway.
  const auto watched =
      std::ranges::count_if(configs_, [&](auto& path) { return shadows_.has(path); });
  return shadows_.size() > static_cast<size_t>(watched) ? poll : -1;
}

/// Deleting a branch takes its upstream along, so one could be made again with another.
void Guard::restore_upstreams() {
  for (const auto& entry : judge_.redirects().take_lost_keys()) {
    const std::string& path = entry.first;
    const Version config = Version::at(path);
    if (config.is_text() && settings_in(config))
      record_(path, false,
              [&] { run_.editor().overwrite(path, git::with_changes(config.text, entry.second)); });
  }
}

void Guard::catch_up(bool is_idle) {
  constexpr size_t kFewShadows = 32;
  idle_rounds_ += is_idle ? 1 : 0;
  shadows_.catch_up(false);
  restore_upstreams();
  const auto now = std::chrono::steady_clock::now();
  if (shadows_.size() > kFewShadows && now < next_poll_) return;
  next_poll_ = now + std::chrono::milliseconds(kPollMilliseconds + shadows_.size());
  try {
    shadows_.follow_host();
  } catch (const sys::Error&) {
    return;  // The user is in the middle of a change. The next look, or the end, sees all of it.
  }
}

Settlement Guard::finish() {
  result_.held = shadows_.finish();
  const auto attempt = [&](const auto& step) {
    try {
      step();
    } catch (const sys::Error& error) {
      result_.problems.emplace_back(error.what());
    }
  };
  attempt([&] { restore_upstreams(); });
  attempt([&] { judge_.commits().note_new_content(result_); });
  if (!has_made_objects_) result_.committed = result_.staged = {};  // All that is the user's.
  attempt([&] { pid_files_.finish(); });
  attempt([&] { unmark_hidden(plan_.user, run_.project()); });
  return std::move(result_);
}

}  // namespace jail::changes::guard
