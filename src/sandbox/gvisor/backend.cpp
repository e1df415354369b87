#include "sandbox/gvisor/backend.h"

#include <sys/resource.h>

#include <algorithm>

#include "host/exec.h"
#include "sandbox/gvisor/bridge.h"
#include "sandbox/gvisor/bundle.h"
#include "sandbox/namespaces/backend.h"
#include "sandbox/namespaces/jail.h"
#include "sys/hash.h"
#include "sys/path.h"

namespace jail::sandbox::gvisor {
namespace {

class GvisorJail final : public NamespaceJail {
 public:
  GvisorJail(NamespaceJail&& unbuilt, const Inheritance& inherited)
      : NamespaceJail(std::move(unbuilt)),
        has_only_terminal_(std::ranges::count(inherited.streams, Inheritance::Stream::terminal) ==
                           3) {}

  void prepare(const plan::Plan& plan) override {
    plan_ = &plan;
    if (!has_runsc(plan.spec))
      throw sys::Error("--isolation gvisor needs the program runsc, which is not on PATH",
                       kHowToGetRunsc);
    // runsc moves its streams to descriptors 256 and up.
    constexpr rlim_t kMinOpenFiles = 512;
    if (rlimit files{}; ::getrlimit(RLIMIT_NOFILE, &files) == 0 && files.rlim_max < kMinOpenFiles)
      throw sys::Error(
          sys::format("--isolation gvisor needs a limit of {} open files", kMinOpenFiles),
          "raise the limit: ulimit -n");
  }

  void build(const plan::LaunchSpec& spec) override {
    NamespaceJail::build(spec);
    auto [ours, theirs] = BridgeChannel::pair();
    bridge_ = std::move(ours);
    control_.send(order::Enter{theirs.release()});
    if (const auto& saved = plan_->found<Checkpoint>(); saved.image) {
      bridge_.send(bridge_order::Restore{ipc::duplicate(saved.image->get())});
    } else if (!plan_->found<InheritedLimits>().any) {
      bridge_.send(bridge_order::Boot{});
    }
  }

  void limit_processes(uint64_t count) override {
    max_processes_ = count;
    bridge_.send(bridge_order::LimitProcesses{count});
  }

  std::string checkpoint_terms() const override {
    const plan::LaunchSpec& spec = plan_->spec;
    return sys::sha256_hex(oci_config(spec) + ipc::encode(spec.syscalls).bytes +
                           std::to_string(max_processes_));
  }

  sys::Task<sys::Fd> checkpoint(sys::Loop& loop) override {
    if (!has_only_terminal_) {
      throw sys::Error("its input or output is a file or a pipe, which a copy cannot share",
                       "start the session on a terminal, or with --detach");
    }
    auto ends = SaveChannel::pair();
    bridge_.send(bridge_order::Save{ends.first.release()});
    sys::Watch watch(loop, ends.second.fd());
    co_await sys::Ready(watch, &sys::Watch::when_readable);
    auto answer = ends.second.receive();
    if (!answer) throw sys::Error("the session has ended");
    if (const auto* failure = std::get_if<sys::Error>(&*answer)) throw sys::Error(*failure);
    co_return std::get<sys::Fd>(std::move(*answer));
  }

  Usage usage(const plan::LaunchSpec& spec) const override {
    return {root(), spec, Usage::kSecondKernel};
  }

  void add_mount(const plan::Mount& mount, const sys::Strings& hidden) override {
    if (is_in_guest_memory(plan_->spec, mount.target)) {
      throw sys::Error(sys::format("with --isolation gvisor, {} cannot be added to a running jail",
                                   mount.target),
                       "start it again with --read " + sys::shell_quote(mount.source));
    }
    NamespaceJail::add_mount(mount, hidden);
  }

 private:
  BridgeChannel bridge_;
  bool has_only_terminal_;
  const plan::Plan* plan_ = nullptr;
  uint64_t max_processes_ = 0;
};

class GvisorBackend final : public plan::Backend {
 public:
  const char* name() const override { return "gvisor"; }
  plan::Capabilities can() const override {
    return {.mounts = true,
            .own_network = true,
            .own_ids = true,
            .side_jails = true,
            .own_kernel = true,
            .checkpoints = true};
  }
  bool exposes_sockets() const override { return false; }  // The bridge makes each connection.

  void adapt(const plan::Plan& plan, plan::LaunchSpec& spec) const override {
    using Kind = plan::Mount::Kind;
    spec.notified_calls.clear();
    std::vector<plan::Mount> added;
    const auto add = [&](Kind kind, const std::string& target, const std::string& source,
                         const policy::Origin& origin) {
      added.push_back({.kind = kind,
                       .target = target,
                       .source = source,
                       .origin = origin,
                       .make_target = true});
    };
    for (plan::Mount& mount : spec.mounts) {
      // /dev/null stands in for a file that is shown empty.
      if (mount.kind == Kind::device && mount.origin.source != "jail" &&
          mount.source != "/dev/null")
        refuse(mount.origin, "give the command the device " + mount.source);
      if (mount.kind != Kind::socket) continue;
      if (!mount.make_target)
        refuse(mount.origin, "grant a socket that lies in a granted folder: " + mount.source);
      // The guest relay listens in its place.
      const std::string name = "granted-" + sys::sha256_hex(mount.target).substr(0, 12);
      add(Kind::socket, sys::join_path(kGrantedSockets, name), mount.source, mount.origin);
      mount.kind = Kind::link;
      mount.source = sys::join_path(plan::kRunFolder, name);
    }
    if (const auto runsc = host::HostProgram::find({"runsc"}, plan.paths))
      add(Kind::bind, kRunsc, sys::resolve(runsc->path()).real, {"jail"});
    spec.mounts.insert(spec.mounts.end(), added.begin(), added.end());
  }

  plan::Rows explain(const plan::Plan& plan) const override {
    const std::string origin = plan.policy.isolation.origin.str();
    return {{"level", "gvisor: a second kernel serves the command's system calls", origin},
            {"writes", "go to a draft, as the write monitor cannot see them", origin},
            {"log", "has the connections, but not the programs that the command runs", origin}};
  }

  std::unique_ptr<Jail> make_jail(const Inheritance& inherited) const override {
    return take_over(*namespace_backend().make_jail(inherited), inherited);
  }
};

}  // namespace

std::unique_ptr<Jail> take_over(Jail& unbuilt, const Inheritance& inherited) {
  return std::make_unique<GvisorJail>(std::move(dynamic_cast<NamespaceJail&>(unbuilt)), inherited);
}

const plan::Backend& backend() {
  static const GvisorBackend instance;
  return instance;
}

}  // namespace jail::sandbox::gvisor
