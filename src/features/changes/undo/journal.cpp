#include "features/changes/undo/journal.h"

#include <endian.h>
#include <fcntl.h>

#include <cstdio>
#include <cstring>

#include "features/changes/undo/codec.h"
#include "sys/append.h"
#include "sys/files.h"

namespace jail::changes::undo {
namespace {

constexpr const char* kJournalName = "journal";
constexpr const char* kNextJournalName = "journal.new";
constexpr std::string_view kStepKind = "step";

/// Takes one step's bytes off the front. Empty at the end, or if the step was cut off.
std::string_view take_step(std::string_view& rest) {
  uint64_t size = 0;
  if (rest.size() < sizeof size) return {};
  std::memcpy(&size, rest.data(), sizeof size);
  size = le64toh(size);
  if (size > rest.size() - sizeof size) return {};
  const std::string_view step = rest.substr(sizeof size, size);
  rest.remove_prefix(sizeof size + size);
  return step;
}

}  // namespace

void Journal::note(const std::string& path, const History& history) {
  step_.notes.push_back({path, history});
  ++notes_;
}

void Journal::note(const GitChanges& changes) { sys::append(step_.git, changes); }

void Journal::predict(const std::string& path, const Version& old) {
  step_.witness = path;
  step_.old = old;
}

void Journal::flush() {
  if (!step_.notes.empty() || !step_.git.empty()) {
    Encoder encoder(kStepKind);
    encoder(step_);
    const uint64_t size = htole64(encoder.bytes().size());
    unwritten_.append(reinterpret_cast<const char*>(&size), sizeof size).append(encoder.bytes());
  }
  step_ = {};
  while (!unwritten_.empty()) {
    if (!file_) file_ = sys::open_at(folder_(), kJournalName, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    const auto write = [&] { return ::write(file_.get(), unwritten_.data(), unwritten_.size()); };
    unwritten_.erase(0, sys::check(sys::retry(write), "write the journal"));
  }
}

bool Journal::is_mostly_stale(size_t paths) const {
  constexpr size_t kSlack = 20000;
  return notes_ > 4 * paths + kSlack;
}

void Journal::rewrite(const RunState& state) try {
  constexpr size_t kNotesInAStep = 1000;
  notes_ = 0;  // After a failure, the next attempt is not due at once.
  Journal next(folder_);
  next.file_ = sys::open_at(folder_(), kNextJournalName, O_WRONLY | O_CREAT | O_TRUNC, 0600);
  for (const auto& [path, history] : state.files) {
    next.note(path, history);
    if (next.notes_ % kNotesInAStep == 0) next.flush();
  }
  next.note(state.git);
  next.flush();
  sys::check(::renameat(folder_(), kNextJournalName, folder_(), kJournalName),
             "replace the journal");
  *this = std::move(next);
} catch (const sys::Error&) {
  ::unlinkat(folder_(), kNextJournalName, 0);
  throw;
}

RunState Journal::read(int folder, const host::Relocation& today) {
  RunState state;
  const sys::Fd file = sys::try_open(folder, kJournalName, O_RDONLY);
  if (!file) return state;
  const std::string bytes = sys::read_all(file.get(), "a run's journal", SIZE_MAX);
  std::string_view rest = bytes;
  for (std::string_view next = take_step(rest); !next.empty();) {
    Step step;
    Decoder(kStepKind, next, "a run's journal")(step);
    next = take_step(rest);
    if (next.empty() && !step.witness.empty()) {
      const Version now = observe(today(step.witness));
      if (now.inode == step.old.inode && step.old.looks_like(now)) break;
    }
    for (Note& note : step.notes) state.files[today(note.path)] = std::move(note.history);
    for (GitChange& change : step.git) change.git_dir = today(change.git_dir);
    sys::append(state.git, step.git);
  }
  return state;
}

}  // namespace jail::changes::undo
