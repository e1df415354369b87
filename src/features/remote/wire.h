// The messages between your machine, which this feature calls "home", and the machine that runs the
// jail. Each exchange has a channel of its own (multiplexer.h), and begins with a Request from
// home. The other machine trusts home. Home trusts nothing that comes back, and limits its size.
#pragma once

#include <map>
#include <optional>
#include <variant>

#include "ipc/codec.h"
#include "net/proxy_protocol.h"
#include "plan/request.h"
#include "policy/catalog.h"
#include "terminal/screen.h"

namespace jail::remote {

/// The hidden subcommand for all of this feature's processes. Its first word says which.
constexpr const char* kRemoteSubcommand = "__remote";
/// The prefix of each line with which the other machine answers before the multiplexer starts.
constexpr std::string_view kGreeting = "jail-remote ";
/// In PlacedFile::content, the other machine replaces this with Staged::root.
constexpr std::string_view kRootMark = "\1jail-root\1";

/// Two binaries can work together if their tags are equal. The tag covers the built-in profiles and
/// kWireVersion, which must be raised when a message in this file changes.
std::string wire_tag();
/// The folder for this feature's files. It lies beside jail's state folder, because the copies in
/// it are shown to jails, and nothing in the state folder can be.
std::string remote_folder(const host::User& user);
/// True for git's files that name other folders by their full paths, which differ on each machine.
bool is_git_pointer(const std::string& path);

/// A result leaves out each path that has more components. Every step from rsync to `jail apply`
/// walks a whole path for each file, so a chain of folders takes time in the square of its length.
constexpr ptrdiff_t kMaxResultDepth = 256;
/// rsync fails at PATH_MAX, which includes the folder that a path is put beneath.
constexpr size_t kMaxRsyncPath = 2048;
/// The folder of a result that holds the entries of `folder`: `folder` itself, or /.jail-deep/HASH
/// if its path is too long for rsync.
std::string entries_in_result(const std::string& folder);
/// The path under which a result holds `path`.
std::string place_in_result(const std::string& path);

/// Reserves a copy of the project on the other machine. The answer is Staged. Unless the copy is
/// current, home sends a Tree, waits for Stale, runs rsync and sends Done. It then sends Start and
/// Visit, and gets Done. From then on, the channel carries the terminal of the session's first
/// viewer.
struct Stage {
  std::string session;
  std::string key;      ///< The same for every run of one project.
  std::string project;  ///< Its path at home.
  std::string digest;   ///< Of the Tree.
  /// The run cannot have a draft, so it gets a copy that no other run uses, and writes to that.
  bool is_in_place = false;
};
struct Staged {
  std::string root;   ///< The copy's folder. Home's absolute paths are appended to it.
  std::string basis;  ///< Another copy that rsync can take unchanged files from, or "".
  bool is_current = false;
};
/// A file that is sent in a message, and not by rsync, as when jail has filtered its content.
struct PlacedFile {
  std::string path;
  std::string content;
  uint32_t mode = 0600;  ///< With S_IFDIR, it is an empty folder, and with S_IFLNK a symlink.
};
struct Tree {
  /// For each path, a letter for its type and then a text that changes whenever its content does.
  std::map<std::string, std::string> stamps;
  std::vector<PlacedFile> placed;  ///< They are written after rsync.
};
struct Stale {
  std::vector<uint8_t> flags;  ///< For each of Tree::stamps in turn, 1 if rsync has to look at it.
};
struct Done {};

/// What the other machine's supervisor needs before it clones init. Init gets a copy of its memory,
/// so this holds no brokered secret.
struct Start {
  enum class Streams { pipes, one_output, detached, attached };

  plan::Request request;  ///< With the other machine's paths.
  Streams streams = Streams::pipes;
  terminal::Size size;
  bool is_attended = false;  ///< The user started the run on a terminal.
  std::map<std::string, std::string> variables;
  /// The user's settings files. Their paths are relative to the home folder.
  std::vector<PlacedFile> settings;
};

struct LentCredential {
  std::string env;
  std::string source;  ///< The name by which home is asked to read it again.
  std::string value;
  std::string placeholder;
  policy::Scope scope;
  sys::Strings gateways;
  sys::Strings gateway_paths;
  policy::Scope session;
  std::string git_user;
  uint64_t remembered_tail = 0;
  int64_t refresh_ms = 0;
  bool has_variable = false;
  bool is_declared = false;  ///< It comes from an entry of a profile.
  bool is_in_doubt = false;
  policy::Origin origin;
};
struct NamedProfile {
  std::string name;
  std::string file;  ///< "" for a built-in one.
  std::string text;
  std::optional<uint64_t> rank;
};
/// The profiles and org policy under which home's run "visits" the other machine, and the secrets
/// that home lends to it.
struct Visit {
  std::string home;
  std::string config;
  policy::ProfileCopies profiles;
  std::vector<std::pair<std::string, std::string>> org_files;  ///< Each with its text.
  std::optional<NamedProfile> user;
  std::optional<NamedProfile> project;
  std::optional<NamedProfile> project_before;
  bool project_trusted = false;
  std::vector<NamedProfile> added;

