#include "features/editors/relay_process.h"

#include <fcntl.h>
#include <sys/resource.h>

#include <array>
#include <csignal>

#include "features/editors/acp_filter.h"
#include "features/editors/ide_filter.h"
#include "features/editors/websocket.h"
#include "sandbox/proxy_confinement.h"
#include "sys/task.h"

namespace jail::editors {
namespace {

constexpr rlim_t kMaxRelayMemory = rlim_t{1} << 30;
constexpr size_t kMaxNotes = 100;

/// One descriptor: a pipe, a socket or a file.
class RelayEnd {
 public:
  RelayEnd(sys::Loop& loop, sys::Fd fd)
      : fd_(std::move(fd)), watch_(std::in_place, loop, fd_.get()) {
    ::fcntl(fd_.get(), F_SETFL, ::fcntl(fd_.get(), F_GETFL) | O_NONBLOCK);
  }

  /// Adds to `input`. False at the end.
  sys::Task<bool> fill() {
    for (;;) {
      co_await sys::Ready(*watch_, &sys::Watch::when_readable);
      const ssize_t count = ::read(fd_.get(), buffer_.data(), buffer_.size());
      if (count > 0) input.append(buffer_.data(), count);
      if (count >= 0 || errno != EAGAIN) co_return count > 0;
    }
  }

  /// Queues the bytes, and returns at once. They are dropped if the peer takes no more.
  void send(std::string_view bytes) {
    if (output_.size() - sent_ > kMaxRpcSize) throw sys::Error("its messages are not being read");
    output_ += bytes;
    flush();
  }
  /// Waits until all that is queued has been written. One coroutine at a time may wait.
  sys::Task<> drain() {
    if (output_.empty()) co_return;
    const auto drained = drained_ = std::make_shared<sys::Event>();
    co_await drained->wait();
  }
  void close() {
    watch_.reset();
    fd_.reset();
  }

  std::string input;

 private:
  void flush() {
    while (sent_ < output_.size() && fd_) {
      const ssize_t count = ::write(fd_.get(), output_.data() + sent_, output_.size() - sent_);
      if (count < 0 && errno == EAGAIN) return watch_->when_writable([this] { on_writable(); });
      if (count < 0) break;
      sent_ += count;
    }
    output_.clear();
    sent_ = 0;
  }
  void on_writable() {
    flush();
    if (const auto drained = drained_; drained && output_.empty()) drained->set();
  }

  sys::Fd fd_;
  std::optional<sys::Watch> watch_;
  std::array<char, size_t{64} << 10> buffer_{};
  std::string output_;
  size_t sent_ = 0;
  std::shared_ptr<sys::Event> drained_;
};

void print_note(const std::string& note) {
  static size_t count = 0;
  if (++count > kMaxNotes) return;
  const std::string line = "jail: " + sys::printable(note) + "\n";
  std::ignore = ::write(STDERR_FILENO, line.data(), line.size());
}

/// The process ends with `task`. Exit handlers may make calls that its filter forbids.
sys::Task<> exit_after(sys::Task<> task) {
  try {
    co_await task;
  } catch (const std::exception& error) {
    print_note(std::string("the connection to the editor has ended: ") + error.what());
  }
  ::_exit(0);
}

template <class Answer>
std::optional<Answer> ask(const RelayChannel::Peer& supervisor, const RelayReport& question) {
  supervisor.send(question);
  char first = 0;  // The channel would wait with poll(2), which this process may not call.
  sys::retry([&] { return ::recv(supervisor.fd(), &first, 1, MSG_PEEK); });
  return supervisor.expect<Answer>();
}

std::string ask_path(const RelayChannel::Peer& supervisor, const PathQuestion& question) {
  return ask<PathAnswer>(supervisor, question).value_or(PathAnswer()).path;
}

AcpJudge judge_by(const RelayChannel::Peer& supervisor) {
  const auto may_attach = [&supervisor](const std::string& path) {
    return !ask_path(supervisor, {PathQuestion::Use::attach, path}).empty();
  };
  const auto has_secret = [&supervisor](const sys::Strings& words) {
    size_t size = 0;
    for (const auto& word : words) size += word.size() + sizeof(size_t);
    if (size > kMaxRelayReportSize / 2) return true;
    const auto answer = ask<SecretAnswer>(supervisor, SecretQuestion{words});
    return !answer || answer->has_secret;
  };
  return {may_attach, has_secret};
}

class AcpRelay {
 public:
  AcpRelay(sys::Loop& loop, RelayAcp streams, AcpJudge judge)
      : judge_(std::move(judge)),
        from_editor_(loop, std::move(streams.from_editor)),
        to_editor_(loop, std::move(streams.to_editor)),
        from_agent_(loop, std::move(streams.from_agent)),
        to_agent_(loop, std::move(streams.to_agent)) {}

