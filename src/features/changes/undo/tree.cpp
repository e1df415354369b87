#include "features/changes/undo/tree.h"

#include "features/changes/undo/codec.h"
#include "sys/path.h"

namespace jail::changes::undo {
namespace {

constexpr std::string_view kKind = "listing";

Listing listing_in(const Objects& objects, const Item& item) {
  return item.is_folder() ? read_listing(objects, item.id) : Listing();
}

}  // namespace

Listing read_listing(const Objects& objects, const std::string& id) {
  Listing listing;
  if (!id.empty()) Decoder(kKind, objects.read(id), "a snapshot")(listing);
  return listing;
}

std::string write_listing(const Objects& objects, Listing& listing) {
  Encoder encoder(kKind);
  encoder(listing);
  return objects.add(encoder.bytes());
}

void compare(const Objects& objects, const std::string& path, const Item& before, const Item& after,
             Changes& changes) {
  // Nothing is known of what a skipped folder holds, so all there is to tell is that it is gone.
  if (after.type == Item::Type::skipped && !(before.exists() && before.type < Item::Type::folder))
    return;
  if (before.type == Item::Type::skipped && after.is_folder()) return;
  if (!before.same_as(after)) changes.push_back({path, before, after});
  if (before.is_folder() && after.is_folder() && before.id == after.id) return;

  const Listing old_entries = listing_in(objects, before);
  const Listing new_entries = listing_in(objects, after);
  const Item missing;
  auto old = old_entries.begin();
  auto now = new_entries.begin();
  while (old != old_entries.end() || now != new_entries.end()) {
    const int order = old == old_entries.end()
                          ? 1
                          : (now == new_entries.end() ? -1 : old->name.compare(now->name));
    if (order != 0 || old->item != now->item) {
      compare(objects, sys::join_path(path, order < 0 ? old->name : now->name),
              order <= 0 ? old->item : missing, order >= 0 ? now->item : missing, changes);
    }
    if (order <= 0) ++old;
    if (order >= 0) ++now;
  }
}

void visit_tree(const Objects& objects, const Item& top,
                const std::function<bool(const Item&)>& visit) {
  if (!visit(top)) return;
  for (const auto& entry : listing_in(objects, top)) visit_tree(objects, entry.item, visit);
}

}  // namespace jail::changes::undo
