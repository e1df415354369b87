// The guard's records in a project's state folder, and their stored form, which docs/formats.md
// describes. The supervisor and subcommands outside the jail read them. Only jail writes them, but
// a command chose the paths in them.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "features/changes/guard/rules.h"
#include "features/changes/guard/store.h"

namespace jail::changes::guard {

/// The commits that a repository had before a run wrote to it.
struct Tips {
  std::string ids;  ///< What git::read_tips() gave.
  Guarding guarding;
  /// The same ids for each submodule that the run has added objects to, by the path of its git
  /// directory within the repository's.
  std::map<std::string, std::string> submodules;
};

/// A run that has written to a guarded path.
struct Run {
  std::string session;
  std::string command;
  /// The project, which may be "", and then the other folders that the command can write.
  sys::Strings roots;
  Guarding guarding;
  /// It has no mounts, so the command's versions are on the host until the run is settled.
  bool is_in_place = false;
  sys::Strings excludes;  ///< The info/exclude files in which it has listed placeholders.
  std::string pending;    ///< The temporary file on the host that it has used last.
};

/// What `jail apply` needs to know of a file whose masked copy the command has changed.
struct Masking {
  uint8_t syntax = 0;  ///< A secret_files::Syntax.
  int64_t mtime = 0;   ///< Of the user's file, when the copy was made.
};

/// A guarded path at which the command has a version of its own.
struct Shadow {
  uint64_t id = 0;
  std::string path;
  Role role = Role::plain;
  Content before;    ///< The host's version, as the command was shown it.
  Content after;     ///< The command's version, unless one of the next two says where that is.
  std::string copy;  ///< The file in the run's folder that is mounted at `path`.
  bool is_removed = false;  ///< Then that file is empty, and stands for none.
  bool is_open = false;     ///< The command may still be writing the file.
  /// The outermost folder above `path` that is guarded and that the command has made, or "".
  std::string made_from;
  /// Set if the file has left the host with this ordinary folder, which the command has removed or
  /// renamed. It is put back if the folder is there again at the end.
  std::string left_with;
  Masking masking;  ///< For Role::masked.

  bool is_removal() const { return is_removed || (copy.empty() && !is_open && !after.exists()); }
};

struct Change {
  std::string path;
  Role role = Role::plain;
  Content before;
  Content after;
  Masking masking;  ///< For Role::masked.
};

/// What one run wrote and the host did not get.
struct Held {
  std::string session;
  std::string command;
  int64_t time = 0;  ///< In nanoseconds.
  std::vector<Change> changes;
  sys::Strings roots;  ///< As in Run; empty in format 1.
};

std::string to_text(const Tips& tips);
std::string to_text(const Run& run);
std::string to_text(const Shadow& shadow);
std::string to_text(const Held& held);

/// Reads `file` beneath `dir`; empty if it is missing, and for a Run of format 1. Throws if it is
/// damaged or of a later format.
template <class Record>
std::optional<Record> read_record(int dir, const std::string& file);

}  // namespace jail::changes::guard
