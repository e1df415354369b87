// The process at the other machine's end of a connection from home. It answers each Request on a
// thread, keeps nothing in memory that a run needs, and ends with the connection. It trusts home.
#pragma once

namespace jail::remote {

/// The connection is stdin and stdout.
[[noreturn]] void serve_link();

}  // namespace jail::remote
