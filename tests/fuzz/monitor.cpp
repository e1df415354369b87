// The write monitor's resolution of paths, against the kernel's own.
#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/syscall.h>

#include <array>
#include <climits>
#include <cstdlib>
#include <tuple>

#include "fuzz/fuzz.h"
#include "sandbox/monitor/resolve.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::fuzz::THIS_FILE {
namespace {

namespace monitor = sandbox::monitor;

class ThisProcess : public monitor::Origin {
 public:
  sys::Fd open(int descriptor) const override {
    return monitor::owned(descriptor == AT_FDCWD ? ::open(".", O_PATH) : ::dup(descriptor));
  }
  pid_t thread() const override { return ::gettid(); }
  pid_t process() const override { return ::getpid(); }
};

/// The folders d and d/d, a file f in each, and links that the input chooses.
class Tree {
 public:
  static constexpr std::array<const char*, 4> kLinks = {"l", "m", "d/l", "d/d/m"};

  static const Tree& get() {
    static const Tree tree;
    return tree;
  }
  ~Tree() { sys::remove_tree(AT_FDCWD, path_); }

  int folder() const { return top_.get(); }

  /// Each byte stands for a piece of a path, so that most paths lead somewhere.
  std::string spell(std::string_view bytes) const {
    std::string path;
    for (const char byte : bytes) {
      const size_t at = kLetters.find(byte);
      path += words_[at != std::string::npos ? at : static_cast<uint8_t>(byte) % words_.size()];
    }
    return path;
  }

 private:
  static constexpr std::string_view kLetters = "/.dflmxTNStDFGP";

  Tree() {
    HOLDS(::mkdtemp(path_.data()) != nullptr);
    sys::make_directories(path_ + "/d/d");
    top_ = sys::open_directory(path_);
    for (const char* file : {"f", "d/f", "d/d/f", "gone"})
      open_.push_back(sys::open_at(top_.get(), file, O_RDWR | O_CREAT, 0600));
    HOLDS(::unlinkat(top_.get(), "gone", 0) == 0);
    open_.push_back(sys::open_directory(path_ + "/d"));
    const auto by_number = [&](const char* start, size_t index) {
      return sys::format("{}/fd/{}", start, open_[index].get());
    };
    words_ = {"/",
              ".",
              "d",
              "f",
              "l",
              "m",
              "x",
              path_,
              std::string(128, 'n'),
              "/proc/self",
              by_number("/proc/thread-self", 4),
              by_number("/proc/self", 4),
              by_number("/proc/self", 1),
              by_number("/proc/self", 3),
              "/proc/self/root" + path_};
  }

  std::string path_ = "/dev/shm/jail-fuzz-XXXXXX";
  sys::Fd top_;
  std::vector<sys::Fd> open_;
  sys::Strings words_;
};

/// The device and inode of the file that a call has opened, or else its errno.
std::string outcome_of(long result) {
  if (result < 0) return sys::format("error {}", errno);
  const struct stat info = sys::stat_of(sys::Fd(static_cast<int>(result)).get());
  return sys::format("file {} {}", info.st_dev, info.st_ino);
}

std::string by_kernel(int folder, const std::string& path, bool follows, uint64_t flags) {
  const open_how how{.flags = O_PATH | (follows ? 0U : O_NOFOLLOW), .resolve = flags};
  return outcome_of(::syscall(SYS_openat2, folder, path.c_str(), &how, sizeof how));
}

std::string by_monitor(int folder, const std::string& path, bool follows, uint64_t flags) try {
  const ThisProcess origin;
  const monitor::Place place = resolve(origin, folder, path, {.follows = follows, .flags = flags});
  if (!place.exists()) monitor::fail(ENOENT);
  if (place.ends_in_slash && !place.is(S_IFDIR)) monitor::fail(ENOTDIR);
  std::string outcome = outcome_of(place.open().release());
  // The guards judge by this path.
  if (!place.nameless)
    HOLDS(by_kernel(AT_FDCWD, place.full_path(), false, RESOLVE_NO_SYMLINKS) == outcome);
  return outcome;
} catch (const sys::Error& error) {
  return sys::format("error {}", error.code());
}

/// The input is a byte of flags, the path, and the targets of the links, each after a space.
bool resolve_path(std::string_view input) {
  constexpr std::array<uint64_t, 8> kFlags = {0,
                                              0,
                                              0,
                                              RESOLVE_NO_XDEV,
                                              RESOLVE_NO_MAGICLINKS,
                                              RESOLVE_NO_SYMLINKS,
                                              RESOLVE_BENEATH,
                                              RESOLVE_IN_ROOT};
  if (input.empty()) return false;
  const Tree& tree = Tree::get();
  auto [spelling, targets] = cut(input.substr(1), ' ');
  const std::string path = tree.spell(spelling);
  if (path.empty() || path.size() >= PATH_MAX) return false;  // Refused when the call is decoded.
  for (const char* link : Tree::kLinks) {
    const auto [target, rest] = cut(targets, ' ');
    targets = rest;
    ::unlinkat(tree.folder(), link, 0);
    std::ignore = ::symlinkat(tree.spell(target).c_str(), tree.folder(), link);
  }
  const auto choice = static_cast<uint8_t>(input[0]);
  const bool follows = choice % 2 == 1 || path.ends_with('/');
  const uint64_t flags = kFlags[choice / 2 % kFlags.size()];
  const std::string expected = by_kernel(tree.folder(), path, follows, flags);
  const std::string actual = by_monitor(tree.folder(), path, follows, flags);
  // RESOLVE_BENEATH and RESOLVE_IN_ROOT give EAGAIN if anything on the machine is renamed
  // meanwhile.
  const std::string again = sys::format("error {}", EAGAIN);
  HOLDS(actual == expected || actual == again || expected == again);
  return expected.starts_with("file");
}

const Target kResolve("resolve_path", resolve_path,
                      {"1l/l/../f d T/d/f d ../..", "0D/l/m x x d/ F", "1t/../m/ d G", "1l m l",
                       "1P/d/NN", "?l/../../f /d", "=d/l . . ../x", "1S/../..", "9D/f"});

}  // namespace
}  // namespace jail::fuzz::THIS_FILE
