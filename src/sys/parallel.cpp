#include "sys/parallel.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <system_error>
#include <thread>
#include <vector>

namespace jail::sys {

void for_each_index(size_t count, const std::function<void(size_t)>& step) {
  constexpr size_t kStepsPerThread = 8;
  constexpr size_t kMaxThreads = 8;
  std::atomic<size_t> next = 0;
  std::atomic_flag failed;
  std::exception_ptr failure;
  const auto work = [&] {
    try {
      for (size_t index = next++; index < count; index = next++) step(index);
    } catch (...) {
      next = count;
      if (!failed.test_and_set()) failure = std::current_exception();
    }
  };
  const size_t wanted = std::min(count / kStepsPerThread, kMaxThreads);
  const size_t threads =
      wanted < 2 ? 1 : std::min<size_t>(wanted, std::thread::hardware_concurrency());
  std::vector<std::thread> helpers;
  try {
    while (helpers.size() + 1 < threads) helpers.emplace_back(work);
  } catch (const std::system_error&) {
    // The threads that did start do all the work.
  }
  work();
  for (auto& helper : helpers) helper.join();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace jail::sys
