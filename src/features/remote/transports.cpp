// The table of the schemes that --on takes. It is used on your machine, for URLs from the command
// line and from trusted profiles.

#include "features/remote/kubernetes/job_transport.h"
#include "features/remote/ssh_transport.h"
#include "sys/format.h"

namespace jail::remote {

std::span<const Transport* const> transports() {
  static constexpr const Transport* kTable[] = {
      &kSsh,
      &kubernetes::kJobs,
  };
  return kTable;
}

Destination::Destination(const std::string& url) {
  sys::Strings forms;
  for (const Transport* row : transports()) {
    forms.emplace_back(row->form);
    const std::string start = std::string(row->scheme) + "://";
    if (!sys::lower(url).starts_with(start)) continue;
    transport = row;
    address = url.substr(start.size());
    if (address.ends_with('/')) address.pop_back();
    row->check(address);
    return;
  }
  throw sys::Error(sys::format("\"{}\" is no place to run on", url),
                   "write " + sys::join(forms, " or "));
}

}  // namespace jail::remote
