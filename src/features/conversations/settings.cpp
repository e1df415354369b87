#include "features/conversations/settings.h"

#include "policy/entries.h"
#include "policy/list_keys.h"
#include "policy/members.h"

namespace jail::conversations {
namespace {

namespace types = policy::types;
using In = const policy::Value&;

constexpr policy::Member kFolderMember{
    .name = "folder",
    .type = &types::kHomePath,
    .required = true,
    .description =
        "The folder. $DIRECTORY_SLUG is the command's directory with a dash for all but "
        "letters and digits, and $REPOSITORY_SLUG the same of its main work tree."};
constexpr policy::Member kMarkerMember{
    .name = "marker",
    .type = &types::kName,
    .description = "The project has the subfolder in which a file of this name holds its path."};
constexpr policy::Member kFilesMember{
    .name = "files",
    .type = &types::kPattern,
    .required = true,
    .description = "The files in there, with a shell pattern for each name of their path."};

constexpr policy::Member kRecordMembers[] = {
    {.name = "when",
     .type = &types::kAnyTable,
     .required = true,
     .description = "The keys that the record has, each with a shell pattern or a list of them. "
                    "$UUID stands for any UUID, and { each = PATTERNS } for a list."},
    {.name = "keep",
     .type = &types::kListOf<types::kText>,
     .required = true,
     .description = "The only keys that stay, in order. Dots separate nested names. With none, the "
                    "record is dropped."},
    {.name = "set",
     .type = &types::kAnyTable,
     .description = "Values that are enforced. $DIRECTORY is the command's directory, and $ID the "
                    "UUID in the file's path."},
};
constexpr policy::ValueType kRecordType{.members = kRecordMembers};

constexpr policy::Member kLogMembers[] = {
    kFolderMember,
    kMarkerMember,
    kFilesMember,
    {.name = "directory_key",
     .type = &types::kName,
     .description = "The first key of this name in a file holds the conversation's directory, "
                    "which must lie in the project. It is required without `marker`."},
    {.name = "beside",
     .type = &types::kListOf<types::kPattern>,
     .description = "Files that come in with a conversation and never go back, written as `files`. "
                    "$ID is the UUID in the conversation's path."},
    {.name = "reindex",
     .type = &types::kListOf<types::kText>,
     .description =
         "A command that has the agent list the conversations that have come in. It runs "
         "in the jail, before the agent. $AGENT is the agent's program."},
    {.name = "keep_offsets",
     .type = &types::kBoolean,
     .description =
         "Fill in spaces for what is dropped, as the agent refers to records by offset."},
    {.name = "resume_command",
     .type = &types::kText,
     .description = "The command that takes the UUID, for messages."},
    {.name = "record",
     .type = &types::kListOf<kRecordType>,
     .description = "What goes to your machine. The first entry that matches a record counts, and "
                    "a record that matches none is dropped."},
};
constexpr policy::ValueType kLogType{.members = kLogMembers};

constexpr policy::Member kMemoryMembers[] = {kFolderMember, kMarkerMember, kFilesMember};
constexpr policy::ValueType kMemoryType{.members = kMemoryMembers};

constexpr policy::Member kLeftOutMembers[] = {
    {.name = "kind", .type = &types::kText, .required = true, .description = "What it is."},
    {.name = "path",
     .type = &types::kHomePath,
     .required = true,
     .description = "It is named if you have this file."},
    {.name = "reason", .type = &types::kText, .required = true, .description = "Why it stays out."},
    {.name = "remedy", .type = &types::kText, .description = "The command that brings it in."},
    {.name = "only_on_resume",
     .type = &types::kBoolean,
     .description = "Name it only if the command line has one of `conversations.resume_words`."},
};
constexpr policy::ValueType kLeftOutType{.members = kLeftOutMembers};

constexpr policy::Member kAnswersMembers[] = {
    {.name = "from",
     .type = &types::kPath,
     .required = true,
     .description = "A guarded JSON file, from the project's root or the command's directory."},
    {.name = "into",
     .type = &types::kHomePath,
     .required = true,
     .description = "The JSON file in the private home that gets the new entries."},
    {.name = "keys",
     .type = &types::kListOf<types::kText>,
     .required = true,
     .description = "The lists of strings. Dots separate nested names."},
};
constexpr policy::ValueType kAnswersType{.members = kAnswersMembers};

Location location_in(In table) {
  Location location{policy::home_path(table.require("folder")), member_text(table, "marker"),
                    table.require("files").string()};
  if (location.marker.find('/') != std::string::npos)
    table.origin.fail("a marker is a file's name", "leave out the folders");
  return location;
}

LogKind log_kind(In table) {
  expect_members(table, kLogMembers);
  LogKind kind{.location = location_in(table),
               .directory_key = member_text(table, "directory_key"),
               .beside = member_list(table, "beside"),
               .reindex = member_list(table, "reindex"),
               .keeps_offsets = member_flag(table, "keep_offsets"),
               .resume_command = member_text(table, "resume_command")};
  if (kind.directory_key.empty() && kind.location.marker.empty())
    table.origin.fail("this entry does not say how to find a conversation's project",
                      "set directory_key or marker");
  const policy::Value* records = table.find("record");
  if (records == nullptr) return kind;
  for (In record : records->list()) {
    expect_members(record, kRecordMembers);
    RecordRule& rule = kind.records.emplace_back();
    rule.when.items = record.require("when").table();
    rule.keep = record.require("keep").strings();
    if (const policy::Value* set = record.find("set")) rule.set.items = set->table();
  }
  return kind;
}

Location memory_kind(In table) {
  expect_members(table, kMemoryMembers);
  return location_in(table);
}

LeftOut left_out_entry(In table) {
  expect_members(table, kLeftOutMembers);
  return {table.require("kind").string(), policy::home_path(table.require("path")),
          table.require("reason").string(), member_text(table, "remedy"),
          member_flag(table, "only_on_resume")};
}

Answers answers_entry(In table) {
  expect_members(table, kAnswersMembers);
  return {table.require("from").string(), policy::home_path(table.require("into")),
          table.require("keys").strings()};
}

template <auto list, auto parse>
constexpr policy::Key list_key(std::string_view path, const policy::ValueType& type,
                               std::string_view description) {
  return {
      .path = path,
      .type = &type,
      .description = description,
      .tightens = policy::never,
      .bound = policy::kKept,
      .merge = policy::add_to<list, parse>,
  };
}

constexpr policy::Key kKeys[] = {
    list_key<&Settings::resume_words, policy::text>(
        "conversations.resume_words", types::kListOf<types::kPattern>,
        "Shell patterns for the arguments with which the agent continues a conversation. With one "
        "of them, the project's conversations on your machine are copied into the private home."),
    list_key<&Settings::logs, log_kind>(
        "conversations.log", types::kListOf<kLogType>,
        "Where the agent keeps its conversations, as JSON Lines, and which of their records "
        "`jail apply --conversation` passes to your machine."),
    list_key<&Settings::memory, memory_kind>(
        "conversations.memory", types::kListOf<kMemoryType>,
        "Where the agent keeps its notes on the project. They are copied in at each start."),
    list_key<&Settings::left_out, left_out_entry>(
        "conversations.left_out", types::kListOf<kLeftOutType>,
        "History that cannot be brought in for one project alone, and is named at the start."),
    list_key<&Settings::answers, answers_entry>(
        "conversations.answers", types::kListOf<kAnswersType>,
        "Lists in a guarded file to which the agent adds your answers, such as \"don't ask "
        "again\". What a run adds is held for review, and later runs get it in the private home."),
};

}  // namespace

std::span<const policy::Key> keys() { return kKeys; }

}  // namespace jail::conversations
