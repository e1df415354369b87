#include "sandbox/messages.h"

#include <algorithm>

namespace jail {

using InheritanceWire = ipc::Wire<sandbox::Inheritance>;

InheritanceWire::Fields InheritanceWire::pack(const sandbox::Inheritance& inherited) {
  Fields fields{
      {inherited.streams.begin(), inherited.streams.end()}, {}, inherited.ignores_children};
  for (int signal = 1; signal < NSIG; ++signal) {
    if (::sigismember(&inherited.blocked, signal) == 1) fields.blocked_signals.push_back(signal);
  }
  return fields;
}

sandbox::Inheritance InheritanceWire::unpack(const Fields& sent) {
  sandbox::Inheritance inherited{.ignores_children = sent.ignores_children};
  if (sent.streams.size() != inherited.streams.size()) throw_malformed("it needs three streams");
  std::ranges::copy(sent.streams, inherited.streams.begin());
  for (const int signal : sent.blocked_signals) ::sigaddset(&inherited.blocked, signal);
  return inherited;
}

sys::Error sandbox::to_failure(const std::exception& error) {
  constexpr size_t kMaxTextSize = 8192;
  const std::string what = std::string(error.what()).substr(0, kMaxTextSize);
  const auto* known = dynamic_cast<const sys::Error*>(&error);
  if (known == nullptr) return sys::Error(what);
  return sys::Error(what, known->fix().substr(0, kMaxTextSize), known->code());
}

void sandbox::report_failure(const InitChannel& control, const std::exception& error) try {
  control.send(to_failure(error));
} catch (const sys::Error&) {
  return;  // The other end sees this process end.
}

}  // namespace jail
