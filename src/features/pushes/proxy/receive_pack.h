// Reads the ref updates at the start of a request to git-receive-pack, and writes the report that
// refuses them (gitprotocol-pack(5)). It runs in the proxy process, on the command's bytes.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sys/text.h"

namespace jail::pushes {

/// For all that comes before the pack.
constexpr size_t kMaxCommandBytes = size_t{1} << 20;
constexpr size_t kMaxUpdates = 4096;
constexpr size_t kMaxRefSize = 1024;
constexpr size_t kMaxPushOptions = 64;

constexpr std::string_view kFlushPacket = "0000";
constexpr std::string_view kPackSignature = "PACK";

std::string pkt_line(std::string_view payload);
/// Takes one whole pkt-line from the front of `bytes`, with its four digits. Empty if it has not
/// all arrived. Throws sys::Error.
std::optional<std::string_view> take_pkt_line(std::string_view& bytes);

struct RefUpdate {
  std::string old_id;  ///< In lower-case hexadecimal, as is `new_id`.
  std::string new_id;
  std::string ref;

  bool creates() const { return old_id.find_first_not_of('0') == std::string::npos; }
  bool deletes() const { return new_id.find_first_not_of('0') == std::string::npos; }
};

class PushCommands {
 public:
  /// `body` is all of the body so far, and `last` tells that there is no more. True once the
  /// commands are complete, and nothing but a pack can follow. Throws sys::Error.
  bool read(std::string_view body, bool last);

  const std::vector<RefUpdate>& updates() const { return updates_; }
  const sys::Strings& options() const { return options_; }
  /// The offset of the pack in the body.
  size_t size() const { return size_; }

  /// What git shows as "! [remote rejected] REF (REASON)", with one of `reasons` for each update.
  /// Empty if the client has asked for no report.
  std::string refusal(const sys::Strings& reasons) const;

 private:
  enum class Part { commands, options, pack };

  void add_line(std::string_view line);
  void add_command(std::string_view line);
  bool has(std::string_view capability) const { return sys::contains(capabilities_, capability); }

  Part part_ = Part::commands;
  size_t size_ = 0;
  std::vector<RefUpdate> updates_;
  sys::Strings capabilities_;
  sys::Strings options_;
};

}  // namespace jail::pushes
