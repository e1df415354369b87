#pragma once

#include <compare>
#include <functional>
#include <map>
#include <optional>
#include <ostream>
#include <set>
#include <string>

#include "support/process.h"

namespace jail::test {

/// One system call of a run, named so that the same call can be found in the next run.
struct SystemCall {
  /// "jail", "jail/1" for its first child, and so on. A helper that is started by exec has the name
  /// of its subcommand, such as "__proxy". Threads count as one.
  std::string process;
  long number = 0;
  std::string path;  ///< The one that it names, with "#" for each word that has a digit.
  int nth = 0;       ///< Among the calls that agree in all of the above.

  std::string name() const;
  /// False if Linux has no failure for it, or, as with close, does the work all the same.
  bool can_fail() const;
  // NOLINTNEXTLINE(modernize-use-nullptr): it mistakes the 0 in the generated comparison.
  auto operator<=>(const SystemCall&) const = default;
};
std::ostream& operator<<(std::ostream& stream, const SystemCall& call);

/// Runs the real binary under ptrace, and stops it and all its descendants before system calls.
/// strace cannot do this, as it counts the calls of each process but tampers with them all alike.
/// The calls of the dynamic loader, and of programs other than jail, are passed over.
class Tracer {
 public:
  /// Returns the errno with which the call is to fail, or 0 to let it happen.
  using Observer = std::function<int(const SystemCall&)>;

  /// `program` is the one that has_started() tells of. With `only`, hardly any other call stops,
  /// which is several times as fast.
  explicit Tracer(std::string program, std::optional<long> only = {})
      : program_(std::move(program)), only_(only) {}

  /// Returns when every descendant has ended by itself, and throws if one stays. The standard
  /// input is empty. The observer runs as root.
  Result run(Command command, const Observer& observer);

  bool has_started() const { return started_; }
  /// Whether init has started any program.
  bool has_command() const { return has_command_; }
  /// What confined `program` and each of jail's processes when `program` started, by name.
  const std::map<std::string, Strings>& confinement() const { return confinement_; }
  /// A process with that name in ps, or 0.
  pid_t find(const std::string& name) const;
  /// The process whose call the observer is looking at.
  pid_t caller() const { return caller_; }
  /// Init's parent. Before there is one, and after it has ended, the youngest process.
  pid_t supervisor() const;
  /// The pid 1 of the latest jail, or 0 while there is none.
  pid_t init() const { return live_.contains(init_) ? init_ : 0; }

 private:
  struct Task {
    std::string name;
    bool is_jail = false;  ///< It runs jail's binary.
    int landlock_layers = 0;
    std::pair<uint64_t, uint64_t> loader;  ///< Where the dynamic loader's code lies.
  };

  void follow(const Observer& observer, Result& result);
  void adopt(pid_t task);
  void stop_at_exec(pid_t task);
  void note_confinement(pid_t task, const std::string& name);
  void stop_at_call(pid_t task, const Observer& observer);

  std::string program_;
  std::optional<long> only_;
  pid_t first_ = 0;
  pid_t supervisor_ = 0;
  pid_t init_ = 0;
  pid_t caller_ = 0;
  bool started_ = false;
  bool has_command_ = false;
  std::map<pid_t, Task> live_;
  std::set<pid_t> adopted_;  ///< Also those that have ended.
  std::map<std::string, Strings> confinement_;
  std::map<std::string, int> children_;
  std::map<SystemCall, int> counts_;
};

}  // namespace jail::test
