#include "ipc/background_close.h"

#include <sys/socket.h>

#include "ipc/packet.h"
#include "sys/process.h"

namespace jail::ipc {

void close_in_background(sys::Fd file) try {
  if (!file) return;
  auto [sender, holder] = sys::make_socket_pair(SOCK_SEQPACKET);
  send_packet(sender.get(), {.descriptors = {file.get(), holder.get()}});
  file.reset();
  holder.reset();  // Closing `sender` then starts the collection.
} catch (const sys::Error&) {
  return;
}

}  // namespace jail::ipc
