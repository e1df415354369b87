#include "features/credentials/proxy/node_race.h"

#include <algorithm>

#include "features/credentials/process_states.h"
#include "features/credentials/vault_protocol.h"

namespace jail::credentials {
namespace {

using BusyList = std::vector<BusyThread>;

constexpr std::chrono::milliseconds kDistantAnswerTime{25};
constexpr std::chrono::milliseconds kLongestHelloWait{500};
/// CPU time is rounded to clock ticks, so it takes two to prove that a thread has run.
constexpr uint64_t kTicksOfTurn = 2;

bool has_had_turn(const BusyThread& before, const BusyList& now) {
  const auto same = std::ranges::find(now, before.id, &BusyThread::id);
  return before.id == 0 || same == now.end() || same->ticks >= before.ticks + kTicksOfTurn;
}

}  // namespace

sys::Task<> await_sleeping_jail(sys::Loop& loop, const proxy::ServiceLink& vault,
                                net::protocol::ConnectionId connection) {
  using std::chrono::milliseconds;
  const VaultQuestion question = FindBusy{};
  const auto start = std::chrono::steady_clock::now();
  BusyList awaited;
  for (bool first = true;; first = false) {
    const net::protocol::FeatureAnswer answer = co_await vault.ask(connection, question);
    const auto busy = ipc::decode<BusyList>({answer.bytes});
    if (first) awaited = busy;
    std::erase_if(awaited, [&](const BusyThread& one) { return has_had_turn(one, busy); });
    const auto waited = std::chrono::ceil<milliseconds>(std::chrono::steady_clock::now() - start);
    if (busy.empty() || waited > (awaited.empty() ? kDistantAnswerTime : kLongestHelloWait)) break;
    co_await sys::sleep(loop, std::max(waited / 2, milliseconds(1)));
  }
}

}  // namespace jail::credentials
