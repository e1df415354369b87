#include "features/containers/api_relay.h"

#include "sys/files.h"
#include "sys/format.h"
#include "sys/path.h"
#include "sys/unix_socket.h"

namespace jail::containers {
namespace {

/// The texts of two errors, without their first letters, which C writes in upper case and Go in
/// lower.
constexpr std::pair<std::string_view, Trouble> kPhrases[] = {
    {"ead-only file system", Trouble::read_only}, {"o space left on device", Trouble::disk_full}};

/// Podman refuses to attach to a container that cannot start, and the client then prints no cause.
/// After this answer the client asks for the start, and prints why that fails.
constexpr std::string_view kAttached =
    "HTTP/1.1 101 UPGRADED\r\nConnection: Upgrade\r\nUpgrade: tcp\r\n\r\n";

sys::Fd api_socket(int (*call)(int, const std::string&), int flags) {
  sys::Fd socket = net::host_socket(AF_UNIX, SOCK_STREAM | flags, 0);
  sys::check(call(socket.get(), kApiSocket), "open", kApiSocket);
  return socket;
}

/// Encodes `text` as a container's stderr, for a connection whose answer began with `start`.
/// Returns "" unless the connection is attached to a container.
std::string as_container_output(std::string_view start, const std::string& text) {
  const size_t end = start.find("\r\n\r\n");
  if (end == std::string_view::npos || end + 4 == start.size()) return "";
  const std::string head = sys::lower(start.substr(0, end));
  if (head.find("application/vnd.docker.") == std::string::npos ||
      head.find("chunked") != std::string::npos)
    return "";
  // Without a terminal, each piece has a header: its stream's number, and its length.
  constexpr char kStandardError = 2;
  if (static_cast<unsigned char>(start[end + 4]) > kStandardError) return text;
  return kStandardError + std::string(5, '\0') + static_cast<char>(text.size() >> 8) +
         static_cast<char>(text.size()) + text;
}

}  // namespace

sys::Error advice_for(Trouble trouble) {
  if (trouble == Trouble::read_only)
    return sys::Error(
        "containers see the project and the home read-only",
        R"(to let them write a folder of the project, set containers.write = ["FOLDER"] )"
        "in a profile; or use a named volume");
  return sys::Error(
      "a disk is full, which may be the one that holds the images",
      "free some space: docker system prune in the jail, or jail clean --containers outside");
}

sys::Fd listen_for_podman() {
  sys::make_directories(sys::parent_of(kApiSocket), 0755);
  sys::Fd socket = api_socket(sys::bind_unix, 0);
  sys::check(::listen(socket.get(), SOMAXCONN), "listen on", kApiSocket);
  return socket;
}

ApiRelay::ApiRelay(sys::Loop& loop, sys::Fd listener, PortMirror& ports,
                   const EngineChannel::Peer& supervisor)
    : loop_(loop),
      ports_(ports),
      supervisor_(supervisor),
      listener_(loop, std::move(listener), [this](sys::Fd client) {
        constexpr size_t kMaxClients = 1024;
        if (tasks_.size() < kMaxClients) tasks_.spawn(serve(std::move(client)));
      }) {}

sys::Task<> ApiRelay::serve(sys::Fd connection) {
  net::Socket client(loop_, std::move(connection));
  net::Socket podman(loop_, api_socket(sys::connect_unix, SOCK_NONBLOCK));
  ports_.update();  // The command may just have started a server for a container to use.
  co_await client.fill();
  const std::string request = client.input().substr(0, client.input().find('\r'));
  const bool attaches = request.find("/attach?") != std::string::npos;
  auto requests = relay_.copy_stream(client, podman);
  requests.start();
  co_await copy_answers(podman, client, attaches);
}

sys::Task<> ApiRelay::copy_answers(net::Socket& podman, net::Socket& client, bool attaches) {
  constexpr size_t kMaxStart = 1024;
  constexpr size_t kOverlap = 32;
  std::string start;
  std::string recent;
  std::set<Trouble> seen;
  for (;;) {
    const bool has_more = co_await podman.fill();
    if (!has_more) break;
    const std::string piece = std::exchange(podman.input(), {});
    if (attaches && start.empty() &&
        (piece.starts_with("HTTP/1.1 500") || piece.starts_with("HTTP/1.1 409"))) {
      co_await client.write(kAttached);
      co_return;
    }
    // A port is open by the time that the client hears of its container's start.
    if (piece.starts_with("HTTP/")) ports_.update();
    start += piece.substr(0, kMaxStart - start.size());
    recent.erase(0, recent.size() - std::min(recent.size(), kOverlap)) += piece;
    for (const auto& [phrase, trouble] : kPhrases) {
      if (recent.find(phrase) == std::string::npos) continue;
      seen.insert(trouble);
      if (reported_.insert(trouble).second) supervisor_.send(trouble);
    }
    const bool is_taken = co_await client.write(piece);
    if (!is_taken) co_return;
  }
  for (const Trouble trouble : seen) {
    const sys::Error advice = advice_for(trouble);
    const std::string output =
        as_container_output(start, sys::format("jail: {}; {}\r\n", advice.what(), advice.fix()));
    if (!output.empty()) co_await client.write(output);
  }
}

}  // namespace jail::containers
