// Reads an audit log line by line and verifies its hash chain, in `jail log`. The file is
// untrusted: it may have been edited or cut, or be no log at all.
#pragma once

#include <optional>
#include <string>

#include "features/audit/chain.h"
#include "sys/fd.h"

namespace jail::audit {

/// The result of verifying a log, as far as it has been read.
struct Integrity {
  enum class State {
    intact,
    live,        ///< Intact so far, and still being written.
    unfinished,  ///< It has no exit record.
    torn,        ///< Its last line is incomplete.
    broken,
  };

  State state;
  std::string detail;  ///< An explanation for the user.
  uint64_t records;    ///< The number of records that verified.
  std::string head;    ///< The hash of the last of them.

  bool holds() const { return state == State::intact || state == State::live; }
  const char* name() const;
};

class Reader {
 public:
  /// Throws sys::Error.
  explicit Reader(const std::string& path);

  /// The next whole line, without its newline. Empty at the current end of the file, which may
  /// still grow.
  std::optional<std::string> next();
  /// As of the last time that next() came back empty.
  Integrity integrity() const;

 private:
  std::string path_;
  sys::Fd file_;
  std::string buffer_;
  size_t offset_ = 0;
  Chain chain_;
  uint64_t lines_ = 0;
  std::string fault_;
  bool ended_ = false;
  bool live_ = false;
};

}  // namespace jail::audit
