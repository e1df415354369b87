// The part of bring_in.h that copies the agent's notes, and keeps the lines that a run has added.
#include "features/conversations/bring_in.h"

#include <fcntl.h>

#include <algorithm>

#include "features/conversations/importer.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::conversations {
namespace {

class NoteImporter : Importer {
 public:
  using Importer::Importer;

  void bring_notes() {
    std::vector<FoundFile> notes = regular_files(location_.files);
    for (const auto& [path, stamp] : std::map(stamps_.all())) {
      if (!sys::is_within(path, inside_) ||
          std::ranges::count(notes, sys::relative_to(path, inside_), &FoundFile::name) > 0)
        continue;
      if (sys::read_file_at(home_, path) == stamp.base) remove(path);
      stamps_.erase(path);
    }
    // A note that the agent has removed inside stays so, until the user's changes.
    std::erase_if(notes, [&](const FoundFile& note) { return is_current(note); });
    if (notes.empty()) return;
    if (const std::string other = folders_.sharer_of(location_); !other.empty()) {
      return left_out_.push_back(sys::format("memory {}: it is also that of {}",
                                             plan_.user.show(host_path_), plan_.user.show(other)));
    }
    for (const FoundFile& note : notes) attempt("memory", note, [&] { bring_note(note); });
  }

 private:
  void remove(const std::string& path) const {
    if (const sys::Fd folder = sys::try_open(home_, sys::parent_of(path), O_PATH | O_DIRECTORY))
      ::unlinkat(folder.get(), sys::name_of(path).c_str(), 0);
  }

  void bring_note(FoundFile note) {
    const std::string path = inside_path(note);
    const std::string version = version_of(note.info);
    std::string text = read_note(host_.get(), note.name);
    masker().mask_text(text);
    std::string own;
    const auto there = sys::stat_at(home_, path);
    if (there && S_ISREG(there->st_mode))
      own = added_lines(read_note(home_, path), stamps_.find(path).value_or(Stamp()).base, text);
    if (!own.empty()) note.info = *there;  // The time tells which run has written those lines.
    if (!own.empty() && !text.empty() && !text.ends_with('\n')) text += '\n';
    replace(note, [&](int copy) { sys::write_all(copy, text + own, path); });
    stamps_.put(path, {.version = version, .base = text});
  }
};

}  // namespace

sys::Strings bring_in_memory(const supervisor::RunContext& context, const Folders& folders) {
  const plan::Plan& plan = context.plan;
  sys::Strings left_out;
  Stamps stamps(plan.facts.home_store, Stamps::Kind::memory);
  for (const auto& [location, origin] : plan.settings<Settings>().memory)
    NoteImporter(context, folders, location, stamps, left_out).bring_notes();
  stamps.save();
  return left_out;
}

}  // namespace jail::conversations
