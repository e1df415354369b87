#include <memory>
#include <stdexcept>

#include "sys/task.h"

#include "support/catch.h"

namespace jail::sys::THIS_FILE {
namespace {

Task<int> one() { co_return 1; }

Task<> count_to(int limit, int& total) {
  while (total < limit) {
    const int step = co_await one();
    total += step;
  }
}

Task<> hold_until(Event& event, [[maybe_unused]] std::shared_ptr<int> held, bool fail) {
  co_await event.wait();
  if (fail) throw std::runtime_error("on purpose");
}

TEST_CASE("tasks that never wait do not grow the stack", "[net]") {
  int total = 0;
  TaskGroup group;
  group.spawn(count_to(1'000'000, total));
  CHECK(total == 1'000'000);
  CHECK(group.size() == 0);
}

TEST_CASE("a task lets go of what it holds when it ends, fails or is cancelled", "[net]") {
  const auto held = std::make_shared<int>();
  Event soon;
  Event never;
  {
    TaskGroup group;
    group.spawn(hold_until(soon, held, true));
    group.spawn(hold_until(soon, held, false));
    group.spawn(hold_until(never, held, false));
    CHECK(held.use_count() == 4);
    soon.set();
    CHECK(held.use_count() == 2);
  }
  never.set();
  CHECK(held.use_count() == 1);
}

}  // namespace
}  // namespace jail::sys::THIS_FILE
