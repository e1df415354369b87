#include "features/editors/acp_session.h"

#include <fcntl.h>
#include <poll.h>

#include "features/editors/relay_protocol.h"
#include "features/editors/settings.h"
#include "supervisor/child_process.h"
#include "sys/files.h"

namespace jail::editors {
namespace {

/// How long the editor has to read the last messages, once the command has ended.
constexpr int kDrainMilliseconds = 5000;

sys::Fd copy_of_stream(int fd) {
  return sys::own(::fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), "relay ACP");
}

/// True after 2>&1, when the command could reach the editor through stderr.
bool is_stderr_shared() {
  const struct stat errors = sys::stat_of(STDERR_FILENO);
  const auto is_same = [&](int fd) {
    const struct stat other = sys::stat_of(fd);
    return other.st_dev == errors.st_dev && other.st_ino == errors.st_ino;
  };
  return is_same(STDOUT_FILENO) || (is_same(STDIN_FILENO) && ::isatty(STDIN_FILENO) == 0);
}

class AcpSession : public supervisor::RunningFeature {
 public:
  explicit AcpSession(const supervisor::RunContext& context) {
    const bool is_shared = is_stderr_shared();
    if (is_shared) {
      context.job.give(STDERR_FILENO,
                       sys::own(::open("/dev/null", O_WRONLY | O_CLOEXEC), "open /dev/null"));
    }
    {
      auto [ours, theirs] = RelayChannel::pair();
      relay_.emplace(sys::Spawn{.argv = {"jail", kRelaySubcommand},
                                .streams = {theirs.fd(), -1, is_shared ? -1 : STDERR_FILENO}});
      channel_ = std::move(ours);
    }
    sys::Pipe input = sys::make_pipe();
    sys::Pipe output = sys::make_pipe();
    // Only its owner can reopen a pipe as /dev/stdout.
    const host::Ids& ids = context.plan.facts.host_ids;
    for (const int fd : {input.read.get(), output.write.get()})
      std::ignore = ::fchown(fd, ids.uid, ids.gid);
    RelayAcp streams;
    streams.from_editor = copy_of_stream(STDIN_FILENO);
    streams.to_editor = copy_of_stream(STDOUT_FILENO);
    streams.from_agent = std::move(output.read);
    streams.to_agent = std::move(input.write);
    channel_.send(std::move(streams));
    const auto started = channel_.expect<RelayStarted>();
    if (!started || !started->error.empty())
      throw sys::Error("cannot start the ACP relay: " + (started ? started->error : "it died"));
    context.job.give(STDIN_FILENO, std::move(input.read));
    context.job.give(STDOUT_FILENO, std::move(output.write));
  }

  void on_jail_ended() override {
    pollfd ended{.fd = channel_.fd(), .events = POLLIN};
    sys::retry([&] { return ::poll(&ended, 1, kDrainMilliseconds); });
  }

 private:
  RelayChannel channel_;
  std::optional<supervisor::ChildProcess> relay_;
};

}  // namespace

std::optional<policy::Origin> speaks_acp(const plan::PartialPlan& plan) {
  if (plan.request.bare || plan.request.side_jail) return {};
  const Editor& editor = plan.settings<Editor>();
  if (editor.acp.value) return editor.acp.origin;
  const auto word = find_word(editor.acp_words, plan.request.argv);
  return word ? std::optional(word->origin) : std::nullopt;
}

std::unique_ptr<supervisor::RunningFeature> start_acp(const supervisor::RunContext& context) {
  if (!speaks_acp(context.plan)) return nullptr;
  const bool is_detached = context.job.line() != nullptr && context.job.relay() == nullptr;
  const sys::Strings& argv = context.plan.request.argv;
  if (is_detached || sys::contains(argv, "--help") || sys::contains(argv, "-h")) return nullptr;
  // The command could write past the relay, through /dev/tty.
  if (::isatty(STDOUT_FILENO) != 0)
    throw sys::Error("cannot relay ACP to a terminal", "have the editor connect by pipes");
  return std::make_unique<AcpSession>(context);
}

}  // namespace jail::editors
