#include "sandbox/gvisor/terminals.h"

#include <sys/ioctl.h>
#include <termios.h>

namespace jail::sandbox::gvisor {
namespace {

frame::TerminalModes modes_of(const Stream& terminal) {
  termios modes{};
  ::tcgetattr(terminal.fd.get(), &modes);
  return {terminal.id, modes.c_iflag, modes.c_oflag, modes.c_lflag,
          std::string(std::begin(modes.c_cc), std::end(modes.c_cc))};
}

}  // namespace

void apply_outer_modes(const Stream& terminal, const frame::TerminalModes& modes) {
  termios now{};
  if (::tcgetattr(terminal.fd.get(), &now) != 0) return;
  now.c_iflag = modes.input;
  now.c_oflag = modes.output;
  now.c_lflag = modes.local;
  modes.characters.copy(reinterpret_cast<char*>(now.c_cc), sizeof now.c_cc);
  ::tcsetattr(terminal.fd.get(), TCSANOW, &now);
}

void show_inner_modes(const Stream& terminal, const frame::TerminalModes& modes) {
  // EXTPROC leaves the processing of input to the other side, whatever the other flags say.
  frame::TerminalModes passive{terminal.id, 0, 0, modes.local | EXTPROC, modes.characters};
  passive.characters.resize(NCCS);
  passive.characters[VMIN] = 1;
  passive.characters[VTIME] = 0;
  apply_outer_modes(terminal, passive);
}

bool send_outer_settings(Stream& terminal, Link& link) {
  std::string size(sizeof(winsize), '\0');
  if (::ioctl(terminal.fd.get(), TIOCGWINSZ, size.data()) != 0) return false;
  if (std::exchange(terminal.known_size, size) != size)
    link.send(frame::TerminalSize{terminal.id, size});
  const frame::TerminalModes modes = modes_of(terminal);
  if ((modes.local & EXTPROC) != 0) return false;
  link.send(modes);
  show_inner_modes(terminal, modes);
  return true;
}

void send_inner_modes(Stream& terminal, Link& link) {
  const frame::TerminalModes modes = modes_of(terminal);
  const std::string bytes = ipc::encode(modes).bytes;
  if (std::exchange(terminal.known_modes, bytes) != bytes) link.send(modes);
}

}  // namespace jail::sandbox::gvisor
