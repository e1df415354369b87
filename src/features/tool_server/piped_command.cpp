#include "features/tool_server/piped_command.h"

#include <fcntl.h>

#include <array>

#include "cli/target.h"
#include "features/tool_server/bounded_text.h"
#include "terminal/pty_master.h"

namespace jail::tool_server {
namespace {

using PipeBuffer = std::array<char, 65536>;

/// Returns nothing at the end of the stream, and "" if no bytes are waiting.
std::optional<std::string_view> read_pipe(const sys::Fd& pipe, PipeBuffer& buffer) {
  const ssize_t size = sys::retry([&] { return ::read(pipe.get(), buffer.data(), buffer.size()); });
  if (size == 0 || (size < 0 && errno != EAGAIN)) return std::nullopt;
  return std::string_view(buffer.data(), std::max<ssize_t>(size, 0));
}

/// Makes a pipe for `stream`, and returns the server's end. The command's user gets the pipe, since
/// only its owner can reopen it as /dev/stdout.
sys::Fd attach_pipe(sandbox::order::Exec::Stream& stream, bool is_input, host::Ids owner) {
  sys::Pipe pipe = sys::make_pipe();
  if (owner.uid != ::geteuid()) std::ignore = ::fchown(pipe.read.get(), owner.uid, owner.gid);
  stream.kind = sandbox::Inheritance::Stream::same;
  stream.file = std::move(is_input ? pipe.read : pipe.write);
  sys::Fd ours = std::move(is_input ? pipe.write : pipe.read);
  sys::check(::fcntl(ours.get(), F_SETFL, O_NONBLOCK), "set up a pipe");
  return ours;
}

sys::Task<> feed_pipe(sys::Loop& loop, sys::Fd pipe, std::string input) {
  const sys::Fd closed_at_end = std::move(pipe);
  sys::Watch watch(loop, closed_at_end.get());
  while (terminal::write_some(closed_at_end.get(), input) && !input.empty())
    co_await sys::Ready(watch, &sys::Watch::when_writable);
}

sys::Task<> discard_pipe(sys::Loop& loop, sys::Fd pipe) {
  // The server is outside the jail's limits, so a flood must not keep it busy.
  constexpr std::chrono::milliseconds kPause{5};
  sys::Watch watch(loop, pipe.get());
  for (PipeBuffer buffer; read_pipe(pipe, buffer);) {
    co_await sys::sleep(loop, kPause);
    co_await sys::Ready(watch, &sys::Watch::when_readable);
  }
}

class CollectedOutput {
 public:
  CollectedOutput(sys::Fd pipe, size_t limit) : pipe_(std::move(pipe)), text_(limit) {}

  sys::Task<> collect(sys::Loop& loop, std::string& status) {
    constexpr size_t kMaxStatusSize = 200;
    sys::Watch watch(loop, pipe_.get());
    for (;;) {
      co_await sys::Ready(watch, &sys::Watch::when_readable);
      const auto bytes = read_pipe(pipe_, buffer_);
      if (!bytes) co_return;
      text_.add(*bytes);
      const std::string_view lines = sys::trim(*bytes);
      if (!lines.empty()) status = lines.substr(lines.find_last_of("\r\n") + 1, kMaxStatusSize);
    }
  }

  /// Takes what is still in the pipe, once collect() has been cancelled.
  const BoundedText& finish(sys::Loop& loop, sys::TaskGroup& background) {
    constexpr size_t kMaxDiscardedPipes = 128;
    // A process that the command has left behind could write for ever.
    for (ssize_t rest = ::fcntl(pipe_.get(), F_GETPIPE_SZ); rest > 0;) {
      const auto bytes = read_pipe(pipe_, buffer_);
      if (!bytes) return text_;
      if (bytes->empty()) break;
      text_.add(*bytes);
      rest -= std::ssize(*bytes);
    }
    if (background.size() < kMaxDiscardedPipes)
      background.spawn(discard_pipe(loop, std::move(pipe_)));
    return text_;
  }

 private:
  sys::Fd pipe_;
  BoundedText text_;
  PipeBuffer buffer_;
};

}  // namespace

sys::Task<Json> run_piped(sys::Loop& loop, sessions::Entrance entrance, PipedCommand command,
                          sys::TaskGroup& background, std::string& status) {
  sandbox::order::Exec::Streams streams{};
  sys::Fd input =
      command.input.empty() ? sys::Fd() : attach_pipe(streams.input, true, entrance.ids);
  CollectedOutput output(attach_pipe(streams.output, false, entrance.ids), command.max_output);
  CollectedOutput errors(attach_pipe(streams.errors, false, entrance.ids), command.max_output);
  Program program(loop, std::move(entrance.leader));
  co_await program.load(command.argv, command.directory, std::move(streams));
  {
    sys::TaskGroup pipes;
    if (input) pipes.spawn(feed_pipe(loop, std::move(input), std::move(command.input)));
    pipes.spawn(output.collect(loop, status));
    pipes.spawn(errors.collect(loop, status));
    auto running = program.run();
    co_await sys::run_for(loop, command.timeout, running);
  }

  Json result;
  if (program.has_ended()) {
    program.describe_end(result);
  } else {
    program.kill();
    result["exit_code"] = cli::kTimedOut;
    result["timed_out"] = true;
  }
  const BoundedText& out = output.finish(loop, background);
  const BoundedText& err = errors.finish(loop, background);
  result["stdout"] = out.text();
  result["stderr"] = err.text();
  result["cut"] = out.is_cut() || err.is_cut();
  co_return result;
}

}  // namespace jail::tool_server
