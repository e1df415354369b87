#include "net/lookup.h"

#include <ifaddrs.h>
#include <netdb.h>

#include <algorithm>
#include <deque>
#include <mutex>
#include <system_error>
#include <thread>

#include "net/bounds.h"
#include "sys/error.h"
#include "sys/signals.h"

namespace jail::net {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::seconds kRemembered{5};
constexpr size_t kMaxEntries = 4096;
constexpr size_t kMaxPerFamily = 8;

std::vector<Address> own_addresses() {
  ifaddrs* list = nullptr;
  sys::check(getifaddrs(&list), "list this machine's addresses");
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(list, freeifaddrs);
  std::vector<Address> own;
  for (const ifaddrs* entry = list; entry != nullptr; entry = entry->ifa_next) {
    if (const auto address = Address::from(entry->ifa_addr)) own.push_back(*address);
  }
  return own;
}

std::vector<Address> system_lookup(const std::string& name) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* list = nullptr;
  const int status = getaddrinfo(name.c_str(), nullptr, &hints, &list);
  if (status == EAI_SYSTEM) sys::throw_errno("look it up");
  if (status != 0) throw sys::Error(gai_strerror(status));
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(list, freeaddrinfo);

  std::vector<Address> preferred;
  std::vector<Address> other;
  for (const addrinfo* entry = list; entry != nullptr; entry = entry->ai_next) {
    auto& family = entry->ai_family == list->ai_family ? preferred : other;
    if (const auto address = Address::from(entry->ai_addr)) family.push_back(*address);
  }
  std::vector<Address> mixed;
  for (size_t i = 0; i < kMaxPerFamily; ++i) {
    if (i < preferred.size()) mixed.push_back(preferred[i]);
    if (i < other.size()) mixed.push_back(other[i]);
  }
  return mixed;
}

Resolved look_up(const std::string& name) {
  try {
    Resolved result{.addresses = system_lookup(name)};
    const auto own = own_addresses();
    for (const Address& address : result.addresses) {
      const auto objection = why_not_public(address, own);
      if (objection.empty()) result.public_addresses.push_back(address);
      if (result.problem.empty()) result.problem = objection;
    }
    return result;
  } catch (const std::exception& error) {
    return {.problem = error.what()};
  }
}

}  // namespace

/// What the threads share with the loop. It outlives the Lookups if a thread does.
struct Lookups::Workers : std::enable_shared_from_this<Workers> {
  void work() {
    std::unique_lock lock(mutex);
    while (owner != nullptr && !queue.empty()) {
      const std::string name = std::move(queue.front());
      queue.pop_front();
      lock.unlock();
      const Resolved result = look_up(name);
      lock.lock();
      if (owner == nullptr) break;
      owner->loop_.post([self = shared_from_this(), name, result] {
        if (self->owner != nullptr) self->owner->finish(name, result);
      });
    }
    --threads;
  }

  std::mutex mutex;
  Lookups* owner = nullptr;  // Written on the loop's thread only.
  std::deque<std::string> queue;
  size_t threads = 0;
};

Lookups::~Lookups() {
  if (!workers_) return;
  const std::lock_guard lock(workers_->mutex);
  workers_->owner = nullptr;
}

sys::Task<Resolved> Lookups::resolve(std::string name) {
  const auto expired = [now = Clock::now()](const auto& item) {
    return item.second->ready.is_set() && item.second->expires < now;
  };
  const auto found = entries_.find(name);
  if (found == entries_.end() || expired(*found)) {
    const bool full = entries_.size() >= kMaxEntries;
    std::erase_if(entries_, [&](const auto& item) {
      return full ? item.second->ready.is_set() : expired(item);
    });
    if (entries_.size() >= kMaxEntries) throw sys::Error("too many lookups are waiting");
    start(name);
    entries_[name] = std::make_shared<Entry>();
  }
  const std::shared_ptr<Entry> entry = entries_.at(name);
  co_await entry->ready.wait();
  co_return entry->result;
}

void Lookups::start(const std::string& name) {
  if (!workers_) {
    workers_ = std::make_shared<Workers>();
    workers_->owner = this;
  }
  const std::lock_guard lock(workers_->mutex);
  if (workers_->threads < kMaxLookupThreads) {
    try {
      const sys::AllSignalsBlocked blocked;
      std::thread([workers = workers_] { workers->work(); }).detach();
      ++workers_->threads;
    } catch (const std::system_error& error) {
      if (workers_->threads == 0)
        throw sys::Error(std::string("cannot start a thread for the lookup: ") + error.what());
    }
  }
  workers_->queue.push_back(name);
}

void Lookups::finish(const std::string& name, Resolved result) {
  const std::shared_ptr<Entry> entry = entries_.at(name);
  if (result.addresses.empty()) entries_.erase(name);
  entry->result = std::move(result);
  entry->expires = Clock::now() + kRemembered;
  entry->ready.set();
}

}  // namespace jail::net
