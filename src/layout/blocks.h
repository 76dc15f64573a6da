#pragma once

#include "layout/rewriting.h"

namespace offhand::layout {

struct Keyed {
  Range key, value;
};

// Each "Key: value" that starts a line. A value runs on to the next key or the end of its block.
// One that starts on the line below its key may have several paragraphs.
std::vector<Keyed> find_keyed(std::string_view text);

inline constexpr std::u32string_view kTicked = U"☑☒✅✓✔", kUnticked = U"☐□⬜❌✗✘✖";

struct TickBox {
  Range bytes;  // With its label.
  Range label;
  bool is_ticked;
};

// A label follows its box, unless the line starts with words and ends with a box.
std::vector<TickBox> find_tick_boxes(std::string_view text);

// The runs of lines between empty ones.
std::vector<Range> find_blocks(std::string_view text);

// The earlier messages that a reply quotes, in order.
std::vector<Range> find_history(std::string_view text);

}  // namespace offhand::layout
