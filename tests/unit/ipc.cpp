#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>

#include "ipc/async_channel.h"
#include "ipc/background_close.h"
#include "ipc/channel.h"
#include "sys/files.h"
#include "sys/process.h"

#include "support/catch.h"

namespace jail::ipc::THIS_FILE {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;

enum class Family : uint8_t { ipv4, ipv6 = 5 };

struct Tree {
  std::vector<Tree> children;
};
struct Nothing {};
struct Everything {
  bool flag = false;
  int64_t number = 0;
  Family family = Family::ipv4;
  std::string text;
  std::vector<std::optional<uint16_t>> ports;
  std::map<std::string, std::string> names;
  std::chrono::milliseconds time{};
  std::optional<sys::Error> error;
};
struct WithFiles {
  std::string text;
  sys::Fd first;
  sys::Fd absent;
  sys::Fd second;
};
using Sample = std::variant<Nothing, Everything, WithFiles>;
using SampleChannel = Channel<Sample, Sample>;

Everything everything() {
  return {true,
          -7,
          Family::ipv6,
          "a\0b"s,
          {80, std::nullopt},
          {{"k", "v"}},
          3s,
          sys::Error("what", "fix", EPERM)};
}

bool has_no_writer(const sys::Fd& read_end) {
  pollfd event{read_end.get(), POLLIN, 0};
  return ::poll(&event, 1, 0) == 1 && (event.revents & POLLHUP) != 0;
}

void send_memfd(int socket, const sys::Fd& file) {
  char kind = 'm';
  iovec part{&kind, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  const cmsghdr rights{CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
  const int fd = file.get();
  std::memcpy(control.data(), &rights, sizeof rights);
  std::memcpy(control.data() + CMSG_LEN(0), &fd, sizeof fd);
  const msghdr header{nullptr, 0, &part, 1, control.data(), control.size()};
  REQUIRE(::sendmsg(socket, &header, 0) == 1);
}

TEST_CASE("every kind of field survives the codec", "[ipc]") {
  const auto got = decode<Everything>({encode(everything()).bytes});
  CHECK(got.flag);
  CHECK(got.number == -7);
  CHECK(got.family == Family::ipv6);
  CHECK(got.text == "a\0b"s);
  CHECK(got.ports == everything().ports);
  CHECK(got.names == everything().names);
  CHECK(got.time == 3s);
  REQUIRE(got.error);
  CHECK(got.error->what() + got.error->fix() == "whatfix");
  CHECK(got.error->code() == EPERM);
}

TEST_CASE("bytes that are not exactly one message are refused", "[ipc]") {
  const std::string bytes = encode(Sample(everything())).bytes;
  CHECK_NOTHROW(decode<Sample>({bytes}));
  for (size_t size = 0; size < bytes.size(); ++size) {
    CHECK_THROWS_AS(decode<Sample>({bytes.substr(0, size)}), sys::Error);
  }
  CHECK_THROWS_AS(decode<Sample>({bytes + "x"}), sys::Error);
  CHECK_THROWS_AS(decode<Sample>({"\x03"}), sys::Error);
  CHECK_THROWS_AS(decode<bool>({"\x02"}), sys::Error);
  CHECK(decode<Family>({"\x05"}) == Family::ipv6);
  for (const char* gap : {"\x01", "\x06", "\x45"})
    CHECK_THROWS_AS(decode<Family>({gap}), sys::Error);
  CHECK_THROWS_AS(decode<std::string>({std::string(8, '\xff')}), sys::Error);
  CHECK_THROWS_AS(decode<std::vector<std::string>>({std::string(8, '\xff')}), sys::Error);
  CHECK_THROWS_AS(decode<sys::Fd>({"\x01"}), sys::Error);
  using Table = std::map<int, int>;
  const std::vector<std::pair<int, int>> twice = {{1, 2}, {1, 3}};
  CHECK_THROWS_AS(decode<Table>({encode(twice).bytes}), sys::Error);
}

TEST_CASE("nesting is bounded", "[ipc]") {
  const auto nested = [](int depth) {
    std::string bytes;
    while (depth-- > 0) bytes += encode(uint64_t{1}).bytes;
    return Received{bytes + encode(uint64_t{0}).bytes};
  };
  CHECK(decode<Tree>(nested(10)).children.size() == 1);
  CHECK_THROWS_AS(decode<Tree>(nested(100'000)), sys::Error);
}

TEST_CASE("descriptors arrive in their fields, with a message of any size", "[ipc]") {
  const size_t size = GENERATE(size_t{0}, kMaxInlineSize - 12, kMaxInlineSize, size_t{3} << 20);
  const auto [ours, theirs] = SampleChannel::pair();
  sys::Pipe pipe = sys::make_pipe();
  REQUIRE(ours.send(
      WithFiles{std::string(size, 'x'), std::move(pipe.read), {}, std::move(pipe.write)}));
  auto got = theirs.expect<WithFiles>();
  REQUIRE(got);
  CHECK(got->text.size() == size);
  CHECK(!got->absent);
  CHECK(::fcntl(got->first.get(), F_GETFD) == FD_CLOEXEC);
  sys::write_all(got->second.get(), "through", "a pipe");
  got->second.reset();
  CHECK(sys::read_all(got->first.get(), "a pipe") == "through");
}

TEST_CASE("surplus descriptors are refused and closed", "[ipc]") {
  const auto [ours, theirs] = SampleChannel::pair();
  sys::Pipe pipe = sys::make_pipe();
  REQUIRE(send_packet(ours.fd(), {encode(Sample()).bytes, {pipe.write.get()}}) == Transfer::done);
  pipe.write.reset();
  CHECK(!has_no_writer(pipe.read));
  CHECK_THROWS_AS(theirs.receive(), sys::Error);
  CHECK(has_no_writer(pipe.read));
}

TEST_CASE("a large message must be sealed, and within the receiver's limit", "[ipc]") {
  auto [ours, other] = SampleChannel::pair();
  const SampleChannel theirs(other.release(), 1000);
  for (const size_t size : {size_t{2000}, size_t{1} << 20}) {
    REQUIRE(ours.send(WithFiles{std::string(size, 'x')}));
    CHECK_THROWS_WITH(theirs.receive(), test::has("too large"));
  }
  const sys::Fd file(::memfd_create("test", MFD_ALLOW_SEALING));
  sys::write_all(file.get(), encode(Sample()).bytes, "a memfd");
  send_memfd(ours.fd(), file);
  CHECK_THROWS_WITH(theirs.receive(), test::has("not sealed"));
  send_memfd(ours.fd(), sys::make_pipe().read);
  CHECK_THROWS_WITH(theirs.receive(), test::has("not sealed"));
  REQUIRE(::fcntl(file.get(), F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_SHRINK | F_SEAL_GROW) == 0);
  send_memfd(ours.fd(), file);
  CHECK(theirs.expect<Nothing>());
}

TEST_CASE("a blocking channel reports a silent peer, a wrong turn and the end", "[ipc]") {
  auto [ours, theirs] = SampleChannel::pair();
  CHECK(!ours.has_input());
  CHECK_THROWS_WITH(ours.receive(1ms), test::has("in time"));
  REQUIRE(ours.send(Nothing{}));  // Left unread, which makes the close a reset.
  REQUIRE(theirs.send(Nothing{}));
  REQUIRE(theirs.send(everything()));
  theirs = {};
  CHECK(ours.has_input());
  CHECK_THROWS_WITH(ours.expect<Everything>(), test::has("out of turn"));
  CHECK(ours.expect<Everything>());
  CHECK(!ours.receive());
  CHECK(!ours.send(Nothing{}));
}

TEST_CASE("an asynchronous channel queues what the peer has not read, in order", "[ipc]") {
  constexpr int kCount = 5000;
  sys::Loop loop;
  auto [ours, theirs] = Channel<int, int>::pair();
  std::optional<AsyncChannel<int, int>> sender;
  sender.emplace(
      loop, ours.release(), [&](int) { sender.reset(); }, nullptr);
  int in_order = 0;
  std::string ending = "still open";
  AsyncChannel<int, int> receiver(
      loop, theirs.release(),
      [&](int number) {
        if (number == in_order && ++in_order == kCount) receiver.send(0);
      },
      [&](const std::string& problem) {
        ending = problem;
        loop.stop();
      });
  for (int number = 0; number < kCount; ++number) sender->send(number);
  CHECK(sender->backlog() > 0);
  loop.run();
  CHECK(in_order == kCount);
  CHECK(ending.empty());
}

TEST_CASE("a peer that is stuck or sends nonsense closes an asynchronous channel", "[ipc]") {
  sys::Loop loop;
  auto [ours, theirs] = SampleChannel::pair();
  std::string ending;
  const auto on_close = [&](const std::string& problem) {
    ending = problem;
    loop.stop();
  };
  AsyncChannel<Sample, Sample> channel(loop, ours.release(), nullptr, on_close,
                                       {.max_backlog = 100'000});
  SECTION("stuck") {
    for (int i = 0; i < 10'000; ++i) channel.send(everything());
    CHECK(channel.backlog() == 0);
    loop.run();
    CHECK_THAT(ending, test::has("stopped reading"));
  }
  SECTION("nonsense") {
    REQUIRE(::send(theirs.fd(), "p\x09", 2, 0) == 2);
    loop.run();
    CHECK_THAT(ending, test::has("malformed"));
  }
}

TEST_CASE("a descriptor that is closed in the background is released") {
  sys::Pipe pipe = sys::make_pipe();
  pollfd hang_up{.fd = pipe.read.get()};
  CHECK(::poll(&hang_up, 1, 0) == 0);
  close_in_background(std::move(pipe.write));
  CHECK(::poll(&hang_up, 1, 60'000) == 1);
}

}  // namespace
}  // namespace jail::ipc::THIS_FILE
