#include "features/conversations/operations/pending.h"

#include <fcntl.h>

#include "features/conversations/masker.h"
#include "features/conversations/records.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::conversations {
namespace {

constexpr uint64_t kMaxPassedSize = uint64_t{256} << 20;

Stamps::Kind stamp_kind(const LogKind* log) {
  return log != nullptr ? Stamps::Kind::logs : Stamps::Kind::memory;
}

std::shared_ptr<const plan::Plan> plan_for(const std::string& project, const AgentRun& run) {
  plan::Request request{.project = project, .argv = {"true"}};
  if (!run.agent.empty()) request.profiles = {run.agent};
  return plan::make_plan(std::move(request));
}

int64_t birth_of(int home, const std::string& path) {
  const sys::Fd file = sys::try_open(home, path, O_PATH | O_NOFOLLOW);
  struct statx info {};
  if (::statx(file.get(), "", AT_EMPTY_PATH, STATX_BTIME, &info) != 0 ||
      (info.stx_mask & STATX_BTIME) == 0)
    return 0;
  return info.stx_btime.tv_sec * 1'000'000'000 + info.stx_btime.tv_nsec;
}

/// Unlike sys::make_directories_at(), it moves nothing aside: a link on the way is an error.
sys::Fd make_users_folder(const std::string& path) {
  constexpr int kFlags = O_PATH | O_DIRECTORY;
  if (sys::Fd whole = sys::try_open(AT_FDCWD, path, kFlags)) return whole;
  if (errno != ENOENT) sys::throw_errno("open", path);
  const sys::Fd parent = make_users_folder(sys::parent_of(path));
  sys::check(::mkdirat(parent.get(), sys::name_of(path).c_str(), 0700), "create", path);
  return sys::open_at(parent.get(), sys::name_of(path), kFlags);
}

uint64_t size_of_file(int file) { return static_cast<uint64_t>(sys::stat_of(file).st_size); }

}  // namespace

AgentHome::AgentHome(const std::string& project, const AgentRun& run)
    : plan_(plan_for(project, run)),
      folders_(*plan_, plan_->hide, sys::normalize(project + "/" + run.directory)),
      store_(sys::resolve(plan_->user.state).real + "/" + run.home),
      home_(sys::try_open(AT_FDCWD, store_, O_RDONLY | O_DIRECTORY)) {
  if (!home_) return;
  const auto& settings = plan_->settings<Settings>();
  for (const auto& kind : settings.logs) find_pending(kind.value.location, &kind.value);
  for (const auto& location : settings.memory) find_pending(location.value, nullptr);
}

void AgentHome::find_pending(const Location& location, const LogKind* log) {
  const std::string inside = folders_.inside(location, home_.get());
  const sys::Fd folder = sys::try_open(home_.get(), inside, O_RDONLY | O_DIRECTORY);
  if (!folder) return;
  const Stamps stamps(store_, stamp_kind(log));
  for (FoundFile& file : find_files(folder.get(), location.files)) {
    const std::string path = inside + "/" + file.name;
    const std::optional<Stamp> stamp = stamps.find(path);
    if (stamp && (log != nullptr ? file.size() == stamp->inside.offset
                                 : sys::read_file_at(home_.get(), path) == stamp->base))
      continue;
    pending_.push_back({&location, log, path, std::move(file), birth_of(home_.get(), path)});
  }
}

Transfer AgentHome::prepare(const Pending& pending, bool force) const {
  const std::string& name = pending.file.name;
  if (sys::printable(name) != name || sys::name_of(name).starts_with('.'))
    throw sys::Error("its name is not one that the agent gives its files");
  Transfer transfer;
  transfer.pending = pending;
  transfer.folder = folders_.on_host(*pending.location);
  if (transfer.folder.empty() || folders_.is_hidden(transfer.host_path()))
    throw sys::Error(
        "its place on your machine is hidden, or lies behind a link that a run could have made");
  if (const std::string other = folders_.sharer_of(*pending.location); !other.empty())
    throw sys::Error("the agent would also read it in " + plan_->user.show(other));
  sys::Fd host;
  if (const auto info = sys::stat_at(AT_FDCWD, transfer.host_path())) {
    if (!S_ISREG(info->st_mode)) throw sys::Error("yours is not a regular file");
    host = open_regular(AT_FDCWD, transfer.host_path(), O_RDONLY);
    transfer.host_version = version_of(*info);
  }
  const std::optional<Stamp> stamp = Stamps(store_, stamp_kind(pending.log)).find(pending.path);
  pending.log != nullptr ? prepare_log(transfer, stamp, host.get(), force)
                         : prepare_note(transfer, stamp, host.get());
  return transfer;
}

