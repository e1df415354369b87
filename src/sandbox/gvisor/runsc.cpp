#include "sandbox/gvisor/runsc.h"

#include <fcntl.h>
#include <linux/membarrier.h>
#include <sched.h>
#include <sys/eventfd.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>

#include <array>

#include "sandbox/checks.h"
#include "sandbox/gvisor/batch_start.h"
#include "sandbox/gvisor/bundle.h"
#include "sandbox/gvisor/streams.h"
#include "sandbox/seccomp_rules.h"
#include "sys/codec.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/mounts.h"
#include "sys/path.h"

namespace jail::sandbox::gvisor {
namespace {

constexpr const char* kContainer = "jail";
constexpr const char* kImageFile = "checkpoint.img";
constexpr size_t kMaxMessageSize = 600;
constexpr int kLinkPipeSize = 1 << 20;

std::string in_bundle(const char* name) { return sys::join_path(kBundle, name); }

std::string bundle_option() { return std::string("--bundle=") + kBundle; }

void mount_tmpfs_on(int folder) {
  sys::attach(
      sys::new_filesystem("tmpfs", {{"mode", "0700"}}, sys::kNoSetuid | sys::kNoDevices).get(),
      folder, "a folder for runsc");
}

/// runsc wants to be root. A mount that is copied into this namespace is locked in its place.
void become_root_one_level_down() {
  const host::Ids ids{::geteuid(), ::getegid()};
  sys::check(::unshare(CLONE_NEWUSER | CLONE_NEWNS), "make namespaces for runsc");
  ::prctl(PR_SET_DUMPABLE, 1);  // Otherwise the three files cannot be written.
  sys::write_file("/proc/self/setgroups", "deny");
  sys::write_file("/proc/self/uid_map", sys::format("0 {} 1", ids.uid));
  sys::write_file("/proc/self/gid_map", sys::format("0 {} 1", ids.gid));
  sys::check(::prctl(PR_SET_DUMPABLE, 0), "close init's memory");
  sys::check(::prctl(PR_SET_PDEATHSIG, SIGKILL), "tie init to the supervisor");
}

/// Twice over, a process with threads waits some 10 ms for an RCU grace period, and runsc starts
/// three such processes in a row. The child that becomes runsc calls this.
void spare_grace_periods() noexcept try {
  // Each registers for a barrier that only the KVM platform uses.
  SeccompRules rules;
  rules.add("membarrier", fail_with(0), {{0, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED}});
  install_filter(rules.finish());
  // Its table of descriptors grows. One that is inherited with a high number makes it large at
  // once.
  constexpr int kHighDescriptor = 1023;
  ::fcntl(::eventfd(0, EFD_CLOEXEC), F_DUPFD, kHighDescriptor);
} catch (const std::exception&) {
  return;  // It only starts later.
}

/// Only the log tells why one of runsc's own children has failed. Each entry is {"msg":"...",...}.
std::string first_logged_error() {
  const std::string log = sys::read_file(in_bundle("log")).value_or("");
  ::unlink(in_bundle("log").c_str());
  const std::string start = R"({"msg":")";
  if (!log.starts_with(start)) return "";
  const size_t end = std::min({log.find(R"(","level")"), log.find(R"(\n)"), kMaxMessageSize});
  return sys::printable(
      sys::replace_all(log.substr(start.size(), end - start.size()), R"(\")", "\""));
}

void copy_image(int from, const std::string& folder) {
  const sys::Fd to =
      sys::open_at(AT_FDCWD, sys::join_path(folder, kImageFile), O_WRONLY | O_CREAT, 0600);
  constexpr size_t kStep = size_t{1} << 30;
  for (off_t at = 0;
       sys::check(::sendfile(to.get(), from, &at, kStep), "copy the checkpoint") > 0;) {
  }
}

}  // namespace

Runsc::Runsc(const plan::LaunchSpec& spec) {
  sys::share_tree(sys::open_directory("/").get());
  sys::check(::unshare(CLONE_NEWNS), "copy the jail's mounts");
  sys::check(::mount(nullptr, "/", nullptr, MS_REC | MS_SLAVE, nullptr),
             "follow the jail's mounts");
  const sys::Fd root = sys::clone_tree(sys::open_directory("/").get(), 0, "the root");
  sys::make_directories(kBundle);
  mount_tmpfs_on(sys::open_directory(kBundle).get());
  const sys::Fd bundle = sys::open_directory(kBundle);
  sys::attach(root.get(), sys::make_directories_at(bundle.get(), "root").get(), "the root");
  sys::replace_file(bundle.get(), "config.json", oci_config(spec));
  // runsc can mount a /proc only where it has one in which nothing is covered.
  sys::attach(
      sys::new_filesystem("proc", {}, sys::kNoSetuid | sys::kNoDevices | sys::kNoExec).get(),
      sys::open_directory("/proc").get(), "/proc");
  become_root_one_level_down();
  set_nonblocking(messages_.read.get());
  set_nonblocking(messages_.write.get());
}

void Runsc::run(const sys::Strings& words, int input, int output) const {
  sys::Strings argv = {"runsc",
                       "--root=" + in_bundle("state"),
                       "--log=" + in_bundle("log"),
                       "--platform=systrap",
                       "--network=none",
                       "--host-uds=none",
                       "--overlay2=none",
                       "--ignore-cgroups"};
  argv.insert(argv.end(), words.begin(), words.end());
  argv.emplace_back(kContainer);
  const auto pointers = sys::pointers_to(argv);
  const pid_t child = sys::check(::fork(), "start runsc");
  if (child == 0) {
    sigset_t none;
    ::sigemptyset(&none);
    ::sigprocmask(SIG_SETMASK, &none, nullptr);
    if (input >= 0) ::dup2(input, STDIN_FILENO);
    ::dup2(output >= 0 ? output : messages_.write.get(), STDOUT_FILENO);
    ::dup2(messages_.write.get(), STDERR_FILENO);
    spare_grace_periods();
    std::array<char*, 1> no_variables{};
    ::execve(kRunsc, pointers.data(), no_variables.data());
    ::_exit(127);
  }
  if (sys::wait_for(child) == 0) return;
  const std::string printed = messages();
  const std::string logged = first_logged_error();
  throw sys::Error(
      sys::format("runsc {} failed: {}", words.front(), logged.empty() ? printed : logged));
}

std::string Runsc::messages() const {
  std::array<char, size_t{64} * 1024> text{};
  std::ignore = ::read(messages_.read.get(), text.data(), text.size() - 1);
  const std::string_view all = sys::trim(text.data());
  return sys::printable(all.substr(0, std::min(all.find('\n'), kMaxMessageSize)));
}

Link Runsc::boot(bool is_for_copy) const {
  sys::Pipe inward = sys::make_pipe();
  sys::Pipe outward = sys::make_pipe();
  for (const sys::Fd* end : {&inward.read, &outward.read})
    ::fcntl(end->get(), F_SETPIPE_SZ, kLinkPipeSize);
  sys::Strings words = is_for_copy ? sys::Strings{"create"} : sys::Strings{"run", "--detach"};
  words.insert(words.end(), {bundle_option(), "--pid-file=" + in_bundle("pid")});
  try {
    run(words, inward.read.get(), outward.write.get());
  } catch (const sys::Error& error) {
    throw sys::Error(error.what(), kHowToGetRunsc);
  }
  if (!is_for_copy) begin_batch();
  return {std::move(outward.read), std::move(inward.write), kMaxPacketSize + kWindow};
}

/// The kernel refuses to rename or remove a mount point only if the mount is in the caller's own
/// namespace. gVisor's kernel makes such calls from a namespace that has no mask, so it could
/// rename a hidden file and then read it. This puts a copy of every mount there, out of its sight.
void Runsc::pin_masks() const {
  const pid_t sandbox = std::stoi(sys::read_file(in_bundle("pid")).value_or(""));
  const sys::Fd process = sys::own(::syscall(SYS_pidfd_open, sandbox, 0), "get hold of gVisor");
  const Check result = try_in_child("", [&] {
    const sys::Fd tree =
        sys::clone_tree(sys::open_directory(in_bundle("root")).get(), 0, "the root");
    sys::check(::setns(process.get(), CLONE_NEWNS), "join gVisor's mounts");
    sys::attach(tree.get(), sys::open_directory("/etc").get(), "the masks");
    mount_tmpfs_on(sys::open_directory("/etc").get());
    return "";
  });
  if (!result.ok) throw sys::Error(result.detail, {}, result.error);
}

void Runsc::restore(int image) const {
  sys::make_directories(in_bundle("image"));
  copy_image(image, in_bundle("image"));
  run({"restore", bundle_option(), "--detach", "--image-path=" + in_bundle("image")});
  sys::remove_tree(sys::open_directory(kBundle).get(), "image");
}

sys::Fd Runsc::checkpoint() const {
  const sys::Fd bundle = sys::open_directory(kBundle);
  const sys::Fd folder = sys::make_directories_at(bundle.get(), "image");
  try {
    run({"checkpoint", "--leave-running", "--compression=flate-best-speed",
         "--image-path=" + in_bundle("image")});
  } catch (const sys::Error& error) {
    sys::remove_tree(bundle.get(), "image");
    throw sys::Error(error.what(),
                     "the session runs on. gVisor cannot save a file of the project's or the "
                     "home's that is open and deleted; try again once that is closed");
  }
  sys::Fd image = sys::open_at(folder.get(), kImageFile, O_RDONLY);
  sys::remove_tree(bundle.get(), "image");
  return image;
}

}  // namespace jail::sandbox::gvisor
