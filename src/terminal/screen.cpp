#include "terminal/screen.h"

#include <algorithm>
#include <deque>
#include <optional>
#include <utility>
#include <vector>

#include "sys/format.h"
#include "terminal/cells.h"
#include "terminal/modes.h"
#include "terminal/overdraw.h"
#include "terminal/vterm_sanitizer.h"

namespace jail::terminal {
namespace {

constexpr int kMaxRowsOrColumns = 1000;
constexpr size_t kMaxBatchSize = 16384;
constexpr size_t kMaxScrollbackBytes = size_t{2} << 20;

std::string move_to(VTermPos place) {
  return sys::format("\033[{};{}H", place.row + 1, place.col + 1);
}

struct Page {
  std::vector<Row> rows;
  VTermPos cursor;

  /// Paints with line wrap off, so that a narrower terminal cuts long rows and each row stays on
  /// its own line.
  std::string paint(int height) const {
    std::string out = "\033[0m\033[?7l";
    for (int row = 0; row < height; ++row) {
      out += move_to({row, 0}) + "\033[2K";
      if (row < std::ssize(rows)) out += rows[row].styled;
    }
    return out + "\033[?7h" + move_to(cursor);
  }
};

}  // namespace

Size Size::fitting(int rows, int columns) {
  if (rows <= 0 || columns <= 0) return {};
  return {std::clamp(rows, 2, kMaxRowsOrColumns), std::clamp(columns, 2, kMaxRowsOrColumns)};
}

class Screen::Model {
 public:
  explicit Model(Size size)
      : terminal(::vterm_new(size.rows, size.columns), ::vterm_free),
        overdraw(size, [this](Token token) { draw(token); }),
        screen_(::vterm_obtain_screen(terminal.get())),
        state_(::vterm_obtain_state(terminal.get())) {
    static constexpr VTermScreenCallbacks kCallbacks{
        .sb_pushline = [](int columns, const VTermScreenCell* cells, void* self) {
          static_cast<Model*>(self)->keep(Row::of({cells, static_cast<size_t>(columns)}));
          return 1;
        }};
    ::vterm_set_utf8(terminal.get(), 1);
    ::vterm_output_set_callback(
        terminal.get(),
        [](const char* bytes, size_t count, void* self) {
          static_cast<Model*>(self)->answers_.append(bytes, count);
        },
        this);
    ::vterm_screen_set_callbacks(screen_, &kCallbacks, this);
    ::vterm_screen_enable_altscreen(screen_, 1);
    ::vterm_screen_reset(screen_, 1);
  }

  std::string feed(std::string_view bytes) {
    tokens_.feed(bytes, [this](Token token) { overdraw.pass(token); });
    flush_to_vterm();
    return std::exchange(answers_, {});
  }

  /// Draws what the overdraw filter still holds. That scrolls nothing and asks nothing.
  void settle() {
    overdraw.flush();
    flush_to_vterm();
  }

  Page page() const {
    Size size;
    ::vterm_get_size(terminal.get(), &size.rows, &size.columns);
    Page result{.cursor = cursor()};
    std::vector<VTermScreenCell> cells(size.columns);
    for (int row = 0; row < size.rows; ++row) {
      for (int column = 0; column < size.columns; ++column)
        ::vterm_screen_get_cell(screen_, {row, column}, &cells[column]);
      result.rows.push_back(Row::of(cells));
    }
    return result;
  }

  VTermPos cursor() const {
    VTermPos place{};
    ::vterm_state_get_cursorpos(state_, &place);
    return place;
  }

  std::string pen() const {
    const auto get = [&](VTermAttr attribute) {
      VTermValue value{};
      ::vterm_state_get_penattr(state_, attribute, &value);
      return value;
    };
    const auto has = [&](VTermAttr attribute) { return get(attribute).number != 0; };
    return style_of(
        {.attrs = {has(VTERM_ATTR_BOLD), has(VTERM_ATTR_UNDERLINE), has(VTERM_ATTR_ITALIC),
                   has(VTERM_ATTR_BLINK), has(VTERM_ATTR_REVERSE), has(VTERM_ATTR_STRIKE),
                   has(VTERM_ATTR_FONT)},
         .fg = get(VTERM_ATTR_FOREGROUND).color,
         .bg = get(VTERM_ATTR_BACKGROUND).color});
  }

