// The profile keys under `conversations`, which say where an agent keeps its conversations and its
// memory, and what they may hold. The process that makes the plan runs this while it loads
// profiles, which may come from an untrusted project.
#pragma once

#include "policy/key_table.h"

namespace jail::conversations {

/// Where an agent keeps files of one kind.
struct Location {
  std::string folder;  ///< Starts with "~/", and may hold $DIRECTORY_SLUG or $REPOSITORY_SLUG.
  /// If set, the project has that subfolder of `folder` in which this file names its directory.
  std::string marker;
  std::string files;  ///< A shell pattern for each name of the path beneath that.
};

/// Says what is left of the records that it matches when they go to the user's machine.
struct RecordRule {
  policy::Value when;
  sys::Strings keep;
  policy::Value set;
};

/// Conversations that are kept as JSON Lines, a file for each.
struct LogKind {
  Location location;
  std::string directory_key;
  sys::Strings beside;
  sys::Strings reindex;
  bool keeps_offsets = false;
  std::string resume_command;
  std::vector<RecordRule> records;
};

struct LeftOut {
  std::string kind;
  std::string path;
  std::string reason;
  std::string remedy;
  bool only_on_resume = false;
};

/// Lists in a guarded file of the project to which the agent adds the user's answers.
struct Answers {
  std::string from;
  std::string into;
  sys::Strings keys;
};

struct Settings {
  policy::List<std::string> resume_words;
  policy::List<LogKind> logs;
  policy::List<Location> memory;
  policy::List<LeftOut> left_out;
  policy::List<Answers> answers;
};

std::span<const policy::Key> keys();

}  // namespace jail::conversations
