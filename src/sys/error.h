// The exception that jail throws, and helpers that turn a failed system call into one. Every
// process uses it. A message may quote untrusted bytes, so it is escaped when it is printed.
#pragma once

#include <cerrno>
#include <stdexcept>
#include <string>
#include <string_view>

namespace jail::sys {

/// A failure, worded for the user. what() says what failed and why, and fix(), if it is not empty,
/// says what to do about it.
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& what, std::string fix = {}, int code = 0)
      : std::runtime_error(what), fix_(std::move(fix)), code_(code) {}

  const std::string& fix() const { return fix_; }
  /// The errno behind the failure, or 0.
  int code() const { return code_; }

 private:
  std::string fix_;
  int code_;
};

std::string describe_errno(int code);

/// Throws "cannot ACTION OBJECT: REASON" for the current errno.
[[noreturn]] void throw_errno(std::string_view action, std::string_view object = {});

/// Returns a system call's result, or throws if it is negative.
template <class T>
T check(T result, std::string_view action, std::string_view object = {}) {
  if (result < 0) throw_errno(action, object);
  return result;
}

/// Repeats a system call that a signal interrupted.
template <class Call>
auto retry(Call call) {
  for (;;) {
    auto result = call();
    if (result >= 0 || errno != EINTR) return result;
  }
}

}  // namespace jail::sys
