#include "features/remote/wire.h"

#include <sys/socket.h>

#include "sys/format.h"
#include "sys/hash.h"
#include "sys/path.h"

namespace jail::remote {
namespace {

constexpr int kWireVersion = 2;

std::string receive_exactly(int socket, size_t size) {
  constexpr size_t kStep = size_t{1} << 20;
  std::string bytes;
  while (bytes.size() < size) {
    const size_t had = bytes.size();
    bytes.resize(std::min(size, had + kStep));
    const ssize_t count =
        sys::retry([&] { return ::recv(socket, &bytes[had], bytes.size() - had, MSG_WAITALL); });
    if (count <= 0) throw Disconnected();
    bytes.resize(had + count);
  }
  return bytes;
}

}  // namespace

std::string wire_tag() {
  std::string profiles;
  for (const auto& profile : policy::built_in_profiles()) profiles += profile.text;
  return sys::format("{}-{}", kWireVersion, sys::sha256_hex(profiles).substr(0, 16));
}

std::string remote_folder(const host::User& user) {
  return sys::resolve(user.state + "-remote").real;
}

bool is_git_pointer(const std::string& path) {
  return path.ends_with("/.git") || path.ends_with("/objects/info/alternates") ||
         ((path.ends_with("/gitdir") || path.ends_with("/commondir")) &&
          sys::name_of(sys::parent_of(sys::parent_of(path))) == "worktrees");
}

std::string entries_in_result(const std::string& folder) {
  return folder.size() <= kMaxRsyncPath ? folder : "/.jail-deep/" + sys::sha256_hex(folder);
}

std::string place_in_result(const std::string& path) {
  const size_t slash = path.rfind('/');
  return slash == std::string::npos ? path
                                    : entries_in_result(path.substr(0, slash)) + path.substr(slash);
}

void send_bytes(int socket, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent =
        sys::retry([&] { return ::send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL); });
    if (sent < 0) throw Disconnected();
    bytes.remove_prefix(sent);
  }
}

void send_framed(int socket, const std::string& bytes) {
  send_bytes(socket, ipc::encode(bytes).bytes);
}

std::string receive_framed(int socket, size_t limit) {
  const auto size = ipc::decode<uint64_t>({receive_exactly(socket, sizeof(uint64_t))});
  if (size > limit) ipc::throw_malformed("it is too long");
  return receive_exactly(socket, size);
}

}  // namespace jail::remote
