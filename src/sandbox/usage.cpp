#include "sandbox/usage.h"

#include <fcntl.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>

#include <charconv>
#include <map>

#include "sandbox/proc_files.h"
#include "sandbox/process_tree.h"
#include "sys/files.h"

namespace jail::sandbox {
namespace {

using Kind = plan::Mount::Kind;

constexpr uint64_t kKilo = 1024;
constexpr uint64_t kBytesPerInode = 1024;  // The figure that tmpfs itself uses.
// The command decides how many descriptors there are, and listing them must not delay the time
// limit.
constexpr size_t kMaxDescriptors = 20'000;

uint64_t to_number(std::string_view digits) {
  uint64_t number = 0;
  std::from_chars(digits.begin(), digits.end(), number);
  return number;
}

struct statvfs room_in(const sys::Fd& folder) {
  struct statvfs info {};
  sys::check(::fstatvfs(folder.get(), &info), "measure a folder");
  return info;
}

sys::Strings folders_in_memory(const plan::LaunchSpec& spec) {
  sys::Strings paths;
  for (const auto& mount : spec.mounts) {
    const bool in_memory =
        mount.kind == Kind::tmpfs || (mount.kind == Kind::home && mount.source.empty());
    // A grant of the same path is mounted over it, and then it does not count.
    if (in_memory && mount.writable && plan::enclosing(spec.mounts, mount.target) == &mount)
      paths.push_back(mount.target);
  }
  return paths;
}

/// gVisor's memfd, if the process has it open.
sys::Fd open_memory_file(int proc, const std::string& pid) {
  const sys::Fd open = sys::try_open(proc, pid + "/fd", O_PATH | O_DIRECTORY);
  for (const auto& entry : open ? sys::list_directory(open.get()) : std::vector<sys::Entry>()) {
    if (sys::read_link(open.get(), entry.name).starts_with("/memfd:runsc-memory"))
      return sys::Fd(::openat(open.get(), entry.name.c_str(), O_PATH | O_CLOEXEC));
  }
  return {};
}

}  // namespace

// Without a /proc of its own a jail has no mounts either, and its folders are on disk.
Usage::Usage(int root, const plan::LaunchSpec& spec, pid_t top)
    : Usage(root, top == 0 ? folders_in_memory(spec) : sys::Strings(), top,
            top == 0 && spec.monitors_writes ? 4 : 1) {}

Usage::Usage(int root, const sys::Strings& folders, pid_t top, uint64_t own)
    : proc_(sys::open_at(root, "proc", O_PATH | O_DIRECTORY)), top_(top), own_(own) {
  for (const auto& path : folders)
    folders_.emplace_back(path, sys::open_at(root, path.substr(1), O_PATH));
  if (top == kSecondKernel) activity_ = sys::open_at(root, kActivityFile + 1, O_PATH);
}

sys::Strings Usage::pids() const {
  sys::Strings found;
  if (top_ > 0) {
    for (const Descendant& relative : descendants_of(top_))
      found.push_back(std::to_string(relative.pid));
    return found;
  }
  for (auto& entry : sys::list_directory(proc_.get())) {
    if (to_number(entry.name) > own_) found.push_back(std::move(entry.name));
  }
  return found;
}

std::string Usage::read(const std::string& pid, const char* file) const {
  try {
    return sys::read_file_at(proc_.get(), pid + "/" + file).value_or("");
  } catch (const sys::Error&) {
    return {};  // It ended while it was being read.
  }
}

std::vector<Member> Usage::members() const {
  return top_ == kSecondKernel ? std::vector{second_kernel()} : processes();
}

/// gVisor keeps the memory of all its processes, and its files in memory, in one memfd.
Member Usage::second_kernel() const {
  Member all{.pid = "1", .name = "every process", .threads = 1};
  all.private_bytes = number_after(read(all.pid, "status"), "RssAnon:") * kKilo;
  std::vector<Member> found = processes();
  for (const Member& process : found) all.private_bytes += process.private_bytes;
  // Restoring a checkpoint replaces the file, so it is looked for each time. The kernel is most
  // likely the largest process.
  std::ranges::sort(found, std::greater(), &Member::private_bytes);
  for (const Member& process : found) {
    sys::Fd file = open_memory_file(proc_.get(), process.pid);
    if (!file) continue;
    memory_file_ = std::move(file);
    break;
  }
  if (memory_file_) all.private_bytes += sys::stat_of(memory_file_.get()).st_blocks * S_BLKSIZE;
  return all;
}

std::vector<Member> Usage::processes() const {
  std::vector<Member> found;
  for (const auto& pid : pids()) {
    std::string status = read(pid, "status");
    const uint64_t threads = number_after(status, "Threads:");
    if (threads == 0) continue;
    // Once the main thread has exited, only the other threads' status files show the memory.
    if (threads > 1 && line_after(status, "RssAnon:").empty()) {
      for (const auto& task : sys::list_directory(proc_.get(), pid + "/task")) {
        status = read(task.name, "status");
        if (!line_after(status, "RssAnon:").empty()) break;
      }
    }
    const auto bytes = [&](const char* label) { return number_after(status, label) * kKilo; };
    found.push_back({pid, std::string(line_after(status, "Name:")), threads,
                     bytes("RssAnon:") + bytes("VmSwap:"), bytes("RssShmem:")});
  }
  return found;
}

void Usage::refine(Member& member) const {
  if (top_ == kSecondKernel) return;
  const std::string shares = read(member.pid, "smaps_rollup");
  if (shares.empty()) {
    // Either it has ended, or it cannot be examined and so keeps its full count.
    const std::string status = read(member.pid, "status");
    if (number_after(status, "Threads:") <= 1 && line_after(status, "RssAnon:").empty())
      member.private_bytes = member.shared_bytes = 0;
    return;
  }
  member.private_bytes =
      (number_after(shares, "Pss_Anon:") + number_after(shares, "SwapPss:")) * kKilo;
  member.shared_bytes = number_after(shares, "Pss_Shmem:") * kKilo;
}

uint64_t Usage::folder_bytes() const {
  uint64_t total = 0;
  for (const auto& [path, folder] : folders_) {
    const struct statvfs info = room_in(folder);
    total += (info.f_blocks - info.f_bfree) * info.f_frsize;
    total += (info.f_files - info.f_ffree) * kBytesPerInode;
  }
  return total;
}

uint64_t Usage::memfd_bytes(const std::vector<Member>& members) const {
  std::map<ino_t, uint64_t> sizes;
  size_t seen = 0;
  for (const auto& member : members) {
    const sys::Fd open = sys::try_open(proc_.get(), member.pid + "/fd", O_PATH | O_DIRECTORY);
    if (!open || seen > kMaxDescriptors) continue;
    for (const auto& entry : sys::list_directory(open.get())) {
      if (++seen > kMaxDescriptors) break;
      struct stat info {};
      if (sys::read_link(open.get(), entry.name).starts_with("/memfd:") &&
          ::fstatat(open.get(), entry.name.c_str(), &info, 0) == 0) {
        sizes[info.st_ino] = info.st_blocks * S_BLKSIZE;
      }
    }
  }
  uint64_t total = 0;
  for (const auto& [inode, size] : sizes) total += size;
  return total;
}

std::string Usage::full_folder() const {
  for (const auto& [path, folder] : folders_) {
    if (room_in(folder).f_bfree == 0) return path;
  }
  return {};
}

uint64_t Usage::write_mark() const {
  // Positions in /proc/PID/stat, counted from the one after the name.
  constexpr size_t kUserTime = 11;
  constexpr size_t kSystemTime = 12;
  constexpr size_t kAddressSpace = 20;
  if (activity_) return sys::stat_of(activity_.get()).st_mtim.tv_nsec;
  uint64_t mark = 0;
  for (const auto& pid : pids()) {
    // The count passes to the parent when a process ends, so short-lived writers show too.
    if (const std::string counts = read(pid, "io"); !counts.empty()) {
      mark += number_after(counts, "wchar:");
      continue;
    }
    // /proc/PID/io of a process that is not dumpable cannot be read, even by its own user. So count
    // whether it has run at all.
    const sys::Strings fields = fields_in_stat(read(pid, "stat"));
    if (fields.size() <= kAddressSpace || fields[kAddressSpace] == "0") continue;
    mark += to_number(fields[kUserTime]) + to_number(fields[kSystemTime]) +
            number_after(read(pid, "status"), "voluntary_ctxt_switches:");
  }
  return mark;
}

bool Usage::signal(const std::string& pid, int number) const {
  // Under gVisor, SIGUSR1 tells init to kill all other processes, and init survives to report that.
  if (top_ == kSecondKernel && number == SIGKILL) number = SIGUSR1;
  // A descriptor for /proc/PID works as a pidfd, so the pid outside the jail is never needed.
  const sys::Fd process = sys::try_open(proc_.get(), pid, O_RDONLY | O_DIRECTORY);
  return process && ::syscall(SYS_pidfd_send_signal, process.get(), number, nullptr, 0) == 0;
}

bool Usage::signal_all(int number) const {
  if (top_ == kSecondKernel) return signal("1", number);
  bool any = false;
  for (const auto& pid : pids()) any = signal(pid, number) || any;
  return any;
}

sys::Strings Usage::folders() const {
  sys::Strings paths;
  for (const auto& [path, folder] : folders_) paths.push_back(path);
  return paths;
}

}  // namespace jail::sandbox
