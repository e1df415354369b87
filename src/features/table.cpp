// The table of features. The core calls them in this order, and a feature may include only those
// in the rows above its own, which scripts/check_layers.py checks.
#include "feature_table.h"
#include "features/agent_settings/feature.h"
#include "features/approvals/feature.h"
#include "features/audit/feature.h"
#include "features/briefing/feature.h"
#include "features/changes/feature.h"
#include "features/cleanup/feature.h"
#include "features/command_rules/feature.h"
#include "features/containers/feature.h"
#include "features/conversations/feature.h"
#include "features/credentials/feature.h"
#include "features/doctor/feature.h"
#include "features/editors/feature.h"
#include "features/explain/feature.h"
#include "features/git_settings/feature.h"
#include "features/home/feature.h"
#include "features/limits/feature.h"
#include "features/live_forks/feature.h"
#include "features/login/feature.h"
#include "features/mcp_servers/feature.h"
#include "features/otlp/feature.h"
#include "features/profiles/feature.h"
#include "features/pushes/feature.h"
#include "features/references/feature.h"
#include "features/remote/feature.h"
#include "features/restrictions/feature.h"
#include "features/secret_files/feature.h"
#include "features/services/feature.h"
#include "features/sessions/feature.h"
#include "features/shims/feature.h"
#include "features/ssh/feature.h"
#include "features/system_layer/feature.h"
#include "features/tool_server/feature.h"
#include "features/toolchains/feature.h"

namespace jail {

std::span<const Feature* const> features() {
  // clang-format off
  static constexpr const Feature* kTable[] = {
      &toolchains::kFeature,
      &references::kFeature,
      &agent_settings::kFeature,
      &restrictions::kFeature,
      &home::kFeature,
      &audit::kFeature,
      &secret_files::kFeature,
      &credentials::kFeature,
      &otlp::kFeature,
      &ssh::kFeature,
      &pushes::kFeature,
      &login::kFeature,
      &limits::kFeature,
      &approvals::kFeature,
      &command_rules::kFeature,
      &system_layer::kFeature,
      &services::kFeature,
      &mcp_servers::kFeature,
      &sessions::kFeature,
      &conversations::kFeature,
      &changes::kFeature,
      &live_forks::kFeature,
      &editors::kFeature,
      &containers::kFeature,
      &git_settings::kFeature,
      &briefing::kFeature,
      &remote::kFeature,
      &explain::kFeature,
      &tool_server::kFeature,
      &profiles::kFeature,
      &cleanup::kFeature,
      &shims::kFeature,
      &doctor::kFeature,
  };
  // clang-format on
  return kTable;
}

}  // namespace jail
