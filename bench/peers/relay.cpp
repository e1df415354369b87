// usage: relay PORT SERVER_PORT
// The least that a proxy can do: one thread splices between two ports on loopback. It reads no
// request, decides nothing and logs nothing. One pipe serves all, so a slow reader holds up the
// rest.

#include <fcntl.h>
#include <sys/epoll.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <vector>

#include "sockets.h"

namespace {

constexpr int kPipeSize = 1 << 20;

class Relay {
 public:
  Relay(int port, int server_port) : server_(loopback(server_port)) {
    const sockaddr_in address = loopback(port);
    check(bind(listener_, reinterpret_cast<const sockaddr*>(&address), sizeof address), "bind");
    check(listen(listener_, SOMAXCONN), "listen");
    watch(listener_);
    check(pipe(pipe_.data()), "pipe");
    check(fcntl(pipe_[0], F_SETPIPE_SZ, kPipeSize), "size the pipe");
  }

  void turn() {
    std::array<epoll_event, 64> events;
    const int count = epoll_wait(poller_, events.data(), events.size(), -1);
    bool has_client = false;
    for (int i = 0; i < count; ++i) {
      const int fd = events[i].data.fd;
      if (fd == listener_)
        has_client = true;
      else
        move(fd);
    }
    // Last, as it could be given the number of a socket that still has an event in the list.
    if (has_client) join(check(accept(listener_, nullptr, nullptr), "accept"), connect_to(server_));
  }

 private:
  void watch(int fd) {
    epoll_event event{EPOLLIN, {.fd = fd}};
    check(epoll_ctl(poller_, EPOLL_CTL_ADD, fd, &event), "epoll_ctl");
  }

  void join(int a, int b) {
    partner_.at(a) = b;
    partner_.at(b) = a;
    watch(a);
    watch(b);
  }

  void move(int from) {
    const int to = partner_[from];
    if (to == 0) return;
    ssize_t held = splice(from, nullptr, pipe_[1], nullptr, kPipeSize, SPLICE_F_MOVE);
    if (held <= 0) {
      close(from);
      close(to);
      partner_[from] = partner_[to] = 0;
    }
    while (held > 0) held -= check(splice(pipe_[0], nullptr, to, nullptr, held, 0), "splice");
  }

  sockaddr_in server_;
  int listener_ = tcp_socket();
  int poller_ = check(epoll_create1(0), "epoll_create");
  std::array<int, 2> pipe_{};
  std::vector<int> partner_ = std::vector<int>(1 << 16);
};

}  // namespace

int main(int count, char** words) {
  if (count != 3) errx(2, "usage: relay PORT SERVER_PORT");
  std::signal(SIGPIPE, SIG_IGN);
  Relay relay(std::atoi(words[1]), std::atoi(words[2]));
  for (;;) relay.turn();
}
