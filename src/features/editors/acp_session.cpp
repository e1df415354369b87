#include "features/editors/acp_session.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "features/agent_settings/filter.h"
#include "features/editors/ide_files.h"
#include "features/editors/relay_protocol.h"
#include "features/editors/settings.h"
#include "ipc/task_channel.h"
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

/// Looks for secrets in `words` as it would in the agent's own settings.
bool has_secret(const plan::Plan& plan, const sys::Strings& words) {
  agent_settings::SettingsFilter filter(plan);
  const host::Json entry = {{"args", words}};
  const std::string all = sys::join(words, "\n");
  return filter.document(entry, "the editor") != entry ||
         std::ranges::any_of(plan.total.secrets, [&](const plan::Secret& known) {
           return agent_settings::is_distinctive(known.value) && all.find(known.value) != all.npos;
         });
}

class AcpSession : public supervisor::RunningFeature {
 public:
  explicit AcpSession(const supervisor::RunContext& context) : context_(context), files_(context) {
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
    answering_.spawn(answer_relay());
  }

  void on_jail_ended() override {
    // From now on the relay's questions fail, and it goes on with the command's last output.
    ::shutdown(channel_.fd(), SHUT_WR);
    pollfd ended{.fd = channel_.fd(), .events = POLLRDHUP};
    sys::retry([&] { return ::poll(&ended, 1, kDrainMilliseconds); });
  }

 private:
  sys::Task<> answer_relay() {
    ipc::TaskChannel<RelayOrder, RelayReport> channel(context_.loop, ipc::duplicate(channel_.fd()),
                                                      kMaxRelayReportSize);
    for (;;) {
      const std::optional<RelayReport> report = co_await channel.receive();
      if (!report) co_return;
      RelayOrder answer = PathAnswer();
      if (const auto* question = std::get_if<SecretQuestion>(&*report))
        answer = SecretAnswer{has_secret(context_.plan, question->words)};
      if (const auto* question = std::get_if<PathQuestion>(&*report))
        answer = PathAnswer{files_.answer({PathQuestion::Use::attach, question->path})};
      co_await channel.send(answer);
    }
  }

  const supervisor::RunContext& context_;
  IdeFiles files_;
  RelayChannel channel_;
  std::optional<supervisor::ChildProcess> relay_;
  sys::TaskGroup answering_;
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
