// Accounts for the memory that waiting connections hold. The supervisor and the proxy process each
// have a budget, which holds whatever the command sends.
#pragma once

#include <cstddef>
#include <string>

namespace jail::net {

/// The memory that a connection holds while it waits, as a part of kMaxBufferedBytes, which all the
/// connections of this process share. For the loop's thread only.
class Claim {
 public:
  explicit Claim(size_t bytes);
  /// Accounts for incomplete input, and frees its unused capacity. Throws sys::Error if the budget
  /// is spent and the input is larger than kSmallBuffer.
  explicit Claim(std::string& unfinished);
  Claim(const Claim&) = delete;
  Claim& operator=(const Claim&) = delete;
  ~Claim();

  static bool all_spent();
  /// How much one read may take. It is less the more of the budget is spent.
  static size_t read_size();
  static constexpr size_t kLargestRead = size_t{256} * 1024;

 private:
  size_t bytes_;
};

}  // namespace jail::net
