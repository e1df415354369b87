#include "features/explain/access_trace.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/syscall.h>
#include <sys/un.h>

#include <climits>

#include "sys/path.h"

namespace jail::explain {
namespace {

constexpr size_t kMaxPaths = 200'000;
constexpr size_t kMaxBytes = 512;  // A longer path is not recorded.
constexpr int kNone = -1;

enum class Use { look, open, write, by_flags, by_pointer_to_flags };

struct Rule {
  const char* call;
  int folder;  ///< The index of the argument that holds a directory's descriptor, or kNone.
  int path;
  Use use;  ///< If it depends on flags, they are in the argument after the path.
};

constexpr Rule kRules[] = {{"open", kNone, 0, Use::by_flags},
                           {"openat", 0, 1, Use::by_flags},
                           {"openat2", 0, 1, Use::by_pointer_to_flags},
                           {"execve", kNone, 0, Use::open},
                           {"execveat", 0, 1, Use::open},
                           {"chdir", kNone, 0, Use::open},
                           {"stat", kNone, 0, Use::look},
                           {"lstat", kNone, 0, Use::look},
                           {"newfstatat", 0, 1, Use::look},
                           {"statx", 0, 1, Use::look},
                           {"access", kNone, 0, Use::look},
                           {"faccessat", 0, 1, Use::look},
                           {"faccessat2", 0, 1, Use::look},
                           {"creat", kNone, 0, Use::write},
                           {"truncate", kNone, 0, Use::write},
                           {"mkdir", kNone, 0, Use::write},
                           {"mkdirat", 0, 1, Use::write},
                           {"unlink", kNone, 0, Use::write},
                           {"unlinkat", 0, 1, Use::write},
                           {"rename", kNone, 1, Use::write},
                           {"renameat", 2, 3, Use::write},
                           {"renameat2", 2, 3, Use::write},
                           {"symlink", kNone, 1, Use::write},
                           {"symlinkat", 1, 2, Use::write}};

const Rule* rule_for(int number) {
  static const auto by_number = [] {
    std::map<int, const Rule*> rules;
    for (const Rule& rule : kRules)
      rules[policy::syscall_number(rule.call).value_or(kNone)] = &rule;
    return rules;
  }();
  const auto found = by_number.find(number);
  return found == by_number.end() ? nullptr : found->second;
}

struct TraceSubscription : supervisor::RunningFeature {
  sandbox::SeccompListener::Subscription subscription;
};

}  // namespace

std::unique_ptr<supervisor::RunningFeature> start_tracing(const supervisor::RunContext& context,
                                                          AccessTrace& trace) {
  if (context.plan.backend->can().own_kernel) {
    context.print_notice("only hosts can be learned here, as jail cannot see into a second kernel");
  } else if (!context.calls.is_live()) {
    context.print_notice(
        "only hosts can be learned here, as another program already watches system calls");
  }
  auto running = std::make_unique<TraceSubscription>();
  running->subscription = context.calls.subscribe([&trace](const sandbox::Notification& call) {
    trace.see(call);
    return 0;
  });
  return running;
}

sys::Strings AccessTrace::calls() {
  sys::Strings names = {"connect"};
  for (const Rule& rule : kRules) names.emplace_back(rule.call);
  return names;
}

void AccessTrace::see(const sandbox::Notification& call) {
  if (call.number() == SYS_connect) return see_connect(call);
  const Rule* found = rule_for(call.number());
  if (found == nullptr) return;
  const Rule& rule = *found;
  std::string path = call.text(call.argument(rule.path), PATH_MAX).value_or("");
  if (path.empty()) return;
  if (!path.starts_with('/')) {
    const int folder =
        rule.folder == kNone ? AT_FDCWD : static_cast<int>(call.argument(rule.folder));
    path = sys::join_path(call.path_of(folder), path);
  }
  if (!path.starts_with('/') || path.size() > kMaxBytes) return;
  path = sys::normalize(path);
  if (paths.size() >= kMaxPaths && !paths.contains(path)) {
    overflowed = true;
    return;
  }

  uint64_t flags = rule.use == Use::by_flags ? call.argument(rule.path + 1) : 0;
  if (rule.use == Use::by_pointer_to_flags)
    call.read(call.argument(rule.path + 1), &flags, sizeof flags);
  const bool writes = rule.use == Use::write || (flags & (O_ACCMODE | O_CREAT | O_TRUNC)) != 0;
  Path& wanted = paths[path];
  wanted.opened = wanted.opened || (rule.use != Use::look && (flags & O_PATH) == 0);
  wanted.written = wanted.written || writes;
  if (!call.is_missing(path)) return;
  wanted.missing = true;
  if (writes) wanted.parent_missing = call.is_missing(sys::parent_of(path));
}

void AccessTrace::see_connect(const sandbox::Notification& call) {
  union {
    sockaddr_un local;
    sockaddr_in four;
    sockaddr_in6 six;
    std::array<char, sizeof(sockaddr_un) + 1> bytes{};
  } address;
  if (!call.read(call.argument(1), &address,
                 std::min<size_t>(call.argument(2), sizeof address.local)))
    return;
  const sa_family_t family = address.local.sun_family;
  if (family == AF_UNIX && address.local.sun_path[0] == '/' && sockets.size() < kMaxPaths)
    sockets.insert(sys::normalize(address.local.sun_path));
  if ((family == AF_INET && address.four.sin_addr.s_addr == htonl(INADDR_LOOPBACK)) ||
      (family == AF_INET6 && IN6_IS_ADDR_LOOPBACK(&address.six.sin6_addr))) {
    loopback_ports.insert(ntohs(address.four.sin_port));
  }
}

}  // namespace jail::explain
