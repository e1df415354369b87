// Recognises JSON in a request's body by its content, whatever its type and compression say. It
// runs in the proxy process, on the command's bytes.
#pragma once

#include "proxy/extension.h"

namespace jail::credentials {

/// Reads as little of the body as tells whether it could be a JSON object, and puts that back.
/// Throws a net::Failure if it cannot be decompressed.
sys::Task<bool> may_be_json(const proxy::OutgoingRequest& request, proxy::Forwarding& forwarding);

/// The content of the compressed body that `forwarding` holds. Throws a net::Failure if that is
/// over kMaxCheckedBody, or if it cannot be decompressed.
std::string decompressed_body(const proxy::OutgoingRequest& request, proxy::Forwarding& forwarding);

}  // namespace jail::credentials
