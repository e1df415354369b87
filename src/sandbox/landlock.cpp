#include "sandbox/landlock.h"

#include <linux/landlock.h>
#include <sys/syscall.h>

#include <algorithm>

#include "sys/faults.h"
#include "sys/files.h"

namespace jail::sandbox {
namespace {

// Debian 12's header stops at ABI 2.
constexpr uint64_t kRefer = 1U << 13;                // ABI 2
constexpr uint64_t kTruncate = 1U << 14;             // ABI 3
constexpr uint64_t kIoctlDevice = 1U << 15;          // ABI 5
constexpr uint64_t kResolveUnix = 1U << 16;          // ABI 9
constexpr uint64_t kBindAndConnectTcp = 3;           // ABI 4
constexpr uint64_t kScopeAbstractSockets = 1U << 0;  // ABI 6
constexpr uint64_t kScopeSignals = 1U << 1;          // ABI 6

struct RulesetAttributes {
  uint64_t handled_access_fs;
  uint64_t handled_access_net;
  uint64_t scoped;
};

constexpr uint64_t kFirstAbi = kRefer - 1;
constexpr uint64_t kRead =
    LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR | LANDLOCK_ACCESS_FS_EXECUTE;
constexpr uint64_t kWriteFile = LANDLOCK_ACCESS_FS_WRITE_FILE | kTruncate;
constexpr uint64_t kMakeDevice = LANDLOCK_ACCESS_FS_MAKE_CHAR | LANDLOCK_ACCESS_FS_MAKE_BLOCK;
/// The rights that a rule on anything but a directory may hold.
constexpr uint64_t kOnFiles = LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_EXECUTE |
                              kWriteFile | kIoctlDevice | kResolveUnix;

uint64_t rights_of(Landlock::Use use) {
  switch (use) {
    case Landlock::Use::list:
      return LANDLOCK_ACCESS_FS_READ_DIR;
    case Landlock::Use::read:
      return kRead;
    case Landlock::Use::write:
      return (kFirstAbi & ~kMakeDevice) | kRefer | kTruncate;
    case Landlock::Use::append:
      return kWriteFile;
    case Landlock::Use::device:
      return kRead | kWriteFile | kIoctlDevice;
    case Landlock::Use::connect:
      break;
  }
  return kResolveUnix;
}

}  // namespace

int landlock_abi() {
  const long version =
      ::syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION);
  if (version < 0) sys::throw_if_fault("ask for the version of Landlock");
  return static_cast<int>(std::max(version, 0L));
}

bool scope_signals() {
  if (landlock_abi() < kAbiScopesSignals) return false;
  // Once any layer restricts file access, a layer that does not grant LANDLOCK_ACCESS_FS_REFER
  // forbids moving files between folders. So this layer grants it everywhere.
  const sys::Fd root = sys::open_directory("/");
  const RulesetAttributes attributes{kRefer, 0, kScopeSignals};
  const sys::Fd ruleset(
      static_cast<int>(::syscall(SYS_landlock_create_ruleset, &attributes, sizeof attributes, 0)));
  const landlock_path_beneath_attr rule{kRefer, root.get()};
  const bool is_scoped =
      ruleset &&
      ::syscall(SYS_landlock_add_rule, ruleset.get(), LANDLOCK_RULE_PATH_BENEATH, &rule, 0) == 0 &&
      ::syscall(SYS_landlock_restrict_self, ruleset.get(), 0) == 0;
  if (!is_scoped) sys::throw_if_fault("restrict signals");
  return is_scoped;
}

Landlock::Landlock(uint64_t files, uint64_t network, uint64_t scopes) {
  const int abi = landlock_abi();
  if (abi == 0) throw sys::Error("this kernel offers no Landlock");
  const auto since = [&](int version, uint64_t bits) { return abi >= version ? bits : 0; };
  handled_ =
      files & (kFirstAbi | kRefer | since(kAbiGuardsTruncate, kTruncate) |
               since(kAbiGuardsIoctl, kIoctlDevice) | since(kAbiGuardsSockets, kResolveUnix));
  const RulesetAttributes attributes{handled_, since(4, network), since(kAbiScopesSignals, scopes)};
  ruleset_ = sys::own(::syscall(SYS_landlock_create_ruleset, &attributes, sizeof attributes, 0),
                      "create a Landlock ruleset");
}

Landlock::Landlock(bool closes_tcp)
    : Landlock(~uint64_t{0}, closes_tcp ? kBindAndConnectTcp : 0,
               kScopeAbstractSockets | kScopeSignals) {}

Landlock Landlock::for_writes(bool sockets) {
  const uint64_t left_open = kRead | (sockets ? 0 : LANDLOCK_ACCESS_FS_MAKE_SOCK);
  return {(kFirstAbi | kRefer | kTruncate) & ~left_open, 0, kScopeSignals};
}

void Landlock::allow(int fd, Use use) {
  const uint64_t possible = S_ISDIR(sys::stat_of(fd).st_mode) ? handled_ : handled_ & kOnFiles;
  const landlock_path_beneath_attr rule{rights_of(use) & possible, fd};
  if (rule.allowed_access == 0) return;
  // EBADFD is for files that no path leads to, such as a memfd. Landlock does not restrict those.
  if (::syscall(SYS_landlock_add_rule, ruleset_.get(), LANDLOCK_RULE_PATH_BENEATH, &rule, 0) != 0 &&
      errno != EBADFD) {
    sys::throw_errno("add a Landlock rule");
  }
}

void Landlock::enforce() {
  sys::check(::syscall(SYS_landlock_restrict_self, ruleset_.get(), 0), "enforce Landlock");
  ruleset_.reset();
}

}  // namespace jail::sandbox