void AgentHome::prepare_log(Transfer& transfer, const std::optional<Stamp>& stamp, int host,
                            bool force) const {
  const LogKind& kind = *transfer.pending.log;
  const sys::Fd file = open_regular(home_.get(), transfer.pending.path, O_RDONLY);
  if (!folders_.is_own(kind, file.get())) throw sys::Error("it belongs to another project");
  uint64_t from = 0;
  if (host >= 0) {
    if (!stamp || !folders_.is_own(kind, host))
      throw sys::Error("you have another conversation of that name");
    if (!stamp->inside.holds_in(file.get()))
      throw sys::Error("it was rewritten in the jail, and only additions are passed on");
    transfer.diverges = size_of_file(host) != stamp->host.offset || !stamp->host.holds_in(host);
    if (transfer.diverges && !force)
      throw sys::Error(
          "it was also continued outside the jail; to append to it anyway, add --force");
    from = stamp->inside.offset;
  }
  const uint64_t size = std::max(size_of_file(file.get()), from) - from;
  if (size > kMaxPassedSize) throw sys::Error("it is larger than 256 MiB");
  std::string lines = read_range(file.get(), from, size);
  lines.resize(lines.rfind('\n') + 1);
  transfer.stamp.inside = Position::in(file.get(), from + lines.size());
  PassedRecords passed =
      filter_records(kind, lines, uuid_in(transfer.pending.file.name), folders_.directory());
  transfer.records = passed.count;
  if (passed.count > 0) transfer.text = std::move(passed.lines);
}

void AgentHome::prepare_note(Transfer& transfer, const std::optional<Stamp>& stamp,
                             int host) const {
  const std::string text = read_note(home_.get(), transfer.pending.path);
  if (text.find('\0') != std::string::npos) throw sys::Error("it is not text");
  transfer.stamp.base = transfer.text = text;
  if (host < 0) return;
  std::string users = read_note(AT_FDCWD, transfer.host_path());
  Masker(*plan_).mask_text(users);
  transfer.text = added_lines(text, stamp.value_or(Stamp()).base, users);
}

void AgentHome::carry_out(Transfer transfer) const {
  const Pending& pending = transfer.pending;
  Stamps stamps(store_, stamp_kind(pending.log));
  Stamp& stamp = transfer.stamp;
  const bool is_new = transfer.host_version.empty();
  if (is_new && transfer.text.empty()) return;
  if (is_new) {
    make_users_folder(sys::parent_of(transfer.host_path()));
    folders_.mark(*pending.location, sys::open_directory(transfer.folder).get());
  }
  const sys::Fd host =
      is_new ? sys::open_at(AT_FDCWD, transfer.host_path(), O_RDWR | O_CREAT | O_EXCL, 0600)
             : open_regular(AT_FDCWD, transfer.host_path(), O_RDWR | O_APPEND);
  const struct stat before = sys::stat_of(host.get());
  if (!is_new && version_of(before) != transfer.host_version)
    throw sys::Error("yours has changed meanwhile");
  if (!transfer.text.empty() && before.st_size > 0 &&
      read_range(host.get(), size_of_file(host.get()) - 1, 1) != "\n")
    transfer.text.insert(0, "\n");
  try {
    sys::write_all(host.get(), transfer.text, transfer.host_path());
  } catch (const sys::Error&) {
    std::ignore =
        is_new ? ::unlink(transfer.host_path().c_str()) : ::ftruncate(host.get(), before.st_size);
    throw;
  }
  // A conversation that has diverged gets neither, so the next start copies the user's version in.
  if (pending.log != nullptr && !transfer.diverges) {
    stamp.version = version_of(sys::stat_of(host.get()));
    stamp.host = Position::in(host.get(), size_of_file(host.get()));
  }
  stamps.put(pending.path, stamp);
  stamps.save();
}

}  // namespace jail::conversations
