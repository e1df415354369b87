#include "features/audit/entry.h"

#include <nlohmann/json.hpp>

#include "features/audit/chain.h"
#include "host/json_access.h"
#include "sys/error.h"
#include "sys/format.h"
#include "terminal/messages.h"

namespace jail::audit {
namespace {

using Json = nlohmann::ordered_json;

std::string words_of(const Json& value) {
  if (value.is_string()) return sys::printable(value.get_ref<const std::string&>());
  if (value.is_null() || value.is_object()) return "";
  if (!value.is_array()) return value.dump();
  sys::Strings words;
  for (const auto& word : value) words.push_back(sys::shell_quote(words_of(word)));
  return sys::join(words, " ");
}

int64_t parse_time(const std::string& text) {
  tm parts{};
  const char* rest = ::strptime(text.c_str(), "%Y-%m-%dT%H:%M:%S.", &parts);
  return rest == nullptr
             ? 0
             : ::timegm(&parts) * 1'000'000 + std::strtoul(rest, nullptr, 10) % 1'000'000;
}

class Describer {
 public:
  Describer(const Json& record, Entry& entry) : record_(record), entry_(entry) {}

  void describe() {
    const std::string& event = entry_.event;
    entry_.refused = field("allowed") == "false";
    if (event == "start") {
      start();
    } else if (event == "exec") {
      exec();
    } else if (event == "connect") {
      entry_.host = target();
      set_summary(target(), field("rule"));
    } else if (event == "request") {
      set_summary(field("method") + " " + target() + field("path"), field("rule"));
    } else if (event == "file") {
      set_summary(field("path"), field("change"));
    } else if (event == "exit") {
      set_summary(
          field("signal").empty() ? "status " + field("exit_code") : "signal " + field("signal"),
          sys::format("after {:.1f} s", record_.value("duration_ms", 0.0) / 1000));
    } else {
      entry_.notable = event != "enter" && event != "service";
      other();
    }
    entry_.notable = entry_.notable || entry_.refused;
  }

 private:
  std::string field(const char* key) const {
    return record_.contains(key) ? words_of(record_[key]) : "";
  }

  std::string target() const {
    const std::string host = field("host");
    if (field("port") == "0") return host;
    return (host.find(':') == std::string::npos ? host : "[" + host + "]") + ":" + field("port");
  }

  void set_summary(std::string subject, std::string note) {
    entry_.subject = std::move(subject);
    entry_.note = std::move(note);
  }

  void start() {
    if (record_.value("version", 0.0) > kFormatVersion)
      throw sys::Error("this log was written by a later version of jail",
                       "upgrade jail to read it");
    set_summary(field("argv"), "session " + field("session"));
    const Json policy = record_.value("policy", Json::object());
    entry_.facts = {{"Session", field("session")},
                    {"User", field("user")},
                    {"Project", field("project")},
                    {"Profiles", words_of(policy.value("profiles", Json()))}};
    for (const auto& section : policy.items()) {
      for (const auto& row : section.value()) {
        if (!row.is_object()) continue;
        auto& cells = entry_.policy.emplace_back(1, sys::printable(section.key()));
        for (const auto& cell : row) cells.push_back(words_of(cell));
      }
    }
  }

  void exec() {
    // argv[0] can be anything, so also show the program's path if the two differ.
    const std::string path = field("path");
    const Json argv = record_.value("argv", Json::array());
    const std::string name = argv.empty() ? "" : words_of(argv[0]);
    set_summary(field("argv"), path == name || path.ends_with("/" + name) ? "" : path);
    if (record_.contains("truncated")) entry_.subject += " ...";
    if (record_.contains("unreadable")) entry_.note = "its arguments could not be read";
  }

  void other() {
    const std::string& event = entry_.event;
    if (event == "held") return set_summary(field("path"), "held for review");
    if (event == "hidden") return set_summary(field("path"), field("reason"));
    if (event == "refused") return set_summary(field("reason"), "");
    if (event == "would_refuse")
      return set_summary(field("key") + " = " + field("value"), field("policy"));
    if (event == "limit") return set_summary(field("limit"), "limit reached");
    if (event == "unwatched") return set_summary(field("kind"), "not recorded in this run");
    if (event == "dropped")
      return set_summary(field("count") + " " + field("kind") + " events so far",
                         "too many to keep");
    if (event == "placeholder")
      return set_summary(field("credential") + " to " + target(), field("reason"));
    sys::Strings subject;
    sys::Strings notes;
    for (const auto& member : record_.items()) {
      const std::string& key = member.key();
      if (sys::contains({"seq", "time", "event", "hash", "allowed"}, key)) continue;
      if (sys::contains({"kind", "subject", "name", "argv"}, key)) {
        subject.push_back(words_of(member.value()));
      } else {
        notes.push_back(sys::printable(key) + " " + words_of(member.value()));
      }
    }
    set_summary(sys::join(subject, " "), sys::join(notes, ", "));
  }

  const Json& record_;
  Entry& entry_;
};

}  // namespace

Entry Entry::parse(std::string_view line) try {
  const auto record = host::parse_shallow<Json>(line);
  Entry entry{.seq = record.at("seq").get_ref<const uint64_t&>(),
              .time = parse_time(record.at("time")),
              .event = words_of(record.at("event"))};
  Describer(record, entry).describe();
  return entry;
} catch (const Json::exception&) {
  return {.event = "unreadable",
          .subject = sys::printable(terminal::first_bytes(line, 200)),
          .notable = true};
}

}  // namespace jail::audit
