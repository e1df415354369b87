// Finds what a private home has of conversations and memory that the user's machine lacks, and
// passes it on. `jail apply --conversation` runs it. A jailed command has written all that it reads
// in the private home, and may still be writing.
#pragma once

#include <memory>

#include "features/conversations/runs.h"
#include "features/conversations/stamps.h"

namespace jail::conversations {

/// A file in the private home that has changed since it came in or was applied.
struct Pending {
  const Location* location = nullptr;
  const LogKind* log = nullptr;  ///< Null for a note.
  std::string path;              ///< From the private home.
  FoundFile file;
  int64_t born = 0;  ///< In nanoseconds since 1970; 0 if the filesystem does not tell.

  bool is_of(const AgentRun& run) const {
    return file.modified() >= run.started && (run.ended == 0 || born <= run.ended);
  }
};

/// What the user's machine is to get of one such file. It is in memory, so what is shown is what is
/// written.
struct Transfer {
  Pending pending;
  std::string folder;  ///< On the user's machine.
  std::string text;    ///< Empty if there is nothing to pass on.
  size_t records = 0;
  std::string host_version;  ///< From version_of(), or "" for a new file.
  bool diverges = false;     ///< The user's file has more than the private home got.
  Stamp stamp;               ///< The private home's part of it, for afterwards.

  std::string host_path() const { return folder + "/" + pending.file.name; }
};

/// The private home of runs of one agent in one directory.
class AgentHome {
 public:
  /// Reads the agent's profile as it is now.
  AgentHome(const std::string& project, const AgentRun& run);
  AgentHome(const AgentHome&) = delete;
  AgentHome& operator=(const AgentHome&) = delete;

  const std::vector<Pending>& pending() const { return pending_; }
  /// Throws sys::Error with the reason why the file cannot be passed on. With `force`, a
  /// conversation is appended to although it has also gone on outside.
  Transfer prepare(const Pending& pending, bool force) const;
  /// Creates the user's file or appends to it. Throws if that has changed since prepare().
  void carry_out(Transfer transfer) const;

 private:
  void find_pending(const Location& location, const LogKind* log);
  void prepare_log(Transfer& transfer, const std::optional<Stamp>& stamp, int host,
                   bool force) const;
  void prepare_note(Transfer& transfer, const std::optional<Stamp>& stamp, int host) const;

  std::shared_ptr<const plan::Plan> plan_;
  Folders folders_;
  std::string store_;
  sys::Fd home_;
  std::vector<Pending> pending_;
};

}  // namespace jail::conversations
