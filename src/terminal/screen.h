// A model of the command's screen, built on libvterm, for repainting a terminal that attaches later
// and for reading the screen as text. Its input is the command's untrusted output, so Screen runs
// only in the confined screen process. The supervisor uses just the plain structs.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace jail::terminal {

struct Size {
  int rows = 24;
  int columns = 80;

  /// The nearest size that a Screen can have; the default size if the terminal reports none.
  static Size fitting(int rows, int columns);
  bool operator==(const Size&) const = default;
};

/// Which rows Screen::text() returns, and in what form.
struct Excerpt {
  static constexpr uint64_t kScreenOnly = UINT64_MAX;

  /// The first scrollback row to include, numbered as scrolled() counts them.
  uint64_t since = kScreenOnly;
  bool styled = false;
  bool joined = false;  ///< Join a full row with the next, as one wrapped line.
};

/// What a terminal would show after the output so far, and what has scrolled off its top.
/// libvterm trusts its input too much, so keep this out of any process that holds a secret.
class Screen {
 public:
  static constexpr size_t kScrollback = 2000;

  explicit Screen(Size size);
  ~Screen();

  /// Returns a terminal's answers to the queries in `bytes`.
  std::string feed(std::string_view bytes);
  void resize(Size size);

  /// How many rows have ever scrolled off.
  uint64_t scrolled() const;
  std::string text(const Excerpt& excerpt) const;

  /// The parts of a repaint. For each, paint() returns the sequences that bring a terminal with
  /// `rows` rows to this state.
  enum class Layer {
    scrollback,  ///< Clears the screen, too.
    main,
    alternate,  ///< Empty unless the alternate screen is on; the terminal must have switched to it.
    cursor,     ///< The cursor's position and the current style.
  };
  std::string paint(Layer layer, int rows) const;

 private:
  class Model;
  std::unique_ptr<Model> model_;
};

}  // namespace jail::terminal
