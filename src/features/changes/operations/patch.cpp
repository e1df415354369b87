#include "features/changes/operations/patch.h"

#include <algorithm>
#include <optional>
#include <string_view>

#include "features/changes/operations/patch_text.h"
#include "features/changes/operations/secret_rows.h"
#include "features/changes/undo/line_diff.h"
#include "git/index.h"
#include "git/index_reader.h"
#include "sys/format.h"
#include "sys/path.h"
#include "sys/text.h"

namespace jail::changes {
namespace {

/// One side of a change, as git sees it.
struct PatchBlob {
  std::string mode;                    ///< "" if git sees nothing there.
  std::optional<std::string> content;  ///< Empty if it is too large, or not recorded.

  bool exists() const { return !mode.empty(); }
  bool is_link() const { return mode == "120000"; }
};

PatchBlob blob_of(const Side& side, uint64_t most) {
  if (side.what != "link" && !side.what.ends_with("file")) return {"", ""};
  const char* file_mode = side.what == "file" ? "100644" : "100755";
  return {side.what == "link" ? "120000" : file_mode,
          side.size <= most ? side.text() : std::nullopt};
}

/// `git apply` refuses a patch with a path in a git directory.
bool lies_in_work_tree(const std::string& path, const std::string& project) {
  return !project.empty() && sys::is_within(path, project) &&
         !sys::contains(sys::split(sys::lower(sys::relative_to(path, project)), '/'), ".git");
}

/// Marks the headers of a diff as comments, so that a person can read it and `git apply` ignores
/// it.
std::string as_comment(std::string_view header, std::string_view hunks) {
  std::string text;
  for (const std::string_view line : undo::split_lines(header)) text += sys::format("# {}", line);
  for (const std::string_view line : undo::split_lines(hunks))
    text += sys::format("{}{}", line.starts_with('@') ? "# " : "", line);
  return text;
}

/// Writes the patch of one path.
class FilePatch {
 public:
  FilePatch(const Selection& selection, const Row& row, PatchForm form)
      : selection_(selection),
        name_(selection.show(row.path)),
        is_guarded_(row.guarded),
        is_carried_(lies_in_work_tree(row.path, selection.project())),
        is_exact_(is_carried_ && form == PatchForm::exact) {}

  uint64_t most_to_read() const { return is_exact_ ? kMaxPatchedSize : undo::kMaxComparedSize; }

  std::string between(const PatchBlob& before, const PatchBlob& after) const {
    std::string header = header_of(before, after);
    if (before.content && before.content == after.content)
      return is_carried_ ? header : as_comment(header, "");

    const std::string names =
        sys::format("--- {}\n+++ {}\n", label("a/", before, true), label("b/", after, true));
    const auto [remark, hunks] = compare(before, after);
    const std::string escaped = escape_lines(hunks, is_exact_);
    if (!is_carried_) return remark + as_comment(names, escaped);
    if (remark.empty() && (!is_exact_ || escaped == hunks)) return header + names + escaped;

    header.insert(0, remark + (hunks.empty() ? "" : as_comment(names, escaped)));
    if (!is_exact_ || !before.content || !after.content) {
      return header + sys::format("Binary files {} and {} differ\n", label("a/", before, false),
                                  label("b/", after, false));
    }
    return header + sys::format("index {}..{}\nGIT binary patch\n", id_of(before), id_of(after)) +
           binary_literal(*after.content) + binary_literal(*before.content);
  }

 private:
  struct Comparison {
    std::string remark;  ///< Why the hunks are not the whole change; "" if they are.
    std::string hunks;
  };

  Comparison compare(const PatchBlob& before, const PatchBlob& after) const {
    const auto is_showable = [](const PatchBlob& blob) {
      return blob.content && blob.content->size() <= undo::kMaxComparedSize;
    };
    const auto remark = [&](const char* text) {
      return sys::format("# {}: {}\n", sys::printable(name_), text);
    };
    if (is_guarded_ && !is_showable(before) && is_showable(after)) {
      return {remark("the old content is not known; this is all of the new"),
              unified_hunks("", *after.content)};
    }
    if (!is_showable(before) || !is_showable(after))
      return {remark("too large to show, or not recorded"), ""};
    // A shell runs a script that has a NUL in it, so a guarded file is always shown.
    if (!is_guarded_ && (before.content->find('\0') != std::string::npos ||
                         after.content->find('\0') != std::string::npos))
      return {remark("binary"), ""};
    return {"", unified_hunks(*before.content, *after.content)};
  }

