#include "supervisor/named_pipes.h"

#include <fcntl.h>

#include <charconv>
#include <set>

#include "sys/files.h"

namespace jail::supervisor {
namespace {

/// N, if `word` is such a path or ends with one after "=" or "@". Otherwise -1.
int descriptor_named_by(std::string_view word) {
  word.remove_prefix(word.find_last_of("=@") + 1);
  for (const std::string_view folder : {"/dev/fd/", "/proc/self/fd/"}) {
    if (!word.starts_with(folder)) continue;
    int number = -1;
    const char* end = word.data() + word.size();
    return std::from_chars(word.data() + folder.size(), end, number).ptr == end ? number : -1;
  }
  return -1;
}

}  // namespace

void give_named_pipes(const plan::Plan& plan, JobControl& job) {
  if (plan.request.bare || plan.request.side_jail) return;
  std::set<int> numbers;
  for (const auto& word : plan.request.argv) numbers.insert(descriptor_named_by(word));
  numbers.erase(descriptor_named_by(plan.request.report));
  for (const int number : numbers) {
    // All of jail's own descriptors are close-on-exec, and no inherited one is.
    if (number <= STDERR_FILENO || ::fcntl(number, F_GETFD) != 0) continue;
    if (!sys::read_link(AT_FDCWD, sys::proc_path(number)).starts_with("pipe:")) continue;
    // Only its owner can reopen a pipe.
    if (const host::Ids& ids = plan.facts.host_ids; ids != plan.user.account.ids)
      std::ignore = ::fchown(number, ids.uid, ids.gid);
    job.give(number, sys::Fd(number));
  }
}

}  // namespace jail::supervisor
