#include <random>

#include "features/credentials/proxy/form.h"
#include "features/credentials/proxy/mask.h"
#include "support/catch.h"

namespace jail::credentials::THIS_FILE {

TEST_CASE("a secret is masked at every place, among words of any length") {
  const std::string secret = GENERATE("8 bytes!", "real/secret+0123456789abcdefghij");
  const size_t longest_word = GENERATE(3, 40, 20000);
  Masks masks;
  masks.add(secret, "#");
  std::mt19937 random(1);
  std::string text;
  while (text.size() < 4400) text += std::string(random() % longest_word, 'x') + '\xff';
  text.resize(4400);
  size_t missed = 0;
  for (size_t at = 0; at <= text.size(); ++at) {
    std::string response = std::string(text).insert(at, secret);
    masks.apply(response);
    if (response != std::string(text).insert(at, "#")) ++missed;
  }
  CHECK(missed == 0);
}

TEST_CASE("the value of a form's field does not end at a NUL") {
  const std::string value("\0key", 4);
  CHECK(parse_form("api_key=" + value) == Form{{"api_key", value}});
}

}  // namespace jail::credentials::THIS_FILE
