// Finds one project's conversations and memory, on the user's machine and in a private home. The
// supervisor and `jail apply` use it. Everything in a private home is untrusted, and no symlink is
// followed there or beneath an agent's folder.
#pragma once

#include <sys/stat.h>

#include "features/conversations/settings.h"
#include "host/walk.h"
#include "plan/plan.h"
#include "sys/fd.h"

namespace jail::conversations {

struct FoundFile {
  std::string name;  ///< Its path from the folder that was searched.
  struct stat info;

  int64_t modified() const { return host::nanoseconds(info.st_mtim); }
  uint64_t size() const { return static_cast<uint64_t>(info.st_size); }
};

/// What matches `pattern` beneath `folder`, of any type. Newest first.
std::vector<FoundFile> find_files(int folder, const std::string& pattern);

/// Opens a regular file without following a link or blocking. Throws if it is anything else.
sys::Fd open_regular(int folder, const std::string& name, int flags);
/// Up to `size` bytes from `offset`.
std::string read_range(int file, uint64_t offset, size_t size);

/// The last UUID in `path`, or "".
std::string uuid_in(std::string_view path);

/// The folders of a run that starts in `directory`. The plan has a project, and must outlive this.
class Folders {
 public:
  Folders(const plan::PartialPlan& plan, const host::HideRules& hide, std::string directory)
      : plan_(plan), hide_(hide), directory_(std::move(directory)) {}

  const plan::PartialPlan& plan() const { return plan_; }
  const std::string& directory() const { return directory_; }

  /// The real path on the user's machine, which need not exist. "" if it is hidden, or if a command
  /// could have chosen where it leads.
  std::string on_host(const Location& location) const;
  /// The path from the private home, which need not exist.
  std::string inside(const Location& location, int home) const;
  /// Gives such a folder its marker, if it needs one and has none.
  void mark(const Location& location, int folder) const;

  bool is_hidden(const std::string& real_path) const;
  /// Whether the conversation in the open `file` took place in this project.
  bool is_own(const LogKind& kind, int file) const;
  /// Slugs are not unique: /a/b-c and /a/b/c have the same. This is the directory of another
  /// project with which the agent on the user's machine shares the folder, or "".
  std::string sharer_of(const Location& location) const;

 private:
  std::string expand(const std::string& folder) const;
  std::string marked(const Location& location, int top, const std::string& folder) const;

  const plan::PartialPlan& plan_;
  const host::HideRules& hide_;
  std::string directory_;
};

}  // namespace jail::conversations
