#include "policy/catalog.h"
#include "support/catch.h"

namespace jail::policy::THIS_FILE {
namespace {

sys::Strings lines_of(const Profile& profile) {
  sys::Strings lines;
  for (const auto& item : profile.items())
    lines.push_back(item.str() + item.value.origin.str() + item.value.key_origin.str());
  return lines;
}

TEST_CASE("what the build makes of a profile is what parsing its text gives") {
  REQUIRE_FALSE(built_in_profiles().empty());
  for (const auto& entry : built_in_profiles()) {
    const Profile built = Catalog({}, "/").built_in(std::string(entry.name));
    REQUIRE(built.tree.nodes != nullptr);
    CHECK(lines_of(built) == lines_of({built.name, "", built.text}));
  }
}

}  // namespace
}  // namespace jail::policy::THIS_FILE