  /// Ends once the editor has all of the command's output.
  sys::Task<> run() {
    auto inward = pump(from_editor_, to_agent_, std::bind_front(acp_from_editor, judge_));
    auto outward = pump(from_agent_, to_editor_, acp_from_agent);
    co_await sys::Either(inward, outward);
    if (inward.done()) co_await inward;
    co_await outward;
  }

 private:
  sys::Task<> pump(RelayEnd& from, RelayEnd& to, std::function<Routed(const std::string&)> filter) {
    for (bool is_open = true; is_open;) {
      const size_t searched = from.input.size();
      is_open = co_await from.fill();
      if (!is_open) from.input += '\n';
      size_t start = 0;
      for (size_t end = from.input.find('\n', searched); end != std::string::npos;
           end = from.input.find('\n', start)) {
        deliver(filter(from.input.substr(start, end - start)));
        start = end + 1;
      }
      from.input.erase(0, start);
      if (from.input.size() > kMaxRpcSize) throw sys::Error("a message is longer than 64 MiB");
      co_await to.drain();
    }
    to.close();
  }

  void deliver(const Routed& routed) {
    for (const auto& note : routed.notes) print_note(note);
    for (const auto& message : routed.to_editor) to_editor_.send(message + "\n");
    for (const auto& message : routed.to_agent) to_agent_.send(message + "\n");
  }

  AcpJudge judge_;
  RelayEnd from_editor_;
  RelayEnd to_editor_;
  RelayEnd from_agent_;
  RelayEnd to_agent_;
};

class IdeRelay {
 public:
  IdeRelay(sys::Loop& loop, RelayIde sockets, const RelayChannel::Peer& supervisor)
      : editor_(loop, std::move(sockets.editor)),
        agent_(loop, std::move(sockets.agent)),
        filter_(std::bind_front(ask_path, std::cref(supervisor)), ::getppid()) {}

  sys::Task<> run() {
    const std::string request = co_await read_head(agent_);
    if (request.empty()) co_return;  // Agents connect only to see whether the port is open.
    const std::string response = co_await read_head(editor_);
    if (!response.starts_with("HTTP/1.1 101")) throw sys::Error("the IDE has refused it");
    agent_.send(accept_websocket(request));
    auto outward = pump(agent_, editor_, &IdeFilter::from_agent);
    auto inward = pump(editor_, agent_, &IdeFilter::from_editor);
    co_await sys::Either(outward, inward);
  }

 private:
  static sys::Task<std::string> read_head(RelayEnd& from) {
    for (;;) {
      if (auto head = take_head(from.input)) co_return std::move(*head);
      const bool is_open = co_await from.fill();
      if (!is_open) co_return std::string();
    }
  }

  sys::Task<> pump(RelayEnd& from, RelayEnd& to, Routed (IdeFilter::*filter)(const std::string&)) {
    FrameReader reader;
    for (bool is_open = true; is_open;) {
      while (const auto frame = reader.take(from.input)) {
        if (frame->opcode == Opcode::close) co_return send(from, Opcode::close, "");
        if (frame->opcode == Opcode::ping) send(from, Opcode::pong, frame->payload);
        if (frame->opcode != Opcode::text) continue;
        const Routed routed = (filter_.*filter)(frame->payload);
        for (const auto& message : routed.to_editor) send(editor_, Opcode::text, message);
        for (const auto& message : routed.to_agent) send(agent_, Opcode::text, message);
      }
      co_await to.drain();
      is_open = co_await from.fill();
    }
  }

  void send(RelayEnd& to, Opcode opcode, std::string_view payload) {
    to.send(encode_frame(opcode, payload, &to == &editor_));
  }

  RelayEnd editor_;
  RelayEnd agent_;
  IdeFilter filter_;
};

}  // namespace

int serve_relay() {
  std::signal(SIGPIPE, SIG_IGN);
  const rlimit memory{kMaxRelayMemory, kMaxRelayMemory};
  ::setrlimit(RLIMIT_DATA, &memory);
  const RelayChannel::Peer supervisor{sys::Fd(STDIN_FILENO)};
  std::optional<RelayOrder> order = supervisor.receive();
  if (!order) return 1;
  sys::Loop loop;
  std::optional<AcpRelay> acp;
  std::optional<IdeRelay> ide;
  if (auto* streams = std::get_if<RelayAcp>(&*order)) {
    acp.emplace(loop, std::move(*streams), judge_by(supervisor));
  } else {
    ide.emplace(loop, std::get<RelayIde>(std::move(*order)), supervisor);
  }
  try {
    sandbox::confine_proxy();
  } catch (const sys::Error& error) {
    supervisor.send(RelayStarted{error.what()});
    ::_exit(1);
  }
  supervisor.send(RelayStarted{});
  auto whole = exit_after(acp ? acp->run() : ide->run());
  whole.start();
  loop.run();
  ::_exit(1);
}

}  // namespace jail::editors