  std::unique_ptr<VTerm, void (*)(VTerm*)> terminal;
  OverdrawFilter overdraw;
  std::deque<Row> scrollback;
  uint64_t scrolled = 0;
  std::optional<Page> saved_main;  ///< The main screen, while the alternate one is on.

 private:
  void draw(Token token) {
    if (token.kind == Token::Kind::csi) track_screens(token.bytes);
    if (token.bytes == "\033c" && std::exchange(saved_main, std::nullopt))
      sanitized_ += "\033[?1047l";
    sanitizer_.pass(token, sanitized_);
    if (sanitized_.size() > kMaxBatchSize) flush_to_vterm();
  }

  void keep(Row row) {
    ++scrolled;
    scrollback_bytes_ += row.styled.size();
    scrollback.push_back(std::move(row));
    while (scrollback.size() > kScrollback || scrollback_bytes_ > kMaxScrollbackBytes) {
      scrollback_bytes_ -= scrollback.front().styled.size();
      scrollback.pop_front();
    }
  }

  /// Tracks what libvterm does not: it exposes only the active screen, and keeps no scrollback.
  void track_screens(std::string_view sequence) {
    if (sequence == "\033[3J") {
      flush_to_vterm();
      scrollback.clear();
      scrollback_bytes_ = 0;
    }
    if (sequence[2] != '?') return;
    const Csi csi(sequence);
    for (size_t i = 0; i < csi.parameters.size(); ++i) {
      if (!is_screen_mode(csi.number(i))) continue;
      flush_to_vterm();
      if (csi.final_byte == 'h' && !saved_main) saved_main = page();
      if (csi.final_byte == 'l') saved_main.reset();
    }
  }

  void flush_to_vterm() {
    ::vterm_input_write(terminal.get(), sanitized_.data(), sanitized_.size());
    sanitized_.clear();
  }

  VTermScreen* screen_;
  VTermState* state_;
  Tokenizer tokens_;
  VtermSanitizer sanitizer_;
  std::string sanitized_;
  std::string answers_;
  size_t scrollback_bytes_ = 0;
};

Screen::Screen(Size size) : model_(std::make_unique<Model>(size)) {}
Screen::~Screen() = default;

std::string Screen::feed(std::string_view bytes) { return model_->feed(bytes); }
uint64_t Screen::scrolled() const { return model_->scrolled; }

void Screen::resize(Size size) {
  Size before;
  ::vterm_get_size(model_->terminal.get(), &before.rows, &before.columns);
  if (before == size) return;
  model_->settle();
  model_->overdraw.resize(size);
  // libvterm would keep margins, and a cursor, that lie outside the new screen.
  const auto write = [&](const std::string& bytes) {
    ::vterm_input_write(model_->terminal.get(), bytes.data(), bytes.size());
  };
  const VTermPos cursor = model_->cursor();
  const int excess = std::max(cursor.row + 1 - size.rows, 0);
  write("\033[r\033[?69l" + (excess > 0 ? sys::format("\033[{}S", excess) : "") +
        move_to({cursor.row - excess, cursor.col}));
  ::vterm_set_size(model_->terminal.get(), size.rows, size.columns);
  write(kClampCursor);
}

std::string Screen::text(const Excerpt& excerpt) const {
  model_->settle();
  std::string out;
  const auto add = [&](const Row& row) {
    const bool runs_on = excerpt.joined && row.full;
    out += (excerpt.styled ? row.styled : row.text(runs_on)) + (runs_on ? "" : "\n");
  };
  uint64_t number = model_->scrolled - model_->scrollback.size();
  for (const Row& row : model_->scrollback) {
    if (number++ >= excerpt.since) add(row);
  }
  for (const Row& row : model_->page().rows) add(row);
  out.erase(out.find_last_not_of('\n') + 1);
  return out.empty() ? out : out + "\n";
}

std::string Screen::paint(Layer layer, int rows) const {
  model_->settle();
  switch (layer) {
    case Layer::scrollback: {
      std::string out = Page{}.paint(rows);
      for (const Row& row : model_->scrollback) out += row.styled + "\r\n";
      return out + std::string(model_->scrollback.empty() ? 0 : rows - 1, '\n');
    }
    case Layer::main:
      return model_->saved_main ? model_->saved_main->paint(rows) : model_->page().paint(rows);
    case Layer::alternate:
      return model_->saved_main ? model_->page().paint(rows) : "";
    default:
      return move_to(model_->cursor()) + model_->pen();
  }
}

}  // namespace jail::terminal
