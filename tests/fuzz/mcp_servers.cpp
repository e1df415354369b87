// The references in an MCP server's entry, and the output of such a server.
#include "features/agent_settings/interpolation.h"
#include "features/mcp_servers/secret_mask.h"
#include "fuzz/fuzz.h"

namespace jail::fuzz::THIS_FILE {
namespace {

bool interpolation(std::string_view input) {
  bool found = false;
  const std::string same =
      agent_settings::interpolate(input, [&](const agent_settings::Reference& reference) {
        HOLDS(has(input, reference.name));
        found = true;
        return std::nullopt;
      });
  HOLDS(same == input);
  return found;
}

bool server_output(std::string_view input) {
  const std::string secret = "Q7x2Q7x9b4Z";
  mcp_servers::SecretMask mask({secret});
  std::string shown;
  for (const auto& piece : pieces_of(input)) {
    if (!piece.empty()) shown += mask.pass(piece);
  }
  shown += mask.pass("");
  HOLDS(!has(shown, secret));
  HOLDS(shown == mask.apply(std::string(input)));
  return shown != input;
}

const Target kInterpolation("interpolation", interpolation,
                            {"Bearer ${A} $B ${C:-d} {env:E} {file:~/f} ${ $1"});
const Target kServerOutput("server_output", server_output, {"{\"text\": \"Q7x2Q7x2Q7x9b4Z\"}\nQ7"});

}  // namespace
}  // namespace jail::fuzz::THIS_FILE
