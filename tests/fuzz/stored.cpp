// What jail stores and reads back, which a crash or a full disk may have damaged.
#include <fcntl.h>

#include "features/audit/html.h"
#include "features/audit/redactor.h"
#include "features/changes/guard/records.h"
#include "features/changes/undo/archive.h"
#include "features/changes/undo/tree.h"
#include "fuzz/fuzz.h"
#include "supervisor/session/record.h"

namespace jail::fuzz::THIS_FILE {
namespace {

template <class T>
std::string encoded(std::string_view kind, T value) {
  changes::undo::Encoder encoder(kind);
  encoder(value);
  return encoder.bytes();
}

template <class T>
bool decodes(std::string_view kind, std::string_view input) {
  const auto recoded = [&](std::string_view bytes) {
    T value;
    changes::undo::Decoder(kind, bytes, "the input")(value);
    return encoded(kind, value);
  };
  const auto bytes = attempt([&] { return recoded(input); });
  if (bytes) HOLDS(recoded(*bytes) == *bytes);
  return bytes.has_value();
}

bool manifest(std::string_view input) {
  return decodes<changes::undo::Listing>("listing", input) ||
         decodes<changes::undo::Record>(changes::undo::Record::kKind, input);
}

const Target kManifest(
    "manifest", manifest,
    {encoded("listing", changes::undo::Listing{{"a", {.mode = 0644, .mtime = -1, .id = "id"}}}),
     encoded(changes::undo::Record::kKind,
             changes::undo::Record{.label = {"id"}, .roots = {"/p"}, .changes = {{"/p/a"}}})});

template <class Record>
bool reads_back(std::string_view input) {
  const auto read = [](std::string_view text) {
    const auto record = changes::guard::read_record<Record>(AT_FDCWD, path_with(text));
    return record ? changes::guard::to_text(*record) : "";
  };
  const std::string text = attempt([&] { return read(input); }).value_or("");
  if (!text.empty()) HOLDS(read(text) == text);
  return !text.empty();
}

bool guard_record(std::string_view input) {
  // A path is any bytes.
  const changes::guard::Run run{.command = std::string(input)};
  const auto stored = changes::guard::read_record<changes::guard::Run>(
      AT_FDCWD, path_with(changes::guard::to_text(run)));
  HOLDS(stored && stored->command == input);
  return reads_back<changes::guard::Held>(input) || reads_back<changes::guard::Run>(input) ||
         reads_back<changes::guard::Shadow>(input) || reads_back<changes::guard::Tips>(input);
}

const Target kGuardRecord("guard_record", guard_record,
                          {changes::guard::to_text(changes::guard::Held{.changes = {{"/p/\xff"}}}),
                           changes::guard::to_text(changes::guard::Run{.roots = {"/p"}}),
                           changes::guard::to_text(changes::guard::Shadow{1, "/p/a"}),
                           changes::guard::to_text(changes::guard::Tips{})});

bool session_record(std::string_view input) {
  supervisor::Found found{{}, file_with(input)};
  if (!found.refresh()) return false;
  supervisor::Found again{{}, file_with(found.opening())};
  HOLDS(again.refresh() && again.opening() == found.opening());
  return true;
}

const Target kSessionRecord("session_record", session_record,
                            {supervisor::Record{.name = "a", .argv = {"sh", ""}}.opening() +
                             "ended=1\0status=9\0"s});

bool audit_log(std::string_view input) {
  audit::Chain follower;
  std::vector<audit::Entry> entries;
  for (const auto& line : sys::split(input, '\n')) {
    follower.follow(line);
    const auto entry = attempt([&] { return audit::Entry::parse(line); });
    if (!entry) continue;
    const std::string words = entry->event + entry->subject + entry->note + entry->host;
    HOLDS(sys::printable(words) == words);
    entries.push_back(*entry);
  }
  HOLDS(!has(audit::html_timeline(entries, {}), "<script"));
  return !entries.empty() && entries.front().event == "start";
}

std::string log_line(const std::string& members) {
  return R"({"seq":1,"time":"2026-01-02T03:04:05.000006Z","event":)" + members + R"(,"hash":")" +
         std::string(64, '0') + "\"}\n";
}

const Target kAuditLog(
    "audit_log", audit_log,
    {log_line(R"("start","version":1,"argv":["<script"],"policy":{"network":[{"a":"b"}]})"),
     log_line(R"("exec","path":"/bin/a","argv":["a"])") + log_line(R"("exit","duration_ms":5)"),
     log_line(R"("connect","host":"::1","port":1,"allowed":false)"), log_line(R"("held")")});

/// Whatever a command has in its arguments, it makes one record, and the chain holds.
bool audit_record(std::string_view input) {
  constexpr const char* kKey = "sk-0123456789";
  audit::Redactor redactor(plan::Redactor::standard());
  redactor.add("KEY", kKey);
  const std::string cleaned = redactor.clean(std::string(input));
  HOLDS(!has(cleaned, kKey));
  std::string line = audit::Chain().extend(audit::Event("exec").list("argv", {cleaned}));
  HOLDS(line.find('\n') == line.size() - 1);
  line.pop_back();
  HOLDS(audit::Chain().follow(line).empty() && audit::Entry::parse(line).event == "exec");
  return cleaned != input;
}

const Target kAuditRecord("audit_record", audit_record,
                          {"https://u:p@a.test/?q sk-0123456789 a/b?c=d \"\\\xff\xf0\x9f\x98\x80"});

}  // namespace
}  // namespace jail::fuzz::THIS_FILE
