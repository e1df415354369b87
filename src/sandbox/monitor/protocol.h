// The messages between the write monitor and the supervisor. The monitor trusts its orders. It
// handles what the command passes to system calls, so the supervisor acts on a report only within
// the folders that the command may write.
#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "ipc/channel.h"
#include "sandbox/monitor/announcements.h"
#include "sandbox/monitor/write.h"
#include "sys/text.h"

namespace jail::sandbox::monitor {

/// Which writes in the watched folders the supervisor wants to decide. It is always asked before
/// a folder is renamed, removed or given a mode, a symlink is made or renamed, a file is given a
/// second name, a mount point or a file with several names is changed, and before the first write
/// in a folder, again every few seconds.
struct Interest {
  bool everything = true;
  /// Also every write that changes or removes an existing name. New names are reported afterwards.
  bool records = false;
  /// Shell patterns, in the form of sys::casefold(), for the last name of a path.
  sys::Strings names;
  /// The same, for any name in a path.
  sys::Strings folders;
};

/// Treat this path of the host's as a watched folder. It is sent before the path is mounted.
struct Watch {
  std::string path;
};

/// What is at a path before a write.
struct Entry {
  uint32_t mode = 0;  ///< With the file's type; 0 if there is nothing.
  bool is_mount = false;
  bool has_other_names = false;
};

/// A write that waits for a Verdict. The kernel's permission checks would let it pass.
struct Question {
  Write write;
  Entry target;
  Entry source;  ///< For link, rename and exchange.
  /// False if it is asked only because of Interest::records.
  bool is_of_interest = false;
  /// It would make a name that exists, so it fails with EEXIST if it proceeds.
  bool collides = false;
  /// A chmod by way of an ACL, whose Write::mode is not known.
  bool sets_acl = false;
  /// The source, if the write is of interest: a regular file open for reading, or a symlink open
  /// with O_PATH.
  sys::Fd content;
};

struct Verdict {
  enum class Action {
    proceed,
    finish,  ///< End the call with `error`, or with success if that is 0.
    retry,   ///< What is at the path has changed, so resolve it again.
    opened,  ///< For open and truncate: use `file`.
    /// For rename: the target has the content now, so only remove the source.
    copied,
    /// For the rename of a folder: make a new folder, and rename each entry by itself.
    piecewise,
  };

  Action action = Action::proceed;
  int error = 0;
  sys::Fd file;
  bool wants_result = false;
  /// A folder in which Interest::records does not apply, until a folder is renamed or removed.
  std::string unrecorded;
};

/// A write has been made. It has either had a Verdict that wants the result, or made a new name.
struct Result {
  Write write;
  bool succeeded = false;
  bool was_asked = false;
  /// The monitor waits for a Verdict. The path leads through a folder without search permission,
  /// which the supervisor has to give it for a moment.
  bool is_awaited = false;
};

/// Writes beneath this folder need no Result; see Verdict::unrecorded.
struct Unrecorded {
  std::string folder;
};

/// After a Result that had no Question, the supervisor pauses before it reads again, since waking
/// it for each new file would cost more than making the file. The monitor ends that pause through
/// this eventfd.
struct Doorbell {
  sys::Fd event;
};

/// A call from LaunchSpec::notified_calls.
struct ObservedCall {
  uint64_t id = 0;
  int number = 0;
  std::vector<uint64_t> arguments;
  /// A file whose owner (F_SETOWN_EX) is the calling thread. That is how the kernel translates its
  /// id to the supervisor's pid namespace.
  sys::Fd owned;
  /// If true, the monitor waits for a Verdict and makes the call. Otherwise the supervisor answers
  /// the notification.
  bool is_write = false;
};

using Report = std::variant<Question, Result, ObservedCall>;
using Order = std::variant<Verdict, Interest, Watch, Unrecorded, Doorbell, Announcer>;
/// The end that the supervisor has.
using Channel = ipc::Channel<Order, Report>;

}  // namespace jail::sandbox::monitor
