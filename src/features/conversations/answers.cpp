#include "features/conversations/answers.h"

#include <fcntl.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "features/conversations/settings.h"
#include "host/command_user.h"
#include "host/document.h"
#include "host/state.h"
#include "sys/append.h"
#include "sys/files.h"
#include "sys/path.h"

namespace jail::conversations {
namespace {

constexpr const char* kAnswersFile = "answers.json";
constexpr int kAnswersFormat = 1;
constexpr size_t kMaxAnswers = 2000;
constexpr size_t kMaxAnswerSize = 2000;

using Entries = std::set<std::string>;
/// By the settings file, and then by the dotted key.
using Remembered = std::map<std::string, std::map<std::string, Entries>>;

Entries entries_at(const host::Json& document, const std::string& key) {
  const host::Json* value = &document;
  for (const std::string& name : sys::split(key, '.')) {
    if (!value->is_object() || !value->contains(name)) return {};
    value = &(*value)[name];
  }
  Entries entries;
  for (const host::Json& entry : value->is_array() ? *value : host::Json::array()) {
    if (entry.is_string()) entries.insert(entry.get<std::string>());
  }
  return entries;
}

host::Json& list_at(host::Json& document, const std::string& key) {
  host::Json* value = &document;
  for (const std::string& name : sys::split(key, '.')) {
    if (!value->is_object()) *value = host::Json::object();
    value = &(*value)[name];
  }
  if (!value->is_array()) *value = host::Json::array();
  return *value;
}

/// Lets `change` see and alter what is remembered. Without `creates`, it does nothing if nothing is
/// stored.
void with_remembered(const plan::Plan& plan, bool creates,
                     const std::function<void(Remembered&)>& change) {
  if (plan.facts.home_store.empty() || plan.settings<Settings>().answers.empty()) return;
  const std::string above = sys::parent_of(plan.facts.home_store);
  if (!creates && !sys::stat_at(AT_FDCWD, above + "/" + kAnswersFile)) return;
  const sys::Fd folder = sys::open_directory(above);
  const sys::Fd lock = host::lock_directory(folder.get());
  const host::Json stored =
      host::parse_loose_json(sys::read_file_at(folder.get(), kAnswersFile).value_or(""));
  Remembered before;
  try {
    if (stored.at("format") != kAnswersFormat)
      throw sys::Error("a later version of jail has stored the agent's answers", "upgrade jail");
    before = stored.at("files").get<Remembered>();
  } catch (const host::Json::exception&) {
    before.clear();  // It is missing or damaged, so the agent asks again.
  }
  Remembered after = before;
  change(after);
  if (after == before) return;
  sys::replace_file(
      folder.get(), kAnswersFile,
      host::print_document(kAnswersFile, {{"format", kAnswersFormat}, {"files", after}}));
}

sys::Strings sources_of(const plan::Plan& plan, const Answers& answers) {
  return {sys::join_path(plan.paths.project(), answers.from),
          sys::join_path(sys::resolve(plan.facts.directory).real, answers.from)};
}

host::Json settings_in(int home, const std::string& written) {
  return host::parse_loose_json(sys::read_file_at(home, written.substr(2)).value_or("{}"));
}

/// Returns whether that has changed `settings`.
bool add_entries(host::Json& settings, const std::map<std::string, Entries>& lists) {
  bool has_changed = false;
  for (const auto& [key, entries] : lists) {
    const Entries there = entries_at(settings, key);
    for (const std::string& entry : entries) {
      if (there.contains(entry)) continue;
      list_at(settings, key).push_back(entry);
      has_changed = true;
    }
  }
  return has_changed;
}

void write_answers(const plan::Plan& plan, int home, const Remembered& remembered) {
  for (const auto& [written, lists] : remembered) {
    host::Json settings = settings_in(home, written);
    if (!settings.is_object() || !add_entries(settings, lists)) continue;
    const host::AsCommandUser as_command(plan.facts.host_ids);
    const sys::Fd folder = sys::make_directories_at(home, "." + sys::parent_of(written).substr(1));
    sys::replace_file(folder.get(), sys::name_of(written), host::print_document(written, settings));
  }
}

}  // namespace

sys::Strings answer_files(const plan::Plan& plan) {
  sys::Strings files;
  if (!plan.project || plan.facts.home_store.empty()) return files;
  for (const auto& [answers, origin] : plan.settings<Settings>().answers)
    sys::append(files, sources_of(plan, answers));
  return files;
}

void remember_answers(const plan::Plan& plan, const std::string& path, const std::string& before,
                      const std::string& after) {
  const host::Json earlier = host::parse_loose_json(before);
  const host::Json later = host::parse_loose_json(after);
  with_remembered(plan, true, [&](Remembered& remembered) {
    for (const auto& [answers, origin] : plan.settings<Settings>().answers) {
      if (!sys::contains(sources_of(plan, answers), path)) continue;
      for (const std::string& key : answers.keys) {
        const Entries users = entries_at(earlier, key);
        for (const std::string& entry : entries_at(later, key)) {
          if (users.contains(entry) || entry.size() > kMaxAnswerSize) continue;
          Entries& entries = remembered[answers.into][key];
          if (entries.size() < kMaxAnswers) entries.insert(entry);
        }
      }
    }
    // They are written now. Otherwise a run that is still going would find them missing at its end,
    // and forget them.
    write_answers(plan, sys::open_directory(plan.facts.home_store).get(), remembered);
  });
}

void restore_answers(const plan::Plan& plan, int home) {
  with_remembered(plan, false,
                  [&](const Remembered& remembered) { write_answers(plan, home, remembered); });
}

void forget_removed_answers(const plan::Plan& plan, int home) {
  with_remembered(plan, false, [&](Remembered& remembered) {
    for (auto& [written, lists] : remembered) {
      const host::Json settings = settings_in(home, written);
      for (auto& [key, entries] : lists) {
        const Entries there = entries_at(settings, key);
        std::erase_if(entries, [&](const std::string& entry) { return !there.contains(entry); });
      }
    }
  });
}

}  // namespace jail::conversations
