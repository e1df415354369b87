// Accounts for the memory that waiting connections hold. Each process has a budget of its own.
#pragma once

#include <cstddef>
#include <string>

namespace jail::net {

/// The memory that a connection holds while it waits, as a part of kMaxBufferedBytes, which all the
/// connections of this process share. For the loop's thread only.
class Claim {
 public:
  explicit Claim(size_t bytes);
  /// For input that is not enough yet, whose spare room it gives back. Throws sys::Error if all is
  /// spent and it is not small.
  explicit Claim(std::string& unfinished);
  Claim(const Claim&) = delete;
  Claim& operator=(const Claim&) = delete;
  ~Claim();

  static bool all_spent();

 private:
  size_t bytes_;
};

}  // namespace jail::net
