// The server's stdin and stdout, on its event loop. The client at their other end is not trusted to
// read what it is sent.
#pragma once

#include "features/tool_server/protocol.h"
#include "sys/task.h"

namespace jail::tool_server {

class ClientStream {
 public:
  /// Stops `loop` if the client closes stdout.
  explicit ClientStream(sys::Loop& loop);
  /// Gives the streams their flags back, since they may be a terminal that a shell uses next.
  ~ClientStream();
  ClientStream(const ClientStream&) = delete;
  ClientStream& operator=(const ClientStream&) = delete;

  /// Returns nothing at the end of the input. It reads no input while much output is unsent.
  sys::Task<std::optional<std::string>> read_line();
  void send(const Json& message);
  bool has_unsent() const { return !unsent_.empty(); }
  /// Completes when no more than `rest` bytes are waiting.
  sys::Task<> await_sent(size_t rest = 0);

 private:
  void flush();

  sys::Loop& loop_;
  const int input_flags_;
  const int output_flags_;
  sys::Watch input_;
  sys::Watch output_;
  LineSplitter lines_;
  std::string unsent_;
};

}  // namespace jail::tool_server
