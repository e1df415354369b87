#include "features/tool_server/program.h"

#include <sys/wait.h>

#include "supervisor/outcome.h"

namespace jail::tool_server {

sys::Task<> Program::load(sys::Strings argv, std::string directory,
                          sandbox::order::Exec::Streams streams) {
  // A leader would run the program elsewhere if the directory is missing. The shell fails instead.
  if (!directory.empty()) {
    argv.insert(argv.begin(), {"/bin/sh", "-c", R"(cd -- "$1" && shift && exec "$@")", "sh",
                               directory.starts_with('/') ? directory : "./" + directory});
  }
  sandbox::order::Exec exec;
  exec.argv = std::move(argv);
  exec.streams = std::move(streams);
  const sandbox::Order order = std::move(exec);
  co_await leader_.send(order);
}

sys::Task<sys::Fd> Program::receive_terminal() {
  std::optional<sandbox::Report> report = co_await leader_.receive();
  if (!report) throw sys::Error("the jail has ended");
  if (const auto* failure = std::get_if<sys::Error>(&*report)) throw sys::Error(*failure);
  auto* handover = std::get_if<sandbox::report::Handover>(&*report);
  if (handover == nullptr) ipc::throw_malformed("it comes out of turn");
  co_return std::move(handover->file);
}

sys::Task<> Program::run() {
  const sandbox::Order start = sandbox::order::Start{.foreground = true};
  const sandbox::Order resume = sandbox::order::Resume{.foreground = true};
  try {
    co_await leader_.send(start);
    while (!status_) {
      const std::optional<sandbox::Report> report = co_await leader_.receive();
      if (!report) break;
      if (const auto* exited = std::get_if<sandbox::report::Exited>(&*report))
        status_ = exited->status;
      if (const auto* failure = std::get_if<sys::Error>(&*report)) failure_ = failure->what();
      // After Ctrl-Z, no shell is there to bring the program back.
      const auto* stopped = std::get_if<sandbox::report::Stopped>(&*report);
      if (stopped != nullptr && stopped->signal == SIGTSTP) co_await leader_.send(resume);
    }
  } catch (const sys::Error& error) {
    failure_ = error.what();
    kill();
  }
  has_ended_ = true;
}

void Program::kill() const { ::shutdown(socket_, SHUT_RDWR); }

void Program::describe_end(Json& result) const {
  constexpr size_t kMaxFailureSize = 1000;
  const int status = status_.value_or(SIGKILL);
  result["exit_code"] = supervisor::Outcome{.status = status}.exit_code();
  if (WIFSIGNALED(status)) result["signal"] = WTERMSIG(status);
  if (!failure_.empty()) result["error"] = failure_.substr(0, kMaxFailureSize);
  if (failure_.empty() && !status_) result["error"] = "it was killed, or its jail has ended";
}

}  // namespace jail::tool_server
