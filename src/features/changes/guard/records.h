// The guard's records in a project's state folder, and their stored form, which docs/state.md
// describes. The supervisor and subcommands outside the jail read them. Only jail writes them, but
// a command chose the paths in them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "features/changes/guard/inventory.h"

namespace jail::changes::guard {

/// How things stood before the first of the runs that overlap. They share it, or the second would
/// take what the first had planted for the user's.
struct Baseline {
  Rules rules;
  int64_t started = 0;
  Inventory inventory;
  Content tips;  ///< What git::read_tips() gave.
  /// Hidden files that jail told git to leave alone, and has to hand back.
  sys::Strings skipped_by_git;
};

/// A blocked folder or git configuration, and the copy that the command has in its place.
struct Shadow {
  std::string path;
  std::string copy;
  Role role = Role::plain;
  Files given;                 ///< What the copy held when jail last wrote it.
  sys::Strings shown_through;  ///< Paths in it at which the host's own are mounted.
};

struct Run {
  std::string session;
  std::string command;
  std::vector<Shadow> shadows;
};

struct Change {
  std::string path;
  Role role = Role::plain;
  Content before;
  Content after;
  /// It was on the host and has been reverted, so it may have been the user's own edit.
  bool reverted = false;
};

/// What one run wrote and the host did not get.
struct Held {
  std::string session;
  std::string command;
  int64_t time = 0;  ///< In nanoseconds.
  std::vector<Change> changes;
};

std::string to_text(const Baseline& baseline);
std::string to_text(const Run& run);
std::string to_text(const Held& held);

/// Reads `file` beneath `dir`; empty if it is missing. Throws if it is damaged or of a later
/// format.
template <class Record>
std::optional<Record> read_record(int dir, const std::string& file);

}  // namespace jail::changes::guard
