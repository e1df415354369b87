#include "features/audit/html.h"

#include <algorithm>
#include <array>
#include <map>

#include "sys/format.h"
#include "terminal/messages.h"

namespace jail::audit {
namespace {

constexpr std::string_view kHead = R"(<!doctype html>
<html lang="en"><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
:root{color-scheme:light dark;--ink:#1c2128;--soft:#5c6672;--line:#dde1e6;--page:#fff;--card:#f5f7f9;
--good:#17753a;--bad:#c2212b;--warn:#8f5d00;--mark:#3f6fb5}
@media(prefers-color-scheme:dark){:root{--ink:#e3e8ee;--soft:#98a2ae;--line:#333a43;--page:#11151a;
--card:#1a2027;--good:#52c072;--bad:#ff7b78;--warn:#dcab3c;--mark:#79a7ea}}
body{font:15px/1.45 system-ui,sans-serif;color:var(--ink);background:var(--page);max-width:72rem;
margin:2rem auto;padding:0 1rem}
h1{font:600 1.25rem ui-monospace,monospace;overflow-wrap:anywhere}h2{font-size:1rem;margin:1.6rem 0 .5rem}
table{border-collapse:collapse;width:100%}td,th{text-align:left;vertical-align:top;padding:.2rem .8rem .2rem 0}
th,.soft{color:var(--soft);font-weight:400}th{width:5.5rem}td{overflow-wrap:anywhere}
.rows td{border-top:1px solid var(--line);font-size:.87rem}.code{font-family:ui-monospace,monospace}
.fit{white-space:nowrap;width:1%}.good{color:var(--good)}.bad{color:var(--bad)}.warn{color:var(--warn)}
.chain{background:var(--card);border-left:4px solid;padding:.5rem .8rem;overflow-wrap:anywhere}
.lane{position:relative;height:1.1rem;background:var(--card)}
.lane a{position:absolute;top:0;bottom:0;width:.5%;min-width:3px;background:var(--mark)}
.lane .bad,.lane .warn{background:currentColor}tr:target{background:var(--card)}
summary{cursor:pointer;font-weight:600;margin:1.6rem 0 .5rem}label{margin:0 1rem 0 .2rem}
#programs:checked~table tr:not(.programs),#network:checked~table tr:not(.network),
#files:checked~table tr:not(.files),#notable:checked~table tr:not(.notable){display:none}
</style>
)";

constexpr std::array<std::pair<const char*, const char*>, 4> kLanes = {
    {{"programs", "Programs"}, {"network", "Network"}, {"files", "Files"}, {"notable", "Notable"}}};
constexpr double kMarks = 199;

std::string escape(std::string_view text) {
  std::string result;
  for (const char c : text) {
    const bool special = std::string_view("<>&\"'").find(c) != std::string_view::npos;
    result += special ? sys::format("&#{};", static_cast<int>(c)) : std::string(1, c);
  }
  return result;
}

std::string shortened(const std::string& text) {
  constexpr size_t kMaxLength = 100;
  return escape(terminal::first_bytes(text, kMaxLength)) +
         (text.size() > kMaxLength ? "&hellip;" : "");
}

bool is_in(const Entry& entry, std::string_view lane) {
  const std::string& event = entry.event;
  if (lane == "programs") return event == "exec" || event == "enter" || event == "service";
  if (lane == "network") return event == "connect" || event == "request" || event == "placeholder";
  return lane == "files" ? event == "file" || event == "held" : entry.notable;
}

const char* css_class_of(const Entry& entry) {
  if (entry.refused) return "bad";
  return entry.notable ? "warn" : "";
}

std::string offset(int64_t microseconds) {
  const int64_t ms = std::max<int64_t>(microseconds, 0) / 1000;
  return sys::format("{}:{:02}.{:03}", ms / 60'000, ms / 1000 % 60, ms % 1000);
}

std::string heading(const std::vector<Entry>& entries, const Integrity& integrity) {
  const Entry& first = entries.front();
  const std::string title = shortened(first.subject);
  std::string html = sys::format(
      "<title>jail: {0}</title>\n<h1>{0}</h1>\n<p class=\"chain {1}\"><b>Log {2}</b>: {3}<br>"
      "<span class=\"soft code\">head {4}</span></p>\n<table>",
      title, integrity.holds() ? "good" : "bad", integrity.name(), escape(integrity.detail),
      integrity.head);
  const time_t seconds = first.time / 1'000'000;
  tm parts{};
  std::array<char, 40> started{};
  ::strftime(started.data(), started.size(), "%F %T UTC", ::gmtime_r(&seconds, &parts));
  auto facts = first.facts;
  facts.push_back({"Started", started.data()});
  if (const Entry& last = entries.back(); last.event == "exit")
    facts.push_back({"Ended", last.subject + ", " + last.note});
  for (const auto& fact : facts)
    html += sys::format("<tr><th>{}<td>{}\n", fact[0], escape(fact[1]));
  return html + "</table>\n";
}

/// Draws one time axis for each kind of event. Each mark on it links to the first event of its
/// interval, or to the first notable one.
std::string overview(const std::vector<Entry>& entries) {
  const int64_t start = entries.front().time;
  const int64_t span = std::max<int64_t>(entries.back().time - start, 1);
  std::string html = "<h2>Over time</h2>\n<table>";
  for (const auto& [lane, title] : kLanes) {
    std::map<int64_t, const Entry*> marks;
    for (const auto& entry : entries) {
      if (!is_in(entry, lane)) continue;
      const double share = static_cast<double>(entry.time - start) / static_cast<double>(span);
      const Entry*& mark = marks[static_cast<int64_t>(std::clamp(share, 0.0, 1.0) * kMarks)];
      if (mark == nullptr || (entry.notable && !mark->notable)) mark = &entry;
    }
    html += sys::format("<tr><th>{}<td><div class=\"lane\">", title);
    for (const auto& [place, entry] : marks) {
      html += sys::format(R"(<a href="#r{}" class="{}" style="left:{}%" title="{}"></a>)",
                          entry->seq, css_class_of(*entry), static_cast<double>(place) / 2,
                          shortened(entry->subject));
    }
    html += "</div>\n";
  }
  return html + sys::format(
                    "<tr><th><td class=\"soft\">0:00<span style=\"float:right\">{}</span>"
                    "</table>\n",
                    offset(span));
}

std::string hosts(const std::vector<Entry>& entries) {
  std::map<std::pair<bool, std::string>, std::pair<size_t, std::string>> tally;
  for (const auto& entry : entries) {
    if (entry.host.empty()) continue;
    auto& [count, rule] = tally[{!entry.refused, entry.host}];
    ++count;
    rule = entry.note;
  }
  if (tally.empty()) return "";
  std::string html = "<h2>Hosts</h2>\n<table class=\"rows\">";
  for (const auto& [key, value] : tally) {
    html += sys::format(
        "<tr><td class=\"fit {}\">{}<td class=\"fit soft\">{}&times;<td class=\"code\">{}"
        "<td class=\"soft\">{}\n",
        key.first ? "good" : "bad", key.first ? "allowed" : "blocked", value.first,
        escape(key.second), escape(value.second));
  }
  return html + "</table>\n";
}

std::string policy(const Entry& start) {
  std::string html = "<details><summary>Policy</summary>\n<table class=\"rows\">";
  for (const auto& row : start.policy) {
    html += "<tr>";
    for (const auto& cell : row) html += "<td>" + escape(cell);
    html += "\n";
  }
  return html + "</table></details>\n";
}

std::string events(const std::vector<Entry>& entries) {
  const auto choice = [](const char* id, const char* title, size_t count, const char* state) {
    return sys::format(
        "<input type=\"radio\" name=\"show\" id=\"{0}\"{3}><label for=\"{0}\">{1} ({2})</label>\n",
        id, title, count, state);
  };
  std::string html = "<h2>Events</h2>\n<div>" + choice("all", "All", entries.size(), " checked");
  for (const auto& [lane, title] : kLanes) {
    const auto belongs = [&name = lane](const Entry& entry) { return is_in(entry, name); };
    html += choice(lane, title, std::ranges::count_if(entries, belongs), "");
  }
  html += "<p></p><table class=\"rows\">";
  for (const auto& entry : entries) {
    sys::Strings lanes;
    for (const auto& lane : kLanes) {
      if (is_in(entry, lane.first)) lanes.emplace_back(lane.first);
    }
    html += sys::format(
        "<tr id=\"r{}\" class=\"{} {}\"><td class=\"fit soft code\">{}<td class=\"fit\">{}{}"
        "<td><span class=\"code\">{}</span> <span class=\"soft\">{}</span>\n",
        entry.seq, sys::join(lanes, " "), css_class_of(entry),
        offset(entry.time - entries.front().time), escape(entry.event),
        entry.refused ? " blocked" : "", escape(entry.subject),
        entry.note.empty() ? "" : "&middot; " + escape(entry.note));
  }
  return html + "</table></div>\n";
}

}  // namespace

std::string html_timeline(const std::vector<Entry>& entries, const Integrity& integrity) {
  if (entries.empty()) return html_timeline({{.event = "empty"}}, integrity);
  return std::string(kHead) + heading(entries, integrity) + overview(entries) + hosts(entries) +
         policy(entries.front()) + events(entries) + "</html>\n";
}

}  // namespace jail::audit
