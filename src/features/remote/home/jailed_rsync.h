// Runs rsync on your machine, against a server at the other end of a channel. That server may be
// hostile, so rsync gets a jail without a network: when it sends it sees only what may be sent, and
// when it receives it can write only one new folder.
#pragma once

#include "features/remote/home/connection.h"
#include "features/remote/home/outgoing_files.h"
#include "sandbox/inheritance.h"

namespace jail::remote {

// Both throw sys::Error, or Disconnected.
void send_files(const plan::PartialPlan& plan, Connection& connection, const OutgoingFiles& files,
                const std::string& names, const Staged& staged);
void fetch_files(const plan::PartialPlan& plan, Connection& connection, const std::string& from,
                 const std::string& to);

/// `jail __remote rsync`: the supervisor of rsync's jail.
int supervise_rsync(const sandbox::Inheritance& inherited);
/// `jail __remote shell HOST COMMAND...`, which rsync runs in that jail in place of ssh.
int serve_as_rsync_shell(const sys::Strings& words);

}  // namespace jail::remote
