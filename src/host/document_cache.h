// Parses a settings file once, however many features read it. The process that makes the plan
// uses it. The files are no more trusted than those of read_document().
#pragma once

#include <memory>

#include "host/document.h"

namespace jail::host {

/// As read_document().
std::shared_ptr<const Json> shared_document(const std::string& name, const std::string& real_path);
/// Frees what has been parsed so far.
void forget_shared_documents();

}  // namespace jail::host
