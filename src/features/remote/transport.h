// The interface behind which ssh:// and the other schemes of --on differ. It is used on your
// machine, by the stand-in (home/stand_in.h). The address and the record are trusted. What the
// other machine or the transport's program prints is not.
#pragma once

#include <memory>
#include <optional>
#include <span>

#include "plan/plan.h"
#include "policy/key_table.h"
#include "sys/error.h"

namespace jail::remote {

/// A host or a pod on which programs can be run. Destroying this object does not affect it.
class Place {
 public:
  virtual ~Place() = default;

  /// The command line, for host::HostProgram, that runs `argv` there without a terminal. Its stdin
  /// and stdout carry any bytes, and the end of stdin is passed on. Without `may_prompt` nobody can
  /// answer, so it must fail where it would ask for a password.
  virtual sys::Strings command(const sys::Strings& argv, bool may_prompt) const = 0;

  /// What Transport::reopen needs besides the address. It is stored, so it must hold no secret.
  virtual std::string record() const { return ""; }

  /// Called when a connection has failed or ended early.
  /// Returns the reason if the place is gone for good, and nothing if jail should try again.
  virtual std::optional<sys::Error> why_lost() { return {}; }

  /// Advice to add to a message that jail cannot start there, or that the command is missing.
  virtual std::string advice() const { return ""; }

  /// Frees the place, once the result has been fetched or the run has failed to start. It may
  /// throw.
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
  /// Returns the same place to a later process. The place need not be reachable.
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
