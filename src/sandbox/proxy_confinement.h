// Confines the proxy process. That process calls this itself, before it reads any hostile byte.
#pragma once

namespace jail::sandbox {

/// Afterwards this process has no capabilities, cannot be dumped or traced, and dies with its
/// parent. It can compute, and move bytes between the descriptors that it has or is sent. Opening a
/// file fails; any other system call kills it. Throws sys::Error.
void confine_proxy();

}  // namespace jail::sandbox
