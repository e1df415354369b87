// Picks the commits out of the start of a pack as it arrives (gitformat-pack(5)). It runs in the
// proxy process, on the command's bytes or a server's. It gives up at a fault or a limit, and what
// it has found until then still holds.
#pragma once

#include <zlib.h>

#include <map>
#include <string>
#include <string_view>

#include "features/pushes/proxy/ancestry.h"

namespace jail::pushes {

/// For the bytes of a pack that are read, and again for the commits in them, uncompressed.
constexpr size_t kMaxPackStart = size_t{6} << 20;
constexpr size_t kMaxCommits = 10'000;
constexpr size_t kMaxCommitSize = size_t{1} << 20;
/// For all the objects that are read, uncompressed.
constexpr size_t kMaxInflated = size_t{32} << 20;

class PackCommits {
 public:
  /// Adds each commit to `ancestry`.
  explicit PackCommits(Ancestry& ancestry);
  PackCommits(const PackCommits&) = delete;
  PackCommits& operator=(const PackCommits&) = delete;
  ~PackCommits() { ::inflateEnd(&zlib_); }

  void feed(std::string_view bytes);
  /// It has read the last object, or has given up.
  bool is_done() const { return state_ == State::done; }
  /// The latest object is a tree or a blob. Git writes those after the commits.
  bool is_past_commits() const { return past_commits_; }

 private:
  enum class State { pack_header, object_header, data, done };

  // Each takes from the front of `bytes`, and returns false if it needs more. They throw
  // sys::Error.
  bool read_pack_header(std::string_view& bytes);
  bool read_object_header(std::string_view& bytes);
  bool read_data(std::string_view& bytes);
  void finish_object();

  Ancestry& ancestry_;
  z_stream zlib_{};
  State state_ = State::pack_header;
  std::string unread_;
  uint64_t offset_ = 0;  // Of unread_ in the pack.
  uint32_t objects_left_ = 0;
  size_t inflated_ = 0;
  size_t kept_ = 0;
  bool past_commits_ = false;

  // The commits, as the bases that a delta may name.
  std::map<uint64_t, std::string> by_offset_;
  std::map<std::string, const std::string*> by_id_;

  struct {
    uint64_t offset = 0;
    bool is_commit = false;
    const std::string* base = nullptr;
    std::string data;  // Only of a commit.
  } object_;
};

}  // namespace jail::pushes
