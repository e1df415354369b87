#include "features/credentials/process_states.h"

#include <fcntl.h>

#include <array>

#include "sandbox/process_tree.h"
#include "sandbox/usage.h"
#include "sys/files.h"
#include "sys/format.h"

namespace jail::credentials {
namespace {

constexpr size_t kMaxThreadsRead = 512;
// Places in the result of sandbox::fields_in_stat().
constexpr size_t kUserTimeField = 11;
constexpr size_t kSystemTimeField = 12;

/// Empty if the thread has ended.
sys::Strings thread_fields(int proc, const std::string& pid, const std::string& thread) {
  const sys::Fd file = sys::try_open(proc, sys::format("{}/task/{}/stat", pid, thread), O_RDONLY);
  std::array<char, 256> bytes{};
  if (!file || ::read(file.get(), bytes.data(), bytes.size() - 1) <= 0) return {};
  return sandbox::fields_in_stat(bytes.data());
}

}  // namespace

ProcessStates::ProcessStates(int root, pid_t top)
    : proc_(sys::open_at(root, "proc", O_PATH | O_DIRECTORY)), top_(top) {}

sys::Strings ProcessStates::pids() const {
  sys::Strings found;
  if (top_ != 0) {
    for (const auto& process : sandbox::descendants_of(top_))
      found.push_back(std::to_string(process.pid));
    return found;
  }
  for (sys::Entry& entry : sys::list_directory(proc_.get())) {
    if (std::atoi(entry.name.c_str()) > 1) found.push_back(std::move(entry.name));
  }
  return found;
}

std::vector<BusyThread> ProcessStates::busy() const {
  if (top_ == sandbox::Usage::kSecondKernel) return {BusyThread{}};
  std::vector<BusyThread> found;
  size_t threads = 0;
  for (const std::string& pid : pids()) {
    for (const sys::Entry& thread : sys::list_directory(proc_.get(), pid + "/task")) {
      if (++threads > kMaxThreadsRead) {
        found.push_back({});
        return found;
      }
      const sys::Strings fields = thread_fields(proc_.get(), pid, thread.name);
      if (fields.size() <= kSystemTimeField || (fields[0] != "R" && fields[0] != "D")) continue;
      found.push_back(
          {static_cast<uint32_t>(std::stoul(thread.name)),
           std::stoull(fields[kUserTimeField]) + std::stoull(fields[kSystemTimeField])});
    }
  }
  return found;
}

}  // namespace jail::credentials
