// Package managers' settings, of which jail reads the restrictions even if a command wrote them.
#include "features/toolchains/registry_formats.h"
#include "fuzz/fuzz.h"

namespace jail::fuzz::THIS_FILE {
namespace {

using toolchains::ConfigFormat;

template <ConfigFormat kFormat>
bool tool_settings(std::string_view input) {
  const policy::Value table = toolchains::parse_config(kFormat, std::string(input));
  HOLDS(table.type == policy::Value::Type::table);
  toolchains::print_config(kFormat, table);
  return !table.items.empty();
}

const Target kToolYaml(
    "tool_yaml", tool_settings<ConfigFormat::yaml>,
    {"---\na: true # b\nc:\n  '//d:1': {e: \"f\", g: [1, 2]}\nh:\n- i\nj: |\n k\n", "{\"a\": true}",
     "a \"b\"\r\n"});
const Target kToolIni("tool_ini", tool_settings<ConfigFormat::ini>,
                      {"a=b ; c\n[d]\ne: 'f'\n  https://g\n"});

}  // namespace
}  // namespace jail::fuzz::THIS_FILE
