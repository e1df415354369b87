// How jail reaches another machine: all that differs between ssh:// and the other schemes of --on.
// It runs on your machine, in the process that stands for the remote run. The address and the
// record are the user's own. Whatever the other machine or the transport's program prints is not
// trusted.
#pragma once

#include <memory>
#include <optional>
#include <span>

#include "plan/plan.h"
#include "policy/key_table.h"
#include "sys/error.h"

namespace jail::remote {

/// Somewhere that programs can be run, such as a host or a pod. Destroying it leaves it as it is.
class Place {
 public:
  virtual ~Place() = default;

  /// The command line, for host::HostProgram, that runs `argv` there without a terminal. Its stdin
  /// and stdout carry any bytes, and the end of stdin is passed on. Without `may_prompt` nobody can
  /// answer, so it must fail where it would ask for a password.
  virtual sys::Strings command(const sys::Strings& argv, bool may_prompt) const = 0;

  /// What Transport::reopen needs beside the address. It is stored, so it holds no secret.
  virtual std::string record() const { return ""; }

  /// Called when a connection has failed or ended early, with what the program printed on stderr.
  /// Returns the reason if the place is gone for good, and nothing if jail should try again.
  virtual std::optional<sys::Error> why_lost(const std::string& /*errors*/) { return {}; }

  /// Advice to add to a message that jail cannot start there, or that the command is missing.
  virtual std::string advice() const { return ""; }

  /// The result is at home, or the run has failed to start. It may throw.
  virtual void release() {}
};

/// One scheme of --on. `address` is what follows "SCHEME://".
struct Transport {
  std::string_view scheme;
  std::string_view form;  ///< For messages, such as "ssh://[USER@]HOST[:PORT]".
  /// Throws sys::Error for a wrong address. It does nothing else.
  void (*check)(const std::string& address);
  /// Makes a place for the run `plan.session`, and returns when Place::command will work.
  std::unique_ptr<Place> (*prepare)(const plan::PartialPlan& plan, const std::string& address);
  /// The same place again, in a later process. It need not be reachable now.
  std::unique_ptr<Place> (*reopen)(const host::HostPaths& paths, const std::string& address,
                                   const std::string& record);
  /// Its keys in a profile, if it has any. They are not passed on to the other machine.
  std::span<const policy::Key> (*keys)() = nullptr;
};

std::span<const Transport* const> transports();

struct Destination {
  /// Throws sys::Error unless `url` has a known scheme and a valid address.
  explicit Destination(const std::string& url);

  const Transport* transport = nullptr;
  std::string address;
};

}  // namespace jail::remote
