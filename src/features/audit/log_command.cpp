// `jail log`: finds, shows, follows and verifies audit logs. It runs outside the jail, as the logs
// are hidden inside. Their content is untrusted, and is escaped before it is printed.
#include <fcntl.h>

#include <thread>

#include "cli/output.h"
#include "cli/run_options.h"
#include "features/audit/commands.h"
#include "features/audit/html.h"
#include "features/audit/missing_entries.h"
#include "features/audit/service_log.h"
#include "features/audit/store.h"
#include "features/audit/stored_line.h"
#include "plan/inside.h"
#include "supervisor/session/record.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/path.h"
#include "terminal/messages.h"

namespace jail::audit {
namespace {

struct Options {
  std::string project;
  std::string html;
  std::string head;
  std::string service;
  bool follow = false;
  bool verify = false;
  bool path = false;
  bool list = false;
  bool missing = false;
  bool json = false;
};

std::vector<LogFile> all_logs(const host::User& user) {
  if (plan::is_inside())
    throw sys::Error("the audit log cannot be read from inside a jail", "run jail log outside");
  return list_logs(log_folder(sys::resolve(user.state).real));
}

std::vector<LogFile> project_logs(const host::User& user, const std::string& chosen) {
  const auto project = host::find_project(user, chosen);
  const std::string tag = project_tag(project ? project->root.real : "");
  auto logs = all_logs(user);
  std::erase_if(logs, [&](const LogFile& log) { return log.project != tag; });
  return logs;
}

std::string find_log(const sys::Strings& words, const Options& options) {
  const host::User user = host::User::current();
  if (words.empty()) {
    const auto logs = project_logs(user, options.project);
    if (!logs.empty()) return logs.front().path;
    throw sys::Error("this project has no audit log", "name a session, or another project with -C");
  }
  const std::string& word = words.front();
  if (word.find('/') != std::string::npos || word.ends_with(".jsonl")) return word;
  const std::string id = supervisor::id_named(user, word);
  auto logs = all_logs(user);
  std::erase_if(logs, [&](auto& log) { return id.empty() || !log.session.starts_with(id); });
  if (logs.size() == 1) return logs.front().path;
  throw sys::Error(
      (logs.empty() ? "there is no log for the session " : "more than one session starts with ") +
          word,
      "list this project's with: jail log --list");
}

std::string local_time(int64_t microseconds, const char* pattern) {
  const time_t seconds = microseconds / 1'000'000;
  tm parts{};
  std::array<char, 64> text{};
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
  ::strftime(text.data(), text.size(), pattern, ::localtime_r(&seconds, &parts));
  return text.data();
}

std::string line_for(const Entry& entry, bool colour) {
  const auto paint = [&](const char* code, const std::string& text) {
    return colour && *code != '\0' ? sys::format("\033[{}m{}\033[0m", code, text) : text;
  };
  std::string text;
  if (!entry.facts.empty()) {
    std::vector<sys::Strings> rows = entry.facts;
    rows.push_back({"Started", local_time(entry.time, "%F %T %Z")});
    text = cli::table(rows) + "\n";
  }
  constexpr size_t kMaxLength = 2000;
  std::string subject = terminal::first_bytes(entry.subject, kMaxLength);
  if (entry.subject.size() > kMaxLength)
    subject += sys::format(" [{} more bytes; see --json]", entry.subject.size() - subject.size());
  const char* style = entry.notable ? "33" : "";
  text += paint("2", local_time(entry.time, "%T")) + "  ";
  text += paint(entry.refused ? "1;31" : style,
                sys::format("{:<8} {}{}", entry.event, entry.refused ? "BLOCKED " : "", subject));
  if (!entry.note.empty() && entry.facts.empty()) text += paint("2", "  (" + entry.note + ")");
  return text + "\n";
}

int show(Reader& reader, const Options& options) {
  constexpr std::chrono::milliseconds kPause{100};
  const bool colour = terminal::takes_colour(STDOUT_FILENO);
  MissingEntries missing;
  for (;;) {
    while (const auto stored = reader.next()) {
      const std::string line = without_secrets(*stored);
      missing.add(line);
      cli::print(options.json ? sys::printable(line) + "\n" : line_for(Entry::parse(line), colour));
    }
    if (!options.follow || reader.integrity().state != Integrity::State::live) break;
    std::this_thread::sleep_for(kPause);
  }
  if (!options.json && !missing.empty()) cli::print("\n" + missing.toml());
  if (const Integrity result = reader.integrity(); !result.holds())
    terminal::print_notice(terminal::Tone::notice,
                           sys::format("log {}: {}", result.name(), result.detail));
  return 0;
}

int verify(Reader& reader, const Options& options) {
  while (reader.next()) {
  }
  Integrity result = reader.integrity();
  if (!options.head.empty() && result.state != Integrity::State::broken &&
      result.head != sys::lower(sys::trim(options.head))) {
    result.state = Integrity::State::broken;
    result.detail = "it does not end at the given head, so it was cut or written anew";
  }
  if (options.json) {
    Fields fields;
    fields.flag("ok", result.holds()).text("state", result.name()).text("detail", result.detail);
    fields.number("records", static_cast<int64_t>(result.records)).text("head", result.head);
    cli::print("{" + fields.json() + "}\n");
  } else {
    cli::print(sys::format("{}: {}\nhead {}\n", result.name(), result.detail, result.head));
  }
  return result.holds() ? 0 : 1;
}

int write_html(Reader& reader, const std::string& file) {
  std::vector<Entry> entries;
  while (const auto line = reader.next()) entries.push_back(Entry::parse(without_secrets(*line)));
  cli::OutputFile(file).write(html_timeline(entries, reader.integrity()), 0600);
  return 0;
}

int list(const Options& options) {
  std::vector<sys::Strings> rows;
  sys::Strings objects;
  for (const auto& log : project_logs(host::User::current(), options.project)) {
    const Entry start = Entry::parse(without_secrets(Reader(log.path).next().value_or("")));
    rows.push_back(
        {log.session, local_time(start.time, "%F %T"), terminal::first_bytes(start.subject, 80)});
    Fields fields;
    fields.text("session", log.session).text("path", log.path).text("command", start.subject);
    objects.push_back("{" + fields.json() + "}");
  }
  cli::print(options.json ? "[" + sys::join(objects, ",\n ") + "]\n" : cli::table(rows));
  return 0;
}

int list_missing_entries(const sys::Strings& words, const Options& options) {
  sys::Strings paths;
  for (const auto& word : words) paths.push_back(find_log({word}, options));
  if (words.empty()) {
    const host::User user = host::User::current();
    const auto logs =
        options.project.empty() ? all_logs(user) : project_logs(user, options.project);
    for (const auto& log : logs) paths.push_back(log.path);
  }
  MissingEntries missing;
  for (const auto& path : paths) {
    Reader reader(path);
    while (const auto line = reader.next()) missing.add(*line);
  }
  if (missing.empty() && !options.json)
    cli::print("# No policy in report mode would have refused anything in these logs.\n");
  cli::print(options.json ? missing.json() : missing.toml());
  return 0;
}

}  // namespace

int log_command(const cli::Call& call) {
  Options options;
  cli::Parser parser("log [OPTION...] [SESSION|FILE]",
                     "Shows what a session did; by default, this project's latest.");
  cli::add_project_option(parser, options.project);
  parser.flag("-f,--follow", "Go on until the session ends", options.follow);
  parser.flag("--verify", "Check the hash chain; exit 1 unless it is whole", options.verify);
  parser.option("--head", "HASH", "Verify, and check that the log ends at this hash",
                [&](const std::string& hash) {
                  if (hash.empty())
                    throw sys::Error("--head: the hash is empty", "give log_head from the report");
                  options.head = hash;
                  options.verify = true;
                });
  parser.flag("--path", "Print where the log is", options.path);
  parser.option("--html", "FILE", "Write a timeline as one page", [&](const std::string& file) {
    if (file.empty()) throw sys::Error("--html: the path is empty", "name a file, or - for stdout");
    options.html = file;
  });
  parser.option("--service", "NAME", "Show a service's output instead",
                [&](const std::string& name) { options.service = name; });
  parser.flag("--list", "List this project's logs", options.list);
  parser.flag("--missing", "List the entries that an org policy in report mode lacks",
              options.missing);
  parser.flag("--json", "Print JSON; for the log itself, its lines", options.json);
  const sys::Strings words = parser.parse(call.words, call.words.size());
  if (words.size() > 1 && !options.missing)
    throw sys::Error("unexpected word " + words[1], "name one session or file");
  const std::array modes = {options.follow, options.verify,  options.path,
                            options.list,   options.missing, !options.html.empty()};
  if (std::ranges::count(modes, true) > 1 || (options.list && !words.empty())) {
    throw sys::Error("--follow, --verify, --path, --html, --list and --missing each do one job",
                     "give one of them at a time, and --list without a session");
  }
  if (!options.service.empty()) {
    if (options.json || std::ranges::count(modes, true) > (options.follow ? 1 : 0))
      throw sys::Error("--service shows plain text", "give it alone, or with --follow");
    return show_service_log(words.empty() ? "" : words.front(), options.project, options.service,
                            options.follow);
  }
  if (options.list) return list(options);
  if (options.missing) return list_missing_entries(words, options);

  const std::string path = find_log(words, options);
  if (options.path) {
    cli::print(options.json ? "{" + Fields().text("path", path).json() + "}\n" : path + "\n");
    return 0;
  }
  Reader reader(path);
  if (options.verify) return verify(reader, options);
  return options.html.empty() ? show(reader, options) : write_html(reader, options.html);
}

}  // namespace jail::audit
