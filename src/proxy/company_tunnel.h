// Asks a company proxy for a tunnel. It runs in the proxy process, as the answer is not trusted.
#pragma once

#include "net/company_proxy.h"
#include "net/stream.h"

namespace jail::proxy {

/// `company` is at the other end of `stream`. Throws sys::Error.
sys::Task<> ask_company_for_tunnel(const net::CompanyProxy& company, net::Stream& stream,
                                   policy::Endpoint target);

}  // namespace jail::proxy
