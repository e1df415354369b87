#include "support/sessions.h"

#include <fcntl.h>
#include <sys/socket.h>

#include "supervisor/session/listing.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::test {

using nlohmann::json;

Sessions::~Sessions() {
  for (const json& each : json::parse(scene_.jail({"sessions", "--json"}).out, nullptr, false)) {
    if (each.is_object()) scene_.jail({"stop", "--grace", "0", each["id"].get<std::string>()});
  }
}

std::string Sessions::start(const std::string& name, const Strings& arguments) const {
  const Result result = scene_.jail(Strings{"-d", "--name", name} + arguments);
  if (!result) throw sys::Error("the session did not start: " + result.err);
  return std::string(sys::trim(result.out));
}

json Sessions::entry(const std::string& word) const {
  json found;
  for (const json& each : json::parse(scene_.jail({"sessions", "--all", "--json"}).out)) {
    if (each["name"] == word || each["id"] == word) found = each;
  }
  return found;
}

void Sessions::await(const std::string& name, const std::string& pattern) const {
  const Result result = scene_.jail({"wait", name, "--for", pattern, "--timeout", "50s"});
  if (!result) throw sys::Error(result.err + screen(name));
}

Result Sessions::sh(const std::string& name, const std::string& script) const {
  return scene_.jail({"enter", name, "--", "sh", "-c", script});
}

Control::Control(const std::string& socket)
    : socket_(sys::own(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), "make a socket")) {
  const timeval patience{kPatience.count(), 0};
  ::setsockopt(socket_.get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  if (!supervisor::reach_socket(socket_.get(), sys::open_directory(sys::parent_of(socket)).get(),
                                sys::name_of(socket), false)) {
    sys::throw_errno("connect to", socket);
  }
}

void Control::write(const std::string& bytes) const {
  ::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
}

bool Control::fill() {
  std::array<char, 65536> bytes;
  const ssize_t size = ::recv(socket_.get(), bytes.data(), bytes.size(), 0);
  if (size < 0 && errno == EAGAIN) throw sys::Error("no answer came after: " + input_);
  input_.append(bytes.data(), std::max<ssize_t>(size, 0));
  return size > 0;
}

json Control::read() {
  while (input_.find('\n') == std::string::npos) {
    if (!fill()) return nullptr;
  }
  const std::string line = input_.substr(0, input_.find('\n') + 1);
  input_.erase(0, line.size());
  return json::parse(line);
}

json Control::call(const std::string& method, const std::string& params) {
  write(sys::format(R"({{"jsonrpc":"2.0","id":7,"method":"{}","params":{}}})", method, params) +
        "\n");
  return read();
}

std::string Control::expect(const std::string& text) {
  while (input_.find(text) == std::string::npos) {
    if (!fill()) throw sys::Error("the stream ended before " + text);
  }
  return std::exchange(input_, {});
}

}  // namespace jail::test
