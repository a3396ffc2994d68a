#include "analyzer/cli/progress.hpp"

#include <unistd.h>

#include <algorithm>

#include "analyzer/cli/output.hpp"
#include "analyzer/model/words.hpp"

namespace mpiwhy::cli {
namespace {

constexpr std::chrono::milliseconds first_drawing_after(300);
constexpr std::chrono::milliseconds between_drawings(100);
constexpr std::size_t progress_cells = 24;
constexpr const char* wipe_line = "\r\x1b[K";

}  // namespace

Progress::Progress()
    : columns_(terminal_columns(STDERR_FILENO)),
      next_drawing_(std::chrono::steady_clock::now() + first_drawing_after) {}

Progress::~Progress() {
  if (drawn_) std::fputs(wipe_line, stderr);
}

void Progress::show(std::string_view activity, double fraction_done) {
  if (!columns_) return;
  const std::lock_guard lock(mutex_);
  const auto now = std::chrono::steady_clock::now();
  if (now < next_drawing_) return;
  next_drawing_ = now + between_drawings;
  drawn_ = true;
  const double done = fraction_done > 0 ? std::min(fraction_done, 1.0) : 0;
  const std::string bar(static_cast<std::size_t>(done * progress_cells), '#');
  const std::string text =
      fmt::format("[{:<{}}] {:3.0f}% {}", bar, progress_cells, done * 100, words::harmless(activity));
  std::fprintf(stderr, "%s%s", wipe_line, text.substr(0, *columns_ - 1).c_str());
}

}  // namespace mpiwhy::cli
