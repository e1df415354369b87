#include "support/world.h"

#include <fcntl.h>
#include <grp.h>
#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>
#include <cstdio>

#include "support/sanitizer_reports.h"
#include "sys/environment.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/hash.h"
#include "sys/mounts.h"
#include "sys/path.h"

namespace jail::test {
namespace {

void mount_or_throw(const char* type, const std::string& target, const std::string& options) {
  sys::check(::mount(type, target.c_str(), type, 0, options.c_str()), "mount", target);
}

void replace_in_etc(const std::string& name, const std::string& content) {
  sys::replace_file(sys::open_directory("/etc").get(), name, content, 0644);
}

void build_files(const std::string& scratch) {
  sys::check(::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr), "make mounts private");
  const auto clone = [](const std::string& path, uint64_t flags) {
    return sys::clone_tree(sys::own(::open(path.c_str(), O_PATH | O_CLOEXEC), "open", path).get(),
                           flags, path);
  };
  const std::pair<sys::Fd, const char*> trees[] = {
      {clone(JAIL_SOURCE_DIR, sys::kReadOnly), kSourceDir},
      {clone(JAIL_BUILD_DIR, sys::kReadOnly), kBuildDir},
      {clone(scratch, 0), kScratchDir}};
  mount_or_throw("tmpfs", "/srv", "mode=0755");
  for (const auto& [tree, path] : trees) {
    sys::make_directories(path, 0755);
    sys::attach(tree.get(), sys::open_directory(path).get(), path);
  }
  // The sanitized build has a copy of the tools. They read their openssl.cnf from the original,
  // which a Landlock rule for the copy would not cover.
  if (std::string_view(JAIL_BUILD_DIR).ends_with("/sanitize")) {
    sys::attach(clone(JAIL_BUILD_DIR "/tools", sys::kReadOnly).get(),
                sys::open_directory(sys::parent_of(JAIL_BUILD_DIR) + "/tools").get(), "the tools");
  }
  mount_or_throw("tmpfs", "/tmp", "mode=1777");
  mount_or_throw("tmpfs", "/run", "mode=0755");  // Keeps the machine's daemons out of the tests.
  mount_or_throw("proc", "/proc", "");

  sys::make_directories("/srv/etc/upper", 0755);
  sys::make_directories("/srv/etc/work");
  mount_or_throw("overlay", "/etc", "lowerdir=/etc,upperdir=/srv/etc/upper,workdir=/srv/etc/work");
  sys::remove_tree(sys::open_directory("/etc").get(), "jail");
  replace_in_etc("hosts", "127.0.0.1 localhost\n::1 localhost\n");
  replace_in_etc("resolv.conf", "nameserver 127.0.0.1\noptions attempts:1\n");
  replace_in_etc("nsswitch.conf", "passwd: files\ngroup: files\nshadow: files\nhosts: files dns\n");
  replace_in_etc("passwd",
                 sys::read_file("/etc/passwd").value_or("") +
                     sys::format("tester:x:{0}:{0}:Tester:/nonexistent:/bin/sh\n", kTestUser));
  replace_in_etc("group", sys::read_file("/etc/group").value_or("") +
                              sys::format("tester:x:{}:\n", kTestUser));
}

void build_network() {
  const sys::Fd socket = sys::own(::socket(AF_INET, SOCK_DGRAM, 0), "make a socket");
  ifreq request{};
  std::string_view("lo").copy(request.ifr_name, 2);
  request.ifr_flags = IFF_UP;
  sys::check(::ioctl(socket.get(), SIOCSIFFLAGS, &request), "bring loopback up");
  sys::write_file("/proc/sys/net/ipv4/ip_unprivileged_port_start", "0");
}

/// Reaps until `child` has ended, and returns its exit code.
int await(pid_t child) {
  int status = 0;
  while (sys::check(sys::retry([&] { return ::wait(&status); }), "wait") != child) {
  }
  return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}

}  // namespace

void enter_world() {
  if (::geteuid() != 0)
    throw sys::Error("they need root to make their namespaces; use scripts/test");
  ::umask(022);
  const std::string name = "jail-tests-" + sys::random_hex(6);
  const std::string scratch = "/var/tmp/" + name;
  sys::make_directories(scratch);
  ::chmod(scratch.c_str(), 01777);

  sys::check(::unshare(CLONE_NEWPID), "make a pid namespace");
  if (const pid_t init = sys::check(::fork(), "fork"); init != 0) {
    std::signal(SIGINT, SIG_IGN);  // Stays to clean up.
    const int code = await(init);
    sys::remove_tree(sys::open_directory("/var/tmp").get(), name);
    ::_exit(code);
  }
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  sys::check(::unshare(CLONE_NEWNS | CLONE_NEWNET | CLONE_NEWIPC), "make namespaces");
  build_files(scratch);
  build_network();
  sys::check(::chdir("/"), "leave the checkout");
  SanitizerReports::prepare();
  if (const pid_t tests = sys::check(::fork(), "fork"); tests != 0) {
    const int code = await(tests);
    const std::string reports = SanitizerReports::take();
    if (!reports.empty()) std::fprintf(stderr, "The sanitizers report:\n%s", reports.c_str());
    ::_exit(reports.empty() ? code : 1);
  }

  std::signal(SIGPIPE, SIG_IGN);
  if (running_as_root()) return;
  // The saved id stays 0 for AsRoot. execve replaces it, so no program inherits it.
  sys::check(::setgroups(0, nullptr), "drop groups");
  sys::check(::setresgid(kTestUser, kTestUser, kTestUser), "set the group id");
  sys::check(::setresuid(kTestUser, kTestUser, 0), "set the user id");
}

bool running_as_root() {
  return sys::value_of(sys::current_environment(), "JAIL_TEST_AS") == "root";
}

AsRoot::AsRoot() { sys::check(::seteuid(0), "become root"); }
AsRoot::~AsRoot() { std::ignore = ::seteuid(::getuid()); }

HostsEntry::HostsEntry(const std::string& address, const std::string& names)
    : before_(sys::read_file("/etc/hosts").value_or("")) {
  const AsRoot root;
  replace_in_etc("hosts", sys::format("{}{} {}\n", before_, address, names));
}

HostsEntry::~HostsEntry() {
  const AsRoot root;
  replace_in_etc("hosts", before_);
}

}  // namespace jail::test
