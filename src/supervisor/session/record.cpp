#include "supervisor/session/record.h"

#include <fcntl.h>
#include <sys/time.h>

#include <algorithm>
#include <csignal>

#include "host/state.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/signals.h"

namespace jail::supervisor {
namespace {

constexpr std::string_view kFormat = "format=1";
constexpr size_t kIdLength = 12;
constexpr size_t kMaxNameSize = 64;

constexpr const char* kSeeList = "see: jail sessions --all";

std::string field(std::string_view key, std::string_view value) {
  return sys::format("{}={}{}", key, value, '\0');
}

bool is_id(std::string_view word) {
  return word.size() == kIdLength && word.find_first_not_of("0123456789abcdef") == word.npos;
}

bool is_name(const std::string& word) {
  const auto allowed = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '.' || c == '_' || c == '-';
  };
  return !word.empty() && word.size() <= kMaxNameSize && word[0] != '.' && word[0] != '-' &&
         std::all_of(word.begin(), word.end(), allowed) && !is_id(word);
}

}  // namespace

int64_t Record::now() {
  const auto since = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::microseconds>(since).count();
}

std::string Record::opening() const {
  std::string text = std::string(kFormat) + '\0' + field("name", name) + field("project", project) +
                     field("detached", detached ? "1" : "0") +
                     field("started", std::to_string(started));
  for (const auto& word : argv) text += field("arg", word);
  for (const auto& word : options) text += field("option", word);
  return text;
}

std::string Record::closing(int status) {
  return field("ended", std::to_string(now())) + field("status", std::to_string(status));
}

bool Found::refresh() {
  // Test the lock before reading: a supervisor that has released it has finished writing.
  struct flock lock {
    .l_type = F_RDLCK
  };
  const bool held = ::fcntl(file.get(), F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
  ::lseek(file.get(), 0, SEEK_SET);
  const sys::Strings fields = sys::split(sys::read_all(file.get(), id), '\0');
  argv.clear();
  options.clear();
  for (const auto& entry : fields) {
    const std::string key = entry.substr(0, entry.find('='));
    const std::string value = entry.substr(entry.find('=') + 1);
    if (key == "name") name = value;
    if (key == "project") project = value;
    if (key == "arg") argv.push_back(value);
    if (key == "option") options.push_back(value);
    if (key == "detached") detached = value == "1";
    if (key == "started") started = std::atoll(value.c_str());
    if (key == "ended") ended = std::atoll(value.c_str());
    if (key == "status") status = std::atoi(value.c_str());
  }
  state = status ? State::ended : held ? State::live : State::dead;
  return !fields.empty() && fields.front() == kFormat;
}

bool Found::await_end(std::optional<std::chrono::milliseconds> limit) {
  if (limit) {
    struct sigaction interrupt {};
    interrupt.sa_handler = [](int) {};
    ::sigaction(SIGALRM, &interrupt, nullptr);
    const sigset_t alarm_only = sys::signal_set({SIGALRM});
    ::sigprocmask(SIG_UNBLOCK, &alarm_only, nullptr);
    // The timer repeats, in case its first signal comes before the wait has begun.
    const itimerval timer{{0, 50'000}, {limit->count() / 1000, limit->count() % 1000 * 1000 + 1}};
    ::setitimer(ITIMER_REAL, &timer, nullptr);
  }
  struct flock lock {
    .l_type = F_RDLCK
  };
  ::fcntl(file.get(), F_OFD_SETLKW, &lock);
  const itimerval off{};
  ::setitimer(ITIMER_REAL, &off, nullptr);
  refresh();
  return state != State::live;
}

std::string Registry::path_of(const host::User& user) {
  return sys::resolve(user.state).real + "/sessions";
}

Registry::Registry(const host::User& user)
    : path_(path_of(user)), folder_(sys::try_open(AT_FDCWD, path_, O_PATH | O_DIRECTORY)) {}

std::optional<Found> Registry::by_id(const std::string& id) const {
  if (!is_id(id) || !folder_) return {};
  Found found{{.id = id}};
  found.file = sys::try_open(folder(), id, O_RDONLY);
  if (!found.file || !found.refresh()) return {};
  return found;
}

std::optional<Found> Registry::by_name(const std::string& name) const {
  return is_name(name) && folder_ ? by_id(sys::read_link(folder(), link_for(name))) : std::nullopt;
}

std::vector<Record> Registry::list() const {
  std::vector<Record> records;
  if (!folder_) return records;
  for (const auto& entry : sys::list_directory(folder())) {
    if (const auto found = by_id(entry.name)) records.push_back(*found);
  }
  std::ranges::sort(records, {}, &Record::started);
  return records;
}

Found Registry::find(const std::string& word) const {
  if (auto found = by_name(word)) return std::move(*found);
  if (auto found = by_id(word)) return std::move(*found);
  sys::Strings ids;
  sys::Strings names;
  for (const auto& record : list()) {
    if (!word.empty() && record.id.starts_with(word)) ids.push_back(record.id);
    if (!record.name.empty()) names.push_back(record.name);
  }
  if (ids.size() > 1) {
    throw sys::Error(sys::format("{} could be any of the sessions {}", word, sys::join(ids, ", ")),
                     "give more of the id");
  }
  if (auto found = ids.empty() ? std::nullopt : by_id(ids.front())) return std::move(*found);
  const std::string guess = sys::nearest(word, names);
  throw sys::Error(sys::format("there is no session called \"{}\"", word),
                   guess.empty() ? kSeeList : sys::format("did you mean {}?", guess));
}

Found Registry::latest(const std::string& project) const {
  std::string id;
  bool is_live = false;
  for (const auto& record : list()) {
    if (record.project != project || (is_live && record.state != Record::State::live)) continue;
    id = record.id;
    is_live = record.state == Record::State::live;
  }
  if (auto found = by_id(id)) return std::move(*found);
  throw sys::Error("this project has no session", kSeeList);
}

std::string Registry::read(const Record& record, const char* suffix) const {
  return sys::read_file_at(folder(), record.id + suffix).value_or("");
}

sys::Strings Registry::files_of(const Record& record) const {
  sys::Strings names;
  for (auto& entry : sys::list_directory(folder())) {
    if (entry.name.starts_with(record.id)) names.push_back(std::move(entry.name));
  }
  return names;
}

void Registry::remove(const Record& record) const {
  const sys::Fd lock = host::lock_directory(folder());
  if (!record.name.empty() && sys::read_link(folder(), link_for(record.name)) == record.id)
    ::unlinkat(folder(), link_for(record.name).c_str(), 0);
  for (const auto& name : files_of(record)) ::unlinkat(folder(), name.c_str(), 0);
}

void check_session_name(const std::string& name) {
  if (is_name(name)) return;
  throw sys::Error(sys::format("\"{}\" cannot be a session's name", name),
                   is_id(name) ? "it looks like an id; choose another"
                               : "use up to 64 letters, digits, dots, dashes and underscores, "
                                 "and start with no dot or dash");
}

std::string id_named(const host::User& user, const std::string& word) {
  const auto found = Registry(user).by_name(word);
  return found ? found->id : word;
}

}  // namespace jail::supervisor
