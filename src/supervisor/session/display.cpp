#include "supervisor/session/display.h"

#include <algorithm>

#include "terminal/keys.h"

namespace jail::supervisor {
namespace {

using Layer = terminal::Screen::Layer;

constexpr int kChunksPerTurn = 16;
constexpr int kMaxChunksFlushed = 256;  // A process that is still running could write for ever.
constexpr size_t kMaxUnsent = size_t{1} << 20;

terminal::Size size_from(winsize size) { return terminal::Size::fitting(size.ws_row, size.ws_col); }

std::string without_replies(std::string_view keys) {
  std::string kept;
  terminal::Tokenizer tokens;
  tokens.feed(keys, [&](terminal::Token token) {
    if (!terminal::is_reply(token)) kept += token.bytes;
  });
  return kept + tokens.take_pending();
}

}  // namespace

Display::Display(sys::Loop& loop, terminal::PtyMaster& line, terminal::Relay* relay, bool exact)
    : loop_(loop), line_(line), relay_(relay), exact_(exact), screen_(size_from(line.size())) {
  owner_.picture = [this](const Viewer& viewer) { return picture(viewer); };
  owner_.typed = [this](Viewer& viewer, std::string_view keys) { on_typed(viewer, keys); };
  owner_.gone = [this](Viewer& gone) {
    viewers_.remove_if([&](const Viewer& viewer) { return &viewer == &gone; });
    follow_leader();
  };
  line_.on_output = [this](std::string_view bytes) { on_output(bytes); };
  line_.on_resize = [this](winsize size) { screen_.resize(size_from(size)); };
  if (is_detached()) line_.when_readable([this] { pump(); });
}

Display::~Display() {
  line_.on_output = nullptr;
  line_.on_resize = nullptr;
  if (is_detached()) line_.when_readable(nullptr);
}

void Display::pump() {
  std::string unused;
  for (int turn = 0; turn < kChunksPerTurn; ++turn) {
    if (line_.read(unused)) continue;
    if (errno != EAGAIN) return;
    break;
  }
  line_.when_readable([this] { pump(); });
}

void Display::catch_up() {
  std::string unused;
  for (int turn = 0; is_detached() && turn < kMaxChunksFlushed && line_.read(unused);) ++turn;
}

void Display::on_output(std::string_view bytes) {
  const terminal::ModeTracker& modes = line_.modes();
  const bool may_query = std::exchange(mid_sequence_, !modes.pending().empty()) ||
                         bytes.find('\033') != std::string_view::npos;
  if (is_detached() && leader() == nullptr && may_query) {
    const std::string answers = screen_.feed_and_answer(bytes);
    if (!answers.empty() && line_.unsent() < kMaxUnsent) line_.type(answers);
  } else {
    // Old lines scroll away, but a full-screen program may never draw its frame again.
    screen_.feed(bytes, exact_ || modes.on_alternate_screen());
  }
  for (Viewer& viewer : viewers_) viewer.relay(bytes, modes);
  announce_change();
}

void Display::announce_change() {
  if (const auto change = std::exchange(change_, nullptr)) change->set();
}

sys::Task<> Display::changed() {
  if (!change_) change_ = std::make_shared<sys::Event>();
  const std::shared_ptr<sys::Event> change = change_;
  co_await change->wait();
}

void Display::finish() {
  catch_up();
  for (Viewer& viewer : viewers_) viewer.finish();
  viewers_.clear();
}

const Viewer* Display::leader() const {
  if (!is_detached()) return nullptr;
  const auto found = std::find_if(viewers_.rbegin(), viewers_.rend(),
                                  [](const Viewer& viewer) { return !viewer.read_only; });
  return found == viewers_.rend() ? nullptr : &*found;
}

void Display::follow_leader() {
  if (const Viewer* viewer = leader()) resize(0, viewer->size);
}

void Display::resize(int viewer, terminal::Size size) {
  if (viewer == 0) {
    if (!is_detached()) throw sys::Error("a run in the foreground has its caller's size");
    return line_.resize(
        {static_cast<unsigned short>(size.rows), static_cast<unsigned short>(size.columns)});
  }
  const auto found = std::ranges::find(viewers_, viewer, &Viewer::id);
  if (found == viewers_.end()) throw sys::Error("that viewer is not attached");
  found->size = size;
  viewers_.splice(viewers_.end(), viewers_, found);
  follow_leader();
}

void Display::add_viewer(int id, sys::Fd stream, terminal::Size size, bool read_only) {
  catch_up();
  Viewer& viewer = viewers_.emplace_back(loop_, std::move(stream), owner_, id, size, read_only);
  follow_leader();
  viewer.paint(picture(viewer));
  announce_change();
}

void Display::on_typed(Viewer& viewer, std::string_view keys) {
  if (const auto key_handler = key_handler_) {
    viewer.listen();
    return key_handler(keys);
  }
  line_.type(&viewer == leader() ? std::string(keys) : without_replies(keys));
  // While the command reads nothing, a viewer that leaves must still be noticed.
  if (line_.unsent() < kMaxUnsent) return viewer.listen();
  line_.when_sent([this, id = viewer.id] {
    const auto found = std::ranges::find(viewers_, id, &Viewer::id);
    if (found != viewers_.end()) found->listen();
  });
}

std::string Display::picture(const Viewer& viewer) {
  const terminal::ModeTracker& modes = line_.modes();
  const auto paint = [&](Layer layer) { return screen_.paint(layer, viewer.size.rows); };
  std::string out = "\033[H\033[J";
  if (screen_.has_output()) {
    out = paint(Layer::scrollback);
    out += paint(Layer::main) + modes.screen_sequence();
    out += paint(Layer::alternate) + modes.input_sequence();
    out += paint(Layer::cursor) + modes.pending();
  }
  return key_handler_ && !viewer.read_only ? out + overlay_sequence() + page_ : out;
}

bool Display::is_attended() const {
  return (relay_ != nullptr && relay_->has_keyboard()) ||
         std::ranges::any_of(viewers_, [](const Viewer& viewer) { return !viewer.read_only; });
}

/// The sequence that switches to the alternate screen and resets all modes. The terminal itself
/// preserves the main screen.
std::string Display::overlay_sequence() const {
  const terminal::ModeTracker& modes = line_.modes();
  const std::string reset = modes.reset_sequence();
  return "\030" + (modes.on_alternate_screen() ? reset : "\0337" + reset + "\0338") + "\033[?1049h";
}

void Display::paint_interactive_terminals(const std::string& bytes) {
  if (relay_ != nullptr && relay_->has_keyboard()) relay_->paint(bytes);
  for (Viewer& viewer : viewers_) {
    if (!viewer.read_only) viewer.paint(bytes);
  }
}

void Display::cover(std::string page, std::function<void(std::string_view)> key_handler) {
  const bool first = !key_handler_;
  // What the command printed before it caused the question belongs before the question.
  if (first) relay_ != nullptr ? relay_->flush() : catch_up();
  line_.hold(true);
  page_ = std::move(page);
  key_handler_ = std::move(key_handler);
  if (relay_ != nullptr) relay_->divert(key_handler_);
  paint_interactive_terminals(first ? overlay_sequence() + page_ : page_);
}

void Display::uncover() {
  if (!std::exchange(key_handler_, nullptr)) return;
  const terminal::ModeTracker& modes = line_.modes();
  std::string out = "\033[?1049l";
  if (modes.on_alternate_screen()) {
    const int rows = size_from(line_.size()).rows;
    out += modes.screen_sequence() + screen_.paint(Layer::alternate, rows);
    out += modes.input_sequence() + screen_.paint(Layer::cursor, rows);
  } else {
    out += "\0337" + modes.screen_sequence() + modes.input_sequence() + "\0338";
  }
  paint_interactive_terminals(out + modes.pending());
  if (relay_ != nullptr) relay_->divert(nullptr);
  line_.hold(false);
}

}  // namespace jail::supervisor
