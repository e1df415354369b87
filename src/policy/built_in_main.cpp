// A build step: writes the profiles that it is given as C++, so that no run has to parse them.
#include <cstdio>

#include "policy/value.h"
#include "sys/error.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail {
namespace {

std::string literal(const std::string& text) { return "R\"profile(" + text + ")profile\""; }

/// As BuiltIn::Tree has it.
struct Flattened {
  std::string nodes;
  std::string words;

  void add(const policy::Value& value) {
    nodes += sys::format("    {{Value::Type{{{}}}, {}, {}, {}, {}, {}, {}, {}}},\n",
                         static_cast<int>(value.type), value.key.size(), value.text.size(),
                         value.items.size(), value.origin.line, value.origin.column,
                         value.key_origin.line, value.key_origin.column);
    words += value.key + value.text;
    for (const auto& item : value.items) add(item);
  }
};

std::string source_of(const sys::Strings& files) {
  std::string trees;
  std::string profiles;
  for (size_t i = 0; i < files.size(); ++i) {
    const auto text = sys::read_file(files[i]);
    if (!text) throw sys::Error(files[i] + " is missing");
    const std::string name = sys::name_of(files[i]);
    Flattened tree;
    tree.add(policy::parse_toml(*text, files[i]));
    trees +=
        sys::format("  static constexpr BuiltIn::Node kNodes{}[] = {{\n{}  }};\n", i, tree.nodes);
    profiles +=
        sys::format("    {{{}, {}, {{kNodes{}, {}}}}},\n", literal(name.substr(0, name.rfind('.'))),
                    literal(*text), i, literal(tree.words));
  }
  return "#include \"policy/catalog.h\"\n\n"
         "std::span<const jail::policy::BuiltIn> jail::policy::built_in_profiles() {\n" +
         trees + "  static constexpr BuiltIn kProfiles[] = {\n" + profiles +
         "  };\n  return kProfiles;\n}\n";
}

}  // namespace
}  // namespace jail

int main(int count, char** words) try {
  jail::sys::write_all(STDOUT_FILENO, jail::source_of({words + 1, words + count}), "the profiles");
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
