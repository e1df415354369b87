// Stores a service's output, in the session's supervisor. The output is not trusted, and is never
// parsed here.
#pragma once

#include <optional>
#include <string>

#include "supervisor/session/listing.h"
#include "sys/loop.h"

namespace jail::services {

/// Copies a service's output from a pipe to one of the session's files. When the file reaches its
/// limit, the older half is dropped.
class ServiceLog {
 public:
  ServiceLog(sys::Loop& loop, sys::Fd file, host::Ids owner);

  /// For the service's stdout and stderr.
  int input() const { return write_end_.get(); }
  /// Adds a line of jail's own, after what the service has written so far.
  void note(const std::string& text);
  void catch_up();
  /// The last few lines.
  std::string tail() const;

  void append(std::string_view bytes);

 private:
  void wait();

  sys::Fd file_;
  sys::Fd read_end_;
  sys::Fd write_end_;
  std::optional<sys::Watch> watch_;
  size_t size_ = 0;
};

}  // namespace jail::services