  std::map<std::string, std::string> shown;  ///< For each entry of home.show, where its copy is.
  /// The entries of home.seed and home.json. See Start::settings.
  sys::Strings seeded;
  /// The empty files that were sent in place of hidden ones.
  sys::Strings hidden;
  /// The project's files that look secret. Home has decided about them, so the other machine does
  /// not.
  sys::Strings judged;
  bool is_in_place = false;  ///< As in Stage.
  std::vector<LentCredential> credentials;
  std::map<std::string, std::string> logins;
};

/// Asks for a stream of Events, of which the last is Ended or an error.
struct Follow {
  std::string session;
  std::vector<uint64_t> offsets;  ///< How many bytes home already has of each Output::Stream.
};
struct Output {
  enum class Stream { out, err, log };

  Stream stream = Stream::out;
  std::string bytes;
};
struct Running {};
struct Ended {
  int status = 0;  ///< As wait(2) gives it.
  sys::Strings refused;
  std::string limit_hit;
  std::string log_head;
  std::string screen;
  std::string scrollback;
  /// The folder for rsync, or "" if nothing has changed. It holds `before` and `after`, each with
  /// home's paths beneath it, as place_in_result() gives them.
  std::string result;
};
/// The sys::Error::code() for "there is no such run"; no file operation fails with it. When the
/// other machine sends it, the run may still exist, since one host name may lead to several
/// machines.
constexpr int kRunIsGone = EIDRM;
using Event = std::variant<Output, Running, Ended, sys::Error>;

/// Opens the command's stdin. Home sends strings, of which an empty one ends the input. At first,
/// and after each string, the other machine sends the number of bytes that the command has been
/// given, as a uint64_t.
struct Feed {
  std::string session;
};
/// The channel becomes a connection to the session's control socket.
struct Control {
  std::string session;
};
/// Home's rsync sends the command line of its server, and then speaks its own protocol.
struct Rsync {
  std::string folder;
};
/// Asks how this connection's latest rsync server has ended, which its protocol does not tell. The
/// answer is an int, as wait(2) gives it.
struct RsyncStatus {};
/// Removes all that is left of a run. The answer is Done.
struct Release {
  std::string session;
};
using Request = std::variant<Stage, Follow, Feed, Control, Rsync, RsyncStatus, Release>;

template <class T>
using Answer = std::variant<T, sys::Error>;

/// Thrown when a channel ends before a message.
struct Disconnected : sys::Error {
  Disconnected() : sys::Error("the connection was lost", {}, ECONNRESET) {}
};

constexpr size_t kMaxAnswerSize = size_t{40} << 20;

/// These block, and throw Disconnected. Nothing is read beyond the message.
void send_bytes(int socket, std::string_view bytes);
void send_framed(int socket, const std::string& bytes);
std::string receive_framed(int socket, size_t limit);

template <class T>
void send_message(int socket, const T& message) {
  send_framed(socket, ipc::encode(message).bytes);
}
/// Receives a message from home, which is trusted and may have any size.
template <class T>
T receive_order(int socket) {
  return ipc::decode<T>({receive_framed(socket, UINT32_MAX)});
}
/// Receives a message from the other machine.
template <class T>
T receive_message(int socket) {
  return ipc::decode<T>({receive_framed(socket, kMaxAnswerSize)});
}
/// Receives an Answer, and throws it if it is an error.
template <class T>
T receive_answer(int socket) {
  auto answer = receive_message<Answer<T>>(socket);
  if (const auto* error = std::get_if<sys::Error>(&answer))
    throw sys::Error(error->what(), error->fix());
  return std::get<T>(std::move(answer));
}

}  // namespace jail::remote
