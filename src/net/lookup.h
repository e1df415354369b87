// Resolves allowed names with the system's resolver, in the supervisor. The addresses are not
// trusted.
#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "net/address.h"
#include "sys/task.h"

namespace jail::net {

struct Resolved {
  /// In the order to try them, with the families taking turns. Empty if the lookup failed.
  std::vector<Address> addresses;
  /// Those of them that why_not_public() accepts.
  std::vector<Address> public_addresses;
  /// Why one of the two lists is empty.
  std::string problem;
};

/// Looks names up with the host's name services. getaddrinfo blocks, so each name in flight has a
/// thread, which ends when there is no more to do. Nobody ever waits for those threads.
class Lookups {
 public:
  explicit Lookups(sys::Loop& loop) : loop_(loop) {}
  Lookups(const Lookups&) = delete;
  Lookups& operator=(const Lookups&) = delete;
  ~Lookups();

  /// Callers that ask for one name at about the same time share one lookup.
  sys::Task<Resolved> resolve(std::string name);

 private:
  struct Entry {
    sys::Event ready;
    Resolved result;
    std::chrono::steady_clock::time_point expires;
  };
  struct Workers;

  void start(const std::string& name);
  void finish(const std::string& name, Resolved result);

  sys::Loop& loop_;
  std::map<std::string, std::shared_ptr<Entry>> entries_;
  std::shared_ptr<Workers> workers_;
};

}  // namespace jail::net
