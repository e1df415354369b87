// Secret files of which the command has a masked copy: which they are in a run, and how an edit of
// the copy reaches the user's file. The supervisor and `jail apply` use it. The real values stay in
// memory, and the edited copies are untrusted.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "features/changes/guard/edit.h"
#include "features/changes/guard/records.h"

namespace jail::plan {
struct Plan;
}

namespace jail::changes::guard {

class MaskedFiles {
 public:
  explicit MaskedFiles(const plan::Plan& plan);

  bool has(const std::string& path) const { return files_.contains(path); }
  sys::Strings paths() const;
  bool has_any_in(const std::string& folder) const;
  /// Something is mounted over `path`. That may be the mask of a file that the user has made during
  /// the run.
  void note_mount(const std::string& path);
  /// The user has removed the file.
  void forget(const std::string& path) { files_.erase(path); }
  void move(const std::string& from, const std::string& to);

  /// The masked copy of the user's file as that is now; an empty one if it cannot be masked.
  Version copy_of(const std::string& path) const;
  Masking masking_of(const std::string& path) const;

 private:
  struct File {
    std::string name;  ///< From secret_files::mask_name().
    uint8_t syntax = 0;
  };

  const plan::Plan& plan_;
  std::map<std::string, File> files_;
};

/// What the command has made of a masked copy.
struct MaskedChange {
  std::string path;
  Masking masking;
  Version before;
  Version after;
};

/// `ours` with the changes from `base` to `theirs`: line by line, or else key by key. Empty if both
/// have changed one key, unless `prefers_theirs`.
std::optional<std::string> merge_masked(const Masking& masking, const std::string& base,
                                        const std::string& ours, const std::string& theirs,
                                        bool prefers_theirs = false);

/// "loses KEY" for each secret value that the change drops, and of which jail has no copy.
sys::Strings describe_losses(const Masking& masking, const std::optional<std::string>& before,
                             const std::optional<std::string>& after);

/// Edits the user's file. Unless `force`, it throws if that would undo an edit of the user's, or
/// leave the file without one of its secret values.
void apply_masked(const MaskedChange& change, const std::string& project, const Editor& editor,
                  bool force);

}  // namespace jail::changes::guard
