// The records of the user's sessions in the state folder. Supervisors write them, and subcommands
// outside a jail read them. No jailed command can reach that folder, so they are trusted.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "host/user.h"
#include "sys/fd.h"
#include "sys/text.h"

namespace jail::supervisor {

/// What is on disk about one session. Its supervisor holds a lock on the file for as long as it
/// lives, so no pid is ever taken as a sign of life.
struct Record {
  enum class State { live, ended, dead };

  std::string id;
  std::string name;
  std::string project;
  sys::Strings argv;  ///< This and `options` are as save_request() gives them.
  sys::Strings options;
  bool detached = false;
  int64_t started = 0;  ///< This and `ended` are in microseconds since 1970.
  int64_t ended = 0;
  std::optional<int> status;  ///< As wait(2) gives it.
  State state = State::live;

  /// Its name, or else its id.
  const std::string& label() const { return name.empty() ? id : name; }
  /// The file's text at the start, and what is added to it at the end.
  std::string opening() const;
  static std::string closing(int status);
  static int64_t now();
};

/// The files of a session are its id and one of these.
constexpr const char* kSocketSuffix = ".sock";
constexpr const char* kMessagesSuffix = ".messages";
constexpr const char* kScreenSuffix = ".screen";
constexpr const char* kScrollbackSuffix = ".scrollback";

/// One session's record, kept open: it can be read even after the session has removed it.
struct Found : Record {
  sys::Fd file;

  /// Reads the record again. False if its format is unknown to this version.
  bool refresh();
  /// Returns when the supervisor is gone, or false after `limit`. Refreshes it.
  bool await_end(std::optional<std::chrono::milliseconds> limit = {});
};

/// The folder of one user's sessions. No jail is shown it.
class Registry {
 public:
  explicit Registry(const host::User& user);

  static std::string path_of(const host::User& user);
  int folder() const { return folder_.get(); }
  std::string path(const std::string& file) const { return path_ + "/" + file; }

  /// Oldest first.
  std::vector<Record> list() const;
  /// By name, id or the start of an id. Throws if there is none, or several.
  Found find(const std::string& word) const;
  /// The project's latest running session, or else its latest session. Throws if it has none.
  Found latest(const std::string& project) const;
  std::optional<Found> by_name(const std::string& name) const;
  std::optional<Found> by_id(const std::string& id) const;

  std::string read(const Record& record, const char* suffix) const;
  /// The names of all its files.
  sys::Strings files_of(const Record& record) const;
  void remove(const Record& record) const;

 private:
  std::string path_;
  sys::Fd folder_;
};

/// Throws unless `name` can name a session.
void check_session_name(const std::string& name);
/// The link from a name to the latest session that had it.
inline std::string link_for(const std::string& name) { return "@" + name; }

/// The id of the latest session called `word`; otherwise `word` itself.
std::string id_named(const host::User& user, const std::string& word);

}  // namespace jail::supervisor
