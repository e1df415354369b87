#include "supervisor/session/call.h"

#include <poll.h>
#include <sys/wait.h>

#include "plan/redactor.h"
#include "sys/format.h"

namespace jail::supervisor {
namespace {

[[noreturn]] void reject(const char* name, std::string_view wanted) {
  throw RpcError(RpcError::wrong_parameters, sys::format("\"{}\" must be {}", name, wanted));
}

Json time_of(int64_t microseconds) {
  const time_t seconds = microseconds / 1'000'000;
  tm parts{};
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%FT%TZ", ::gmtime_r(&seconds, &parts));
  return text.data();
}

}  // namespace

std::string Call::text(const char* name, std::optional<std::string> otherwise) const {
  if (!params.contains(name) && otherwise) return std::move(*otherwise);
  if (!params.contains(name) || !params[name].is_string()) reject(name, "a string");
  return params[name];
}

int64_t Call::number(const char* name, int64_t least, int64_t most,
                     std::optional<int64_t> otherwise) const {
  if (!params.contains(name) && otherwise) return *otherwise;
  const bool whole = params.contains(name) && params[name].is_number_integer();
  const int64_t value = whole ? params[name].get<int64_t>() : least - 1;
  if (value < least || value > most)
    reject(name, sys::format("a whole number from {} to {}", least, most));
  return value;
}

bool Call::flag(const char* name) const {
  if (params.contains(name) && !params[name].is_boolean()) reject(name, "true or false");
  return params.value(name, false);
}

sys::Strings Call::list(const char* name) const {
  if (!params.contains(name)) return {};
  const Json& items = params[name];
  if (!items.is_array() || !std::all_of(items.begin(), items.end(), std::mem_fn(&Json::is_string)))
    reject(name, "a list of strings");
  return items;
}

sys::Task<> Call::abandoned() const {
  co_await socket.readable();
  // After its next request, or a half-close, the socket stays readable.
  for (pollfd hang_up{socket.fd(), 0, 0}; ::poll(&hang_up, 1, 0) == 0;)
    co_await sys::sleep(session.context.loop, std::chrono::seconds(10));
}

Json describe_status(int status) {
  return {{"exit_code", Outcome{.status = status}.exit_code()},
          {"signal", WIFSIGNALED(status) ? Json(WTERMSIG(status)) : Json()}};
}

Json describe_record(const Record& record) {
  const auto or_null = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  Json described = {{"id", record.id},
                    {"name", or_null(record.name)},
                    {"project", or_null(record.project)},
                    // An earlier version of jail stored the arguments with their secrets.
                    {"command", plan::Redactor::standard().command(record.argv)},
                    {"detached", record.detached},
                    {"started", time_of(record.started)}};
  if (!record.status) return described;
  described["ended"] = time_of(record.ended);
  described.update(describe_status(*record.status));
  return described;
}

}  // namespace jail::supervisor
