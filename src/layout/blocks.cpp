#include "layout/blocks.h"

#include <algorithm>

#include "text/unicode.h"

namespace offhand::layout {
namespace {

constexpr std::size_t kLongestKey = 32;  // In bytes.
constexpr std::ptrdiff_t kMostKeySpaces = 2;

// Its length, or 0 if the line starts with none.
std::size_t key_of(std::string_view line) {
  const std::size_t colon = line.substr(0, kLongestKey).find(':');
  if (colon == line.npos || (colon + 1 < line.size() && line[colon + 1] > ' ')) return 0;
  return std::ranges::count(line.substr(0, colon), ' ') <= kMostKeySpaces ? colon : 0;
}

// Without their labels.
std::vector<TickBox> boxes_in(std::string_view text, Range line) {
  std::vector<TickBox> boxes;
  for (std::size_t at = line.begin; at < line.end;) {
    const auto [code, length] = text::decode_utf8(text, at);
    const std::string_view three = text.substr(at, 3);
    const bool is_crossed = three == "[x]" || three == "[X]";
    const std::size_t size = is_crossed || three == "[ ]" ? 3 : length;
    if (size > length || kTicked.find(code) != kTicked.npos ||
        kUnticked.find(code) != kUnticked.npos) {
      boxes.push_back({{at, at + size}, {}, is_crossed || kTicked.find(code) != kTicked.npos});
    }
    at += size;
  }
  return boxes;
}

// A remark in brackets is no label.
bool has_label(std::string_view text) {
  text = text.substr(0, text.find('('));
  return std::ranges::any_of(text, [](char each) { return std::isalnum(each & 0xFF) != 0; });
}

}  // namespace

std::vector<TickBox> find_tick_boxes(std::string_view text) {
  std::vector<TickBox> all;
  for (std::size_t at = 0; at < text.size(); at = line_from(text, at).end + 1) {
    const Range line = trimmed(text, line_from(text, at));
    const std::vector<TickBox> boxes = boxes_in(text, line);
    if (boxes.empty()) continue;
    const bool are_last = has_label(slice(text, {line.begin, boxes[0].bytes.begin})) &&
                          !has_label(slice(text, {boxes.back().bytes.end, line.end}));
    for (std::size_t i = 0; i < boxes.size(); ++i) {
      const Range box = boxes[i].bytes;
      Range label =
          are_last ? Range{i == 0 ? line.begin : boxes[i - 1].bytes.end, box.begin}
                   : Range{box.end, i + 1 == boxes.size() ? line.end : boxes[i + 1].bytes.begin};
      label = trimmed(text, label);
      // It stays within its column.
      const std::size_t tab =
          are_last ? slice(text, label).rfind('\t') : slice(text, label).find('\t');
      if (tab != text.npos) (are_last ? label.begin : label.end) = label.begin + tab;
      all.push_back({{std::min(box.begin, label.begin), std::max(box.end, label.end)},
                     label,
                     boxes[i].is_ticked});
    }
  }
  return all;
}

std::vector<Range> find_blocks(std::string_view text) {
  std::vector<Range> blocks;
  bool is_open = false;
  for (std::size_t at = 0; at < text.size(); at = line_from(text, at).end + 1) {
    const Range line = trimmed(text, line_from(text, at));
    if (line.size() > 0) (is_open ? blocks.back() : blocks.emplace_back(line)).end = line.end;
    is_open = line.size() > 0;
  }
  return blocks;
}

std::vector<Keyed> find_keyed(std::string_view text) {
  std::vector<Keyed> pairs;
  bool is_open = false, has_paragraphs = false;
  for (std::size_t at = 0; at < text.size(); at = line_from(text, at).end + 1) {
    const Range line = trimmed(text, line_from(text, at));
    if (const std::size_t key = key_of(slice(text, line)); key > 0) {
      pairs.push_back({{line.begin, line.begin + key}, {line.begin + key + 1, line.end}});
      is_open = true;
      has_paragraphs = pairs.back().value.size() == 0;
    } else if (line.size() == 0) {
      is_open = is_open && has_paragraphs;
    } else if (is_open) {
      pairs.back().value.end = line.end;
    }
  }
  for (Keyed& pair : pairs) pair.value = trimmed(text, pair.value);
  return pairs;
}

std::vector<Range> find_history(std::string_view text) {
  std::vector<Range> history;
  for (std::size_t at = 0; at < text.size(); at = line_from(text, at).end + 1) {
    const Range line = trimmed(text, line_from(text, at));
    const std::string_view words = slice(text, line);
    const bool introduces = words.ends_with(" wrote:");
    const bool quotes_next =
        slice(text, trimmed(text, {line.end, std::min(line.end + kLongestKey, text.size())}))
            .starts_with('>');
    // With no marks on its lines, it is all that follows.
    if ((introduces && !quotes_next) ||
        (words.starts_with("--") && words.find("Original Message") != words.npos)) {
      history.push_back({line.begin, text.size()});
      break;
    }
    if (introduces || words.starts_with('>')) history.push_back(line);
  }
  return history;
}

}  // namespace offhand::layout
