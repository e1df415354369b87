#include "features/secret_files/live_judge.h"

#include <fcntl.h>

#include <algorithm>

#include "features/audit/log.h"
#include "features/secret_files/masked_copy.h"
#include "git/keys.h"
#include "sys/path.h"
#include "sys/writers.h"

namespace jail::secret_files {
namespace {

using namespace std::chrono_literals;

/// How long after it is closed a temporary file is expected to be renamed.
constexpr auto kRenameTime = 100ms;
constexpr auto kBindTime = 5ms;
constexpr int kMaxRetries = 120;
constexpr const char* kNamedByHide = "named by filesystem.hide";

std::string text_of(const sys::Fd& file) {
  const bool is_text = file && S_ISREG(sys::stat_of(file.get()).st_mode);
  try {
    return is_text ? sys::read_all(file.get(), "git's configuration") : "";
  } catch (const sys::Error&) {
    return "";  // Nobody can read it, or git could not.
  }
}

}  // namespace

LiveJudge::LiveJudge(const supervisor::RunContext& context, int64_t searched_at)
    : context_(context),
      plan_(context.plan),
      state_(sys::resolve(plan_.user.state).real),
      authors_([this](const std::string& path) {
        // What the command writes in a draft never reaches the file at that path.
        const auto holds_it = [&](auto& layer) { return sys::is_within(path, layer.root); };
        return std::ranges::none_of(plan_.facts.layers, holds_it) && matters(path);
      }),
      folders_(*this),
      masks_(context.jail, context.run_folder),
      ignores_(context.run_folder) {
  if (plan_.backend->exposes_sockets()) sockets_.emplace(authors_, folders_);
  adopt(context.current_plan, searched_at);
  for (const auto& [path, origin] : plan_.facts.hidden) {
    hidden_.insert(path.real);
    if (!path.links.empty() && syntax_of(plan_.policy, path.links.front().path))
      links_[path.real] = path.links.front().path;
  }
  for (const auto& mount : plan_.spec.mounts) {
    if (mount.is_mask() && is_git_config(mount.target)) hidden_.insert(mount.target);
  }
}

void LiveJudge::take(const sys::FolderEvents::Event& event) {
  const std::string& path = event.path;
  if (skipped_.contains(sys::parent_of(path))) return;
  if (event.is_folder) {
    skipped_.erase(path);
    if (enters(path)) folders_.add_new(path, !authors_.is_commands_folder(path));
    return;
  }
  if (event.is_created || event.is_moved_in) judge_socket(path);
  if (!matters(path) && !(event.is_moved_in && masks_.is_masked(path))) return;
  // The supervisor itself writes a guarded file when the command's change to it is harmless.
  if (event.is_by_this_process && !hidden_.contains(path)) authors_.claim(path);
  const auto file = open_users_file(path);
  if (!file) return;

  const bool is_new = event.is_created || event.is_moved_in;
  if (is_git_config(path)) {
    if (!path.ends_with(".lock")) return judge_git_config(*file);
    // Until git renames config.lock, the command sees the current filtered configuration there.
    const std::string config = path.substr(0, path.size() - 5);
    if (is_new && hidden_.contains(config)) {
      masks_.hide(path, false);
      masks_.show(path, git::config_without_credentials(text_of(folders_.open(config, kToRead))));
    }
    return;
  }

  if (S_ISREG(file->info.st_mode) && is_new) mask_at_once(*file);
  // A hard link is complete from the start. Any other new file is about to be written.
  const bool is_complete = event.is_closed || event.is_moved_in || file->info.st_nlink > 1 ||
                           S_ISLNK(file->info.st_mode);
  const bool is_masked_early = masked_early_.contains(file->info.st_ino);
  // The next step of an editor's save must not have to wait while its temporary file is judged.
  if (is_temporary(path) && (is_masked_early || masks_.is_masked(path))) {
    ignore_in_git(path);
    look_again(path, kRenameTime);
  } else if (is_complete) {
    judge(*file);
  } else if (is_masked_early || hidden_.contains(path)) {
    look_again(path, kRenameTime);
  }
}

/// Masks a new file by its name alone, so that the mask may be mounted before the file is written.
void LiveJudge::mask_at_once(const File& file) {
  const std::string& path = file.path;
  if (hidden_.contains(path)) {
    masks_.hide(path, false);
  } else if (!visible_.contains(path) &&
             (is_temporary(path) || name_of(path) == Classifier::Name::secret) &&
             !plan_.hide.is_lifted(path, false) &&
             masks_.hide(path, false) == LiveMasks::Outcome::masked) {
    masked_early_[file.info.st_ino] = 0;
  }
}

void LiveJudge::visit(const std::string& path) {
  const auto file = open_users_file(path);
  if (file) judge(*file);
}

std::optional<LiveJudge::File> LiveJudge::open_users_file(const std::string& path) {
  File file{path, folders_.open(path, O_PATH | O_NOFOLLOW)};
  if (!file.fd) {
    // A command can take a folder's permissions away, and give them back later.
    if (errno == EACCES) look_again(path, kRetryTime);
    return {};
  }
  file.info = sys::stat_of(file.fd.get());
  if (!S_ISREG(file.info.st_mode) && !S_ISLNK(file.info.st_mode)) return {};
  if (S_ISREG(file.info.st_mode)) {
    sys::Fd readable(::open(sys::proc_path(file.fd.get()).c_str(), kToRead | O_CLOEXEC));
    if (readable) file.fd = std::move(readable);
  }
  // Every write of the command's that shows in `info` has been announced by now.
  authors_.catch_up();
  // If another file has taken its place, an event for that follows.
  const sys::Fd now = folders_.open(path, O_PATH | O_NOFOLLOW);
  if (!now || sys::stat_of(now.get()).st_ino != file.info.st_ino ||
      authors_.is_commands_file(path, file.fd.get(), file.info))
    return {};
  return file;
}

void LiveJudge::look_again(const std::string& path, Clock::duration delay) {
  due_[path] = Clock::now() + delay;
}

LiveJudge::Clock::time_point LiveJudge::due() const {
  auto first = next_close_check_;
  for (const auto& entry : due_) first = std::min(first, entry.second);
  return first;
}

void LiveJudge::work() {
  await_closes();
  const auto now = Clock::now();
  sys::Strings paths;
  std::erase_if(due_, [&](const auto& entry) {
    if (entry.second <= now) paths.push_back(entry.first);
    return entry.second <= now;
  });
  for (const auto& path : paths) {
    judge_socket(path);
    const auto file = open_users_file(path);
    if (!file && !hidden_.contains(path)) ignores_.remove(path);
    if (!file) continue;
    // An editor's swap file stays masked for as long as it is open.
    if (masked_early_.contains(file->info.st_ino) && sys::has_writers(file->fd.get()) == true) {
      ignore_in_git(path);
    } else {
      judge(*file);
    }
  }
  if (unannounced_.empty() || folders_.due() <= now) return;
  context_.loop.post([&context = context_, names = std::exchange(unannounced_, {})] {
    context.print_notice("now hidden from the command: " + terminal::abridged_list(names));
  });
}

std::optional<std::string> LiveJudge::why_secret(const File& file) {
  const std::string& path = file.path;
  if (plan_.hide.reason(path, false) != nullptr) return kNamedByHide;
  const Classifier& classifier = tree_of(path).classifier;
  const auto finding = S_ISLNK(file.info.st_mode)
                           ? classifier.classify(path)
                           : classifier.judge_content(path, name_of(path), file.fd.get());
  // If the user has renamed a hidden file, its mask has moved with it.
  const bool was_hidden = !masked_early_.contains(file.info.st_ino) && masks_.is_masked(path);
  std::map<std::string, bool> known;
  if (finding && plan_.hide.is_lifted(path, false)) has_shown_new_ = true;
  if ((!finding && !was_hidden) || lies_in_skipped(path, known) ||
      !secrets_->would_hide(plan_, path))
    return {};
  return finding ? describe(finding->reason) : "hidden before under another name";
}

void LiveJudge::judge(const File& file) {
  const std::string& path = file.path;
  if (is_git_config(path)) return judge_git_config(file);
  const std::string target = S_ISLNK(file.info.st_mode) ? sys::resolve(path).real : path;
  if (hidden_.contains(target)) {
    masked_early_.erase(file.info.st_ino);
    return void(mask(path, target));
  }
  // An empty file is no secret. The guard leaves one in place of a file that the command has made.
  if (file.info.st_size == 0 && !masked_early_.contains(file.info.st_ino)) return;
  // git writes the index after the files, so until then a tracked file looks like an untracked one.
  const auto repository =
      host::repository_of(host::work_tree_of(path, outermost_work_tree(plan_, root_of(path))));
  const bool is_checking_out =
      repository && sys::stat_at(AT_FDCWD, repository->git_dir + "/index.lock");

  const auto why = why_secret(file);
  if (!why) {
    if (masked_early_.erase(file.info.st_ino) != 0) masks_.lift(path);
    ignores_.remove(path);
    if (name_of(path) == Classifier::Name::secret || is_temporary(path)) visible_.insert(path);
    return;
  }
  if (!mask(path, target)) return;
  ignore_in_git(target);
  if (is_checking_out && masked_early_[file.info.st_ino]++ < kMaxRetries)
    return look_again(path, kRetryTime);
  masked_early_.erase(file.info.st_ino);
  secrets_->remember_found(plan_.user, path);
  if (target != path) links_[target] = path;
  record(target, *why);
}

bool LiveJudge::mask(const std::string& path, const std::string& target) {
  using Outcome = LiveMasks::Outcome;
  // The guard takes its own mount off a file when the user has changed that.
  Outcome outcome = masks_.hide(target, !hidden_.contains(target));
  const auto text = masked_copy(plan_, links_.contains(path) ? links_.at(path) : path);
  outcome = std::max(outcome, text ? masks_.show(target, *text) : masks_.hide(target, true));
  if (outcome == Outcome::not_yet) look_again(path, kRetryTime);
  return outcome != Outcome::not_shown;
}

void LiveJudge::judge_socket(const std::string& path) {
  const auto verdict = sockets_ ? sockets_->judge(path) : LiveSockets::Verdict::harmless;
  if (verdict == LiveSockets::Verdict::too_early) look_again(path, kBindTime);
  if (verdict != LiveSockets::Verdict::hosts) return;
  const auto names_it = [&](const host::Grant& grant) { return grant.path.real == path; };
  if (std::ranges::any_of(plan_.facts.grants, names_it)) return;
  const auto outcome = masks_.hide(path, false);
  if (outcome == LiveMasks::Outcome::not_yet) look_again(path, kRetryTime);
  if (outcome != LiveMasks::Outcome::masked) return;
  audit::record(context_, audit::Event("hidden")
                              .text("path", mask_name(plan_.paths.project(), path))
                              .text("reason", "a socket of the host's"));
}

void LiveJudge::judge_git_config(const File& file) {
  if (file.path.ends_with(".lock")) return;
  const std::string text = text_of(file.fd);
  const std::string safe = git::config_without_credentials(text);
  const bool is_known = hidden_.contains(file.path);
  if (safe == text && !masks_.is_masked(file.path)) return;
  const auto outcome = masks_.show(file.path, safe);
  if (outcome == LiveMasks::Outcome::not_yet) look_again(file.path, kRetryTime);
  if (!is_known && outcome == LiveMasks::Outcome::masked)
    record(file.path, "holds git's credentials");
  hidden_.insert(file.path);
}

void LiveJudge::ignore_in_git(const std::string& path) {
  const Root* root = root_around(roots_, path);
  if (root != nullptr && !lies_in_git_dir(path)) ignores_.add(path, root->path);
}

void LiveJudge::record(const std::string& path, const std::string& why) {
  hidden_.insert(path);
  authors_.forget(path);
  ignore_in_git(path);
  const std::string name = mask_name(plan_.paths.project(), path);
  audit::record(context_, audit::Event("hidden").text("path", name).text("reason", why));
  unannounced_.push_back(name.starts_with('/') ? plan_.user.show(path) : name);
}

}  // namespace jail::secret_files
