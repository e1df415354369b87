// Records when runs could write to each folder, so that a file's change time tells whether one of
// them may have changed it. The supervisor writes the records, and the process that makes a plan
// reads them. They are in jail's state, which no command can reach.
#pragma once

#include <string>
#include <vector>

#include "host/user.h"
#include "sys/fd.h"
#include "sys/resolve.h"

namespace jail::host {

/// Records the start and the end of the time in which one run can write each of its folders.
class WriteTimes {
 public:
  /// `user` must outlive it.
  explicit WriteTimes(const User& user);
  WriteTimes(const WriteTimes&) = delete;
  WriteTimes& operator=(const WriteTimes&) = delete;
  /// Calls await_tick(), so what the user writes once jail has returned is not the run's.
  ~WriteTimes();

  /// The object for the run that this process supervises.
  static WriteTimes& of_this_run();

  /// Call this, and then await_tick(), before the command can write there.
  void begin(const std::string& real_path);
  /// Waits for the next tick of the clock that files are stamped by, unless that has come since
  /// the last begin() or end().
  void await_tick() const;
  /// Call this once no process of the jail is left.
  void end();

 private:
  const User& user_;
  WriteTimes* outer_;
  std::vector<sys::Fd> records_;
  int64_t noted_ = 0;  ///< The time in the last line that it has written.
  bool has_ended_ = false;
};

/// True if the file, or a link on the way to it, last changed while a run could write it.
bool changed_during_a_run(const User& user, const sys::Resolved& file);
/// True if a run can write the file now.
bool is_open_to_a_run(const User& user, const std::string& real_path);

/// True if the user has accepted this content of the file with `jail trust FILE`.
bool is_trusted_file(const User& user, const std::string& real_path, const std::string& content);
void trust_file(const User& user, const std::string& real_path, const std::string& content);
/// False if it was not trusted.
bool distrust_file(const User& user, const std::string& real_path);

}  // namespace jail::host
