// A developer's tool, run by the target key-docs: rewrites the JSON Schema and the list of keys in
// the source of jail-profile(5).
#include <unistd.h>

#include <cstdio>

#include "policy/key_docs.h"
#include "sys/error.h"
#include "sys/files.h"

int main(int count, char** words) try {
  using namespace jail;
  if (count != 3) throw sys::Error("usage: jail-make-key-docs SCHEMA_FILE MAN_PAGE_SOURCE");
  const auto manual = sys::read_file(words[2]);
  if (!manual) throw sys::Error(std::string(words[2]) + " is missing");
  const auto rewrite = [](const char* file, const std::string& text) {
    sys::check(::truncate(file, 0), "empty", file);
    sys::write_file(file, text);
  };
  rewrite(words[1], policy::profile_schema());
  rewrite(words[2], policy::with_key_list(*manual));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
