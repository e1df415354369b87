#include "host/shims.h"

#include <fcntl.h>
#include <unistd.h>

#include "sys/files.h"
#include "sys/path.h"

namespace jail::host {

bool is_shim(const std::string& real_path) {
  if (sys::name_of(sys::parent_of(real_path)) != kShimFolder) return false;
  const sys::Fd file = sys::try_open(AT_FDCWD, real_path, O_RDONLY | O_NONBLOCK);
  std::string head(kShimHead.size(), '\0');
  return file && ::read(file.get(), head.data(), head.size()) > 0 && head == kShimHead;
}

}  // namespace jail::host