  std::string header_of(const PatchBlob& before, const PatchBlob& after) const {
    const std::string first =
        sys::format("diff --git {} {}\n", quote_name("a/" + name_), quote_name("b/" + name_));
    if (!before.exists()) return first + sys::format("new file mode {}\n", after.mode);
    if (!after.exists()) return first + sys::format("deleted file mode {}\n", before.mode);
    if (before.mode == after.mode) return first;
    return first + sys::format("old mode {}\nnew mode {}\n", before.mode, after.mode);
  }

  /// As in git, a tab can mark the end of a name that has a space in it.
  std::string label(const char* prefix, const PatchBlob& blob, bool marks_end) const {
    if (!blob.exists()) return "/dev/null";
    return quote_name(prefix + name_) +
           (marks_end && name_.find(' ') != std::string::npos ? "\t" : "");
  }

  std::string id_of(const PatchBlob& blob) const {
    constexpr size_t kSha1Bytes = 20;
    const auto& repository = selection_.archive().project().repository;
    const size_t digits = 2 * (repository ? git::id_bytes_in(repository->common_dir) : kSha1Bytes);
    return blob.exists() ? git::object_id("blob", *blob.content, digits) : std::string(digits, '0');
  }

  const Selection& selection_;
  const std::string name_;
  const bool is_guarded_;
  const bool is_carried_;
  const bool is_exact_;
};

/// `git apply` passes over all of it, as it would write the placeholders.
std::string redacted_patch(const std::string& name, const Row& row, const RedactedSides& sides) {
  std::string patch =
      sys::format("# {} is {}: {}\n", sys::printable(name), row.kind(), sides.remark);
  if (row.before.what != row.after.what && row.before.what != "nothing" &&
      row.after.what != "nothing")
    patch += sys::format("# was {}, is {}\n", row.before.what, row.after.what);
  if (row.after.what == "link")
    patch += sys::format("# it leads to {}\n", sys::printable(row.after.text().value_or("")));
  if (row.masked_syntax && !row.keys.empty())
    patch += sys::format("# it {}; jail has no copy to undo that\n",
                         sys::printable(sys::join(row.keys, ", ")));
  if (sides.before == sides.after) return patch;
  const std::string names =
      sys::format("--- {}\n+++ {}\n", quote_name("a/" + name), quote_name("b/" + name));
  return patch + as_comment(names, escape_lines(unified_hunks(sides.before, sides.after), false));
}

}  // namespace

std::string patch_of(const Selection& selection, const Row& row, PatchForm form) {
  const std::string name = sys::printable(selection.show(row.path));
  if (const auto sides = selection.secrets().redact(row))
    return redacted_patch(selection.show(row.path), row, *sides);
  const FilePatch file(selection, row, form);
  const PatchBlob before = blob_of(row.before, file.most_to_read());
  const PatchBlob after = blob_of(row.after, file.most_to_read());

  std::string patch =
      row.guarded ? sys::format("# {} is guarded: your own tools run it, outside the jail\n", name)
                  : "";
  const bool is_retyped = row.before.what != row.after.what;
  const bool is_whole_file = (row.before.what == "nothing" && after.exists()) ||
                             (row.after.what == "nothing" && before.exists());
  if (is_retyped && !is_whole_file)
    patch += sys::format("# {}: was {}, is {}\n", name, row.before.what, row.after.what);
  if (before.mode == after.mode && before.content && before.content == after.content)
    return is_retyped ? patch : patch + sys::format("# {}: its mode has changed\n", name);
  if (!before.exists() || !after.exists() || before.is_link() == after.is_link())
    return patch + file.between(before, after);
  const PatchBlob nothing{"", ""};
  return patch + file.between(before, nothing) + file.between(nothing, after);
}

}  // namespace jail::changes
