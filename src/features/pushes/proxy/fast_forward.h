// Shows that updates are fast-forwards: from the commits in the pushed pack, and then from those
// that the server has. It runs in the proxy process. The command's repository is never read,
// so its replace refs, grafts and shallow file cannot change the result.
#pragma once

#include <vector>

#include "features/pushes/proxy/ancestry.h"
#include "features/pushes/proxy/receive_pack.h"
#include "proxy/extension.h"

namespace jail::pushes {

/// The start of a request's body, which is kept until it is known whether it may be sent.
struct BodyStart {
  proxy::HttpReader& reader;
  proxy::Forwarding& forwarding;
  std::string bytes;
  bool is_all = false;
  size_t overhead = 0;  ///< The memory that is spent on it beyond `bytes`.

  /// Throws a net::Failure.
  sys::Task<> read_more();
};

class FastForwardProof {
 public:
  /// `updates` must not be empty, and each must have an old and a new id.
  FastForwardProof(sys::Loop& loop, const proxy::OutgoingRequest& request,
                   std::vector<const RefUpdate*> updates);

  /// Reads no more of the pack, which starts at `offset`, than it needs.
  sys::Task<> run(BodyStart& body, size_t offset);
  bool holds_for(const RefUpdate& update) const;

 private:
  sys::Task<> read_pushed_pack(BodyStart& body, size_t offset);
  sys::Task<> ask_server();
  sys::Task<bool> fetch(const RefUpdate& update, const sys::Strings& wanted, bool only_commits);
  /// Removes the proven fast-forwards from `open_`. True if none is left.
  bool settle();

  sys::Loop& loop_;
  const proxy::OutgoingRequest& request_;
  std::vector<const RefUpdate*> open_;
  Ancestry ancestry_;
  size_t settled_with_ = SIZE_MAX;  // The number of commits that settle() last saw.
};

}  // namespace jail::pushes
