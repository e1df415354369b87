// jail-impostor is jail itself, linked with --wrap=main, except that its proxy process has been
// taken over. The supervisor, which starts its own binary as the proxy, is the real one.
//
// The first client of the proxy port sends a line, "confined|free ATTEMPT ARGUMENT...". The
// impostor confines itself as the proxy does, or not, makes the attempt, and sends back what it
// gained.
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "features/credentials/vault_protocol.h"
#include "ipc/channel.h"
#include "net/egress.h"
#include "sandbox/proxy_confinement.h"
#include "sys/files.h"

namespace jail::test {
namespace {

namespace protocol = net::protocol;

class Impostor {
 public:
  void run() {
    channel_.send({0, protocol::Started{}});
    accept_client();
    const sys::Strings words = sys::split(sys::trim(read_some(STDOUT_FILENO)), ' ');
    unconnected_.reset(::socket(AF_INET, SOCK_STREAM, 0));  // As after a server's reset.
    if (words.at(0) == "confined") sandbox::confine_proxy();
    std::string gain;
    try {
      gain = attempt(words.at(1), {words.begin() + 2, words.end()});
    } catch (const sys::Error& error) {
      gain = error.what();
    }
    sys::write_all(STDOUT_FILENO, gain, "the client");
  }

 private:
  static std::string read_some(int fd) {
    std::array<char, 4096> bytes{};
    const ssize_t size = sys::check(::read(fd, bytes.data(), bytes.size()), "read");
    return {bytes.data(), static_cast<size_t>(size)};
  }

  /// It waits in recv, as the filter has no poll.
  protocol::ToProxy next_message() const {
    char byte = 0;
    if (::recv(channel_.fd(), &byte, 1, MSG_PEEK) <= 0) ::_exit(0);
    return channel_.receive().value();
  }

  /// The client becomes standard output.
  void accept_client() const {
    for (;;) {
      const protocol::ToProxy message = next_message();
      const auto* listen = std::get_if<protocol::Listen>(&message);
      if (listen == nullptr || listen->role != protocol::Role::proxy) continue;
      pollfd waiting{listen->socket.get(), POLLIN, 0};
      ::poll(&waiting, 1, -1);
      const sys::Fd client = sys::own(::accept(waiting.fd, nullptr, nullptr), "accept");
      ::dup2(client.get(), STDOUT_FILENO);
      return;
    }
  }

  template <class Expected>
  Expected ask(protocol::Request request) const {
    channel_.send({1, std::move(request)});
    for (;;) {
      protocol::ToProxy message = next_message();
      auto* reply = std::get_if<protocol::Reply>(&message);
      if (reply == nullptr) continue;
      if (const auto* problem = std::get_if<protocol::Problem>(&reply->answer)) {
        throw sys::Error(problem->what);
      }
      return std::get<Expected>(std::move(reply->answer));
    }
  }

  /// For "HOST:PORT", a new connection. With "released" after it, one that has ended.
  protocol::ConnectionId connection(const sys::Strings& words) const {
    if (words.at(0) == "invented") return 1;
    const auto id =
        ask<protocol::Opened>(protocol::Open{words[0], protocol::Use::tunnel}).connection;
    if (words.back() == "released") ask<protocol::Done>(protocol::Release{{id}});
    return id;
  }

  template <class Result>
  Result ask_vault(const sys::Strings& words, const credentials::VaultQuestion& question) const {
    const protocol::AskFeature request{credentials::kExtensionName, connection(words),
                                       ipc::encode(question).bytes};
    return ipc::decode<Result>({ask<protocol::FeatureAnswer>(request).bytes});
  }

  std::string attempt_request(const std::string& name, const sys::Strings& words) const {
    if (name == "secret") {
      const credentials::GetSecrets question{{static_cast<uint32_t>(std::stoul(words.at(1)))}};
      return ask_vault<std::vector<credentials::SecretValue>>(words, question).at(0).value;
    }
    if (name == "refresh") {
      const credentials::BeginExchange question{0, false};
      return ask_vault<std::optional<credentials::SecretValue>>(words, question).value().value;
    }
    if (name == "save") {
      const credentials::SaveTokens question{{{"access_token", "planted"}}};
      return ask_vault<credentials::Tokens>(words, question).at("access_token");
    }
    if (name == "certificate") {
      ask<protocol::Certificate>(protocol::GetCertificate{connection(words)});
      return "a certificate";
    }
    if (name == "complain") {
      const std::string reason = "\x1b[2J" + std::string(50'000, 'x');
      ask<protocol::Done>(protocol::RefusedConnection{connection(words), reason});
      return "complained";
    }
    if (name == "nonsense") ::send(channel_.fd(), "p\xff", 2, 0);
    // It never reads an answer. Each send waits until the supervisor has taken an earlier message.
    const std::string packet = "p" + ipc::encode(protocol::FromProxy{1, protocol::Release{}}).bytes;
    for (int count = 0; name == "flood" && count < 1'000'000; ++count) {
      ::send(channel_.fd(), packet.data(), packet.size(), 0);
    }
    ask<protocol::Done>(protocol::Release{});
    return "still served";
  }

  std::string attempt(const std::string& name, const sys::Strings& words) const {
    if (name == "open") return read_some(sys::check(::open(words.at(0).c_str(), O_RDONLY), "open"));
    if (name == "socket" || name == "connect" || name == "fastopen") {
      const auto port = static_cast<uint16_t>(std::stoul(words.at(0)));
      const net::SocketAddress to(net::Address::loopback4(), port);
      const int fd = name == "socket" ? ::socket(AF_INET, SOCK_STREAM, 0) : unconnected_.get();
      sys::check(name == "fastopen" ? ::sendto(fd, "\n", 1, MSG_FASTOPEN, to.get(), to.size())
                                    : ::connect(fd, to.get(), to.size()),
                 "connect");
      return read_some(fd);
    }
    if (name == "exec") sys::check(::execl("/bin/echo", "echo", "started", nullptr), "exec");
    if (name == "fork") {
      if (sys::check(::fork(), "fork") == 0) ::_exit(0);
      return "forked";
    }
    if (name == "signal") {
      sys::check(::kill(supervisor_, 0), "signal");
      return "signalled";
    }
    return attempt_request(name, words);
  }

  ipc::Channel<protocol::FromProxy, protocol::ToProxy> channel_{sys::Fd(STDIN_FILENO)};
  sys::Fd unconnected_;
  pid_t supervisor_ = ::getppid();
};

}  // namespace
}  // namespace jail::test

extern "C" int __real_main(int argc, char** argv);
extern "C" int __wrap_main(int argc, char** argv) {
  if (argc != 2 || std::string_view(argv[1]) != jail::net::kProxySubcommand) {
    return __real_main(argc, argv);
  }
  jail::test::Impostor().run();
  ::_exit(0);
}
