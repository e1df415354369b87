// Keeps the secret of a credential with `refresh` current. It runs in the supervisor, and reads the
// source on a thread of its own. The proxy's reports of a 401 are not trusted, so they can cause
// only one reading in each pause.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <thread>

#include "sys/loop.h"
#include "sys/text.h"

namespace jail::credentials {

class Renewal : public std::enable_shared_from_this<Renewal> {
 public:
  /// Runs on the thread. Returns the secret, or throws.
  using Reader = std::function<std::string(std::stop_token)>;
  /// These are called on the loop.
  struct Hooks {
    std::function<Reader()> make_reader;
    std::function<void(const std::string& value)> on_value;  ///< For each value that is new.
    std::function<void(const std::string& why)> on_failure;  ///< For the first of a series.
    bool waits_for_ever = false;  ///< Requests wait for a reading however long it takes.
  };

  Renewal(sys::Loop& loop, std::string value, std::chrono::milliseconds period, Hooks hooks);

  const std::string& value() const { return value_; }
  /// The last few values before it.
  const sys::Strings& earlier() const { return earlier_; }

  /// A request needs the secret. Starts a reading if one is due, and is true while the request
  /// should wait for that. So an idle run starts no program.
  bool renew_if_due();
  /// A server has refused the value with this fingerprint.
  void note_rejected(const std::string& fingerprint);

 private:
  /// The time since boot. A token also ages while the machine sleeps, which steady_clock leaves
  /// out.
  using Time = std::chrono::milliseconds;

  void finish(const std::string& value, const std::string& failure);

  sys::Loop& loop_;
  std::string value_;
  sys::Strings earlier_;
  Time period_;
  Hooks hooks_;
  Time due_;
  Time began_{0};       ///< When the last reading began.
  Time deaf_until_{0};  ///< A rejection causes no reading before this.
  bool rejected_ = false;
  bool failing_ = false;
  std::jthread thread_;  ///< Joinable while a reading is under way. Its destruction ends that.
};

}  // namespace jail::credentials
