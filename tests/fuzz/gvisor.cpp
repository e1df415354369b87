// The link from gVisor's sandbox, as the bridge reads it.
#include "fuzz/fuzz.h"
#include "sandbox/gvisor/streams.h"
#include "sys/files.h"

namespace jail::fuzz::THIS_FILE {
namespace {

namespace gvisor = sandbox::gvisor;

/// The bridge's streams, with init's channel and a pipe of output.
class Bridge final : public gvisor::Streams {
 public:
  explicit Bridge(gvisor::Link link) : Streams(std::move(link), false) {
    add(gvisor::kControlStream, gvisor::StreamKind::packets, std::move(control_.first));
    add(next_id(), gvisor::StreamKind::sink, std::move(output_.write), gvisor::kControlStream);
  }

  /// Returns how many streams there are in the end.
  size_t drain() {
    while (link_.is_open()) step({}, 0);
    return streams_.size();
  }

 private:
  void on_frame(gvisor::Frame /*frame*/) override {}
  void before_sending(gvisor::Stream& /*stream*/) override {}

  std::pair<sys::Fd, sys::Fd> control_ = sys::make_socket_pair(SOCK_SEQPACKET);
  sys::Pipe output_ = sys::make_pipe();
};

bool link_bytes(std::string_view input) {
  constexpr size_t kFitsInPipe = 4096;
  if (input.size() > kFitsInPipe) return false;
  std::signal(SIGPIPE, SIG_IGN);
  sys::Pipe from_guest = sys::make_pipe();
  sys::Pipe to_guest = sys::make_pipe();
  sys::write_all(from_guest.write.get(), input, "the link");
  from_guest.write.reset();
  Bridge bridge({std::move(from_guest.read), std::move(to_guest.write), gvisor::kMaxPacketSize});
  const auto streams = attempt([&] { return bridge.drain(); });
  if (streams) HOLDS(*streams <= input.size() + 2);
  return streams.has_value();
}

std::string framed(const gvisor::Frame& frame) {
  const std::string bytes = ipc::encode(frame).bytes;
  return ipc::encode(static_cast<uint32_t>(bytes.size())).bytes + bytes;
}

const Target kLink("gvisor_link", link_bytes,
                   {framed(gvisor::frame::Data{6, "output"}) + framed(gvisor::frame::Shutdown{6}),
                    framed(gvisor::frame::Data{2, "report", {{3, gvisor::StreamKind::source}}}) +
                        framed(gvisor::frame::Credit{3, 9}) + framed(gvisor::frame::Reset{3})});

}  // namespace
}  // namespace jail::fuzz::THIS_FILE
