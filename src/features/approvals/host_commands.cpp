#include "features/approvals/host_commands.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "features/approvals/host_run_protocol.h"
#include "features/approvals/image_paste.h"
#include "features/approvals/settings.h"
#include "features/audit/log.h"
#include "host/exec.h"
#include "ipc/task_channel.h"
#include "net/listener.h"
#include "supervisor/child_process.h"
#include "sys/command_line.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::approvals {
namespace {

using HostRunClient = ipc::TaskChannel<host_run::Reply, host_run::Request>;

constexpr size_t kMaxClients = 8;
constexpr size_t kMaxNameSize = 64;
constexpr std::chrono::seconds kTimeToAsk{5};

/// The pipe for the host command's stdout or stderr.
struct OutputPipe {
  OutputPipe() {
    sys::Pipe pipe = sys::make_pipe();
    ours = std::move(pipe.read);
    theirs = std::move(pipe.write);
    ::fcntl(ours.get(), F_SETFL, O_NONBLOCK);
  }

  /// All that is in the pipe, whose capacity the writer can raise. While `theirs` is open, the
  /// stream has no end.
  std::string read() const {
    int waiting = 0;
    ::ioctl(ours.get(), FIONREAD, &waiting);
    std::string bytes(waiting, '\0');
    const ssize_t size = ::read(ours.get(), bytes.data(), bytes.size());
    bytes.resize(std::max<ssize_t>(size, 0));
    return bytes;
  }

  sys::Fd ours;
  sys::Fd theirs;
};

sys::Task<> readable(sys::Loop& loop, int fd) {
  sys::Watch watch(loop, fd);
  co_await sys::Ready(watch, &sys::Watch::when_readable);
}

sys::Task<> either_readable(sys::Loop& loop, int first, int second) {
  auto one = readable(loop, first);
  auto other = readable(loop, second);
  co_await sys::Either(one, other);
}

sys::Task<> send_output(HostRunClient& client, bool is_stderr, std::string bytes) {
  constexpr size_t kPieceSize = 65536;
  for (size_t at = 0; at < bytes.size(); at += kPieceSize) {
    const host_run::Reply output = host_run::Output{is_stderr, bytes.substr(at, kPieceSize)};
    co_await client.send(output);
  }
}

class HostCommands : public supervisor::RunningFeature {
 public:
  HostCommands(const supervisor::RunContext& context, Questions* questions)
      : context_(context),
        questions_(questions),
        loop_(context.loop),
        listener_(loop_, context.listen(sys::name_of(host_run::kSocket), SOCK_SEQPACKET),
                  [this](sys::Fd client) {
                    if (clients_.size() < kMaxClients) clients_.spawn(serve(std::move(client)));
                  }) {}

 private:
  sys::Task<> serve(sys::Fd fd) {
    HostRunClient client(loop_, std::move(fd), host_run::kMaxRequestSize);
    auto reading = client.receive();
    co_await sys::run_for(loop_, kTimeToAsk, reading);
    if (!reading.done() || reading.failed()) co_return;
    const std::optional<host_run::Request> request = co_await reading;
    if (!request) co_return;
    host_run::Reply last;
    try {
      const HostCommand& command = named(request->name);
      // Throws now, so the user is not asked about a command that cannot run.
      program_of(command, *context_.current_plan);
      co_await approve(command);
      const int status = co_await run(command, client);
      last = host_run::Exited{supervisor::Outcome{.status = status}.exit_code()};
    } catch (const sys::Error& error) {
      last = sys::Error(error.what());
    }
    co_await client.send(last);
  }

  const HostCommand& named(const std::string& name) const {
    sys::Strings names;
    for (const auto& [command, origin] : context_.plan.found<Approvals>().host_commands) {
      if (command.name == name) return command;
      names.push_back(command.name);
    }
    throw sys::Error(sys::format("there is no host command called \"{}\"; there are: {}",
                                 name.substr(0, kMaxNameSize), sys::join(names, ", ")));
  }

  host::HostProgram program_of(const HostCommand& command, const plan::Plan& plan) const try {
    auto program = host::HostProgram::find(command.command, plan.paths);
    if (!program)
      throw sys::Error(command.command.front() + " is not installed on your machine",
                       "install it outside the jail, or correct the [[host_command]]");
    return std::move(*program);
  } catch (const sys::Error&) {
    record(command, false);
    throw;
  }

  sys::Task<> approve(const HostCommand& command) {
    bool allowed = !command.ask;

    if (command.ask && questions_ != nullptr && !barred_.contains(command.name)) {
      const Topic topic{.kind = "host_command", .subject = command.name};
      auto asking = questions_->ask(question_for(command), topic);
      const std::optional<size_t> choice = co_await asking;
      allowed = choice == 0U;
      if (choice == 2U) barred_.insert(command.name);
    }
    record(command, allowed);
    if (allowed) co_return;
    throw sys::Error(
        sys::format("{} needs the user's approval, and {}", command.name,
                    questions_ != nullptr ? "did not get it" : "this run does not ask"));
  }

  void record(const HostCommand& command, bool allowed) const {
    audit::record(context_, audit::Event("host_command")
                                .text("name", command.name)
                                .list("argv", audit::redacted(context_, command.command))
                                .flag("allowed", allowed));
  }

  static terminal::Question question_for(const HostCommand& command) {
    return {sys::format("run {} outside the jail?", command.name),
            {sys::command_line(command.command)},
            {"Yes, once", "No", "No, and stop asking for it in this session"}};
  }

  /// The host command runs to its end even if the client disconnects, but is killed when the
  /// session ends.
  sys::Task<int> run(const HostCommand& command, HostRunClient& client) {
    const OutputPipe out;
    const OutputPipe errors;
    bool unchecked = command.name == kImagePaste;
    // It is checked anew, since a path may have been granted while the question waited.
    const host::HostProgram program = program_of(command, *context_.current_plan);
    supervisor::ChildProcess process(program.to_spawn({-1, out.theirs.get(), errors.theirs.get()}));
    const sys::Fd handle =
        sys::own(::syscall(SYS_pidfd_open, process.pid(), 0), "watch", program.path());
    auto end = readable(loop_, handle.get());
    for (bool last = false; !last;) {
      auto output = either_readable(loop_, out.ours.get(), errors.ours.get());
      co_await sys::Either(end, output);
      last = end.done();
      const std::string bytes = out.read();
      if (unchecked && !bytes.empty() && !starts_as_image(bytes)) break;
      unchecked = unchecked && bytes.empty();
      co_await send_output(client, false, bytes);
      co_await send_output(client, true, errors.read());
    }
    if (unchecked) throw sys::Error("the clipboard holds no image");
    co_return process.wait();
  }

  const supervisor::RunContext& context_;
  Questions* questions_;
  sys::Loop& loop_;
  std::set<std::string> barred_;
  sys::TaskGroup clients_;
  net::Listener listener_;
};

}  // namespace

std::unique_ptr<supervisor::RunningFeature> start_host_commands(
    const supervisor::RunContext& context, Questions* questions) {
  if (context.plan.found<Approvals>().host_commands.empty()) return nullptr;
  return std::make_unique<HostCommands>(context, questions);
}

}  // namespace jail::approvals
