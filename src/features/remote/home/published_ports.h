// Publishes the ports of a remote run on your machine's loopback, in the stand-in. Their bytes are
// relayed unread, and no port is opened on the other machine. Only the user can add one.
#pragma once

#include "features/remote/home/remote_control.h"

namespace jail::remote {

/// Its threads may outlive a port, so it must last as long as the process.
class PublishedPorts {
 public:
  PublishedPorts(const plan::PartialPlan& plan, RemoteControl& control)
      : plan_(plan), control_(control) {}

  /// For a port that the profiles name. Each of these three throws sys::Error.
  void open(policy::PublishedPort port);
  /// For `jail publish`: it asks the ceilings of both machines first.
  void grant(policy::PublishedPort port);
  void close(uint16_t host_port);
  std::vector<policy::PublishedPort> list();

 private:
  struct Opened {
    uint16_t jail_port;
    std::vector<std::shared_ptr<sys::Fd>> listeners;
  };

  void accept_clients(const std::shared_ptr<sys::Fd>& listener, uint16_t jail_port);

  const plan::PartialPlan& plan_;
  RemoteControl& control_;
  std::mutex mutex_;
  std::map<uint16_t, Opened> opened_;
};

}  // namespace jail::remote
