// Renders an audit log as a web page, for `jail log --html`. The entries hold untrusted text, all
// of which is escaped.
#pragma once

#include <string>
#include <vector>

#include "features/audit/entry.h"
#include "features/audit/reader.h"

namespace jail::audit {

/// A timeline as one page, with no script and nothing to fetch.
std::string html_timeline(const std::vector<Entry>& entries, const Integrity& integrity);

}  // namespace jail::audit
