#include "layout/rows.h"

#include <algorithm>

namespace offhand::layout {
namespace {

constexpr std::size_t kMostUnitLetters = 3;
// A quote that is open for longer was never meant to be closed.
constexpr std::size_t kLongestQuotedCell = 4096;

void unescape(std::string& text, std::string_view escape) {
  if (text.find(escape) == text.npos) return;
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    at += std::string_view(text).substr(at).starts_with(escape) ? 1 : 0;
    plain += text[at];
  }
  text = std::move(plain);
}

// Where the cell that opens with a quote here closes, or `npos` if it is no quoted cell.
std::size_t closing_quote(std::string_view text, std::size_t open, char delimiter) {
  // In TSV, a quote alone is a ditto mark.
  if (delimiter == '\t' && text.find_first_of("\t\r\n", open) == open + 1) return text.npos;
  text = text.substr(0, open + kLongestQuotedCell);
  std::size_t at = text.find('"', open + 1);
  while (at != text.npos && text.substr(at, 2) == "\"\"") at = text.find('"', at + 2);
  if (at == text.npos) return at;
  const std::size_t next = text.find_first_not_of(" \r", at + 1);
  return next == text.npos || text[next] == delimiter || text[next] == '\n' ? at : text.npos;
}

Row delimited(std::string_view text, Range line, char delimiter) {
  Row row{line, {}};
  for (std::size_t at = line.begin; at <= row.bytes.end; ++at) {
    const std::size_t start = std::min(text.find_first_not_of(' ', at), row.bytes.end);
    const std::size_t close =
        text.substr(start, 1) == "\"" ? closing_quote(text, start, delimiter) : text.npos;
    const bool is_quoted = close != text.npos;
    if (is_quoted && close > row.bytes.end) row.bytes.end = line_from(text, close).end;
    at = std::min(text.substr(0, row.bytes.end).find(delimiter, is_quoted ? close : at),
                  row.bytes.end);
    row.cells.push_back(cell_at(text, is_quoted ? Range{start + 1, close} : Range{start, at}));
    if (is_quoted) unescape(row.cells.back().text, "\"\"");
  }
  return row;
}

Row piped(std::string_view text, Range line) {
  Row row{line, {}};
  Range inner = trimmed(text, line);
  if (slice(text, inner).starts_with('|')) ++inner.begin;
  if (slice(text, inner).ends_with('|') && !slice(text, inner).ends_with("\\|")) --inner.end;
  for (std::size_t start = inner.begin, at = start; at <= inner.end; ++at) {
    if (at < inner.end && (text[at] != '|' || text[at - 1] == '\\')) continue;
    row.cells.push_back(cell_at(text, {start, at}));
    unescape(row.cells.back().text, "\\|");
    start = at + 1;
  }
  return row;
}

Row aligned(std::string_view text, Range line) {
  Row row{line, {}};
  for (Range rest = trimmed(text, line); rest.size() > 0;) {
    const std::size_t gap = rest.begin + std::min(slice(text, rest).find("  "), rest.size());
    row.cells.push_back(cell_at(text, {rest.begin, gap}));
    rest = trimmed(text, {gap, rest.end});
  }
  return row;
}

}  // namespace

bool Cell::is_figure() const {
  const auto is_letter = [](char each) { return (each | 0x20) >= 'a' && (each | 0x20) <= 'z'; };
  return has_digit() &&
         static_cast<std::size_t>(std::ranges::count_if(text, is_letter)) <= kMostUnitLetters;
}

std::size_t Row::filled() const {
  return std::ranges::count_if(cells, [](const Cell& cell) { return !cell.text.empty(); });
}

Cell cell_at(std::string_view text, Range bytes) {
  bytes = trimmed(text, bytes);
  for (const std::string_view mark : {"**", "`"}) {
    const std::string_view inner = slice(text, bytes);
    if (inner.size() > 2 * mark.size() && inner.starts_with(mark) && inner.ends_with(mark)) {
      bytes = {bytes.begin + mark.size(), bytes.end - mark.size()};
    }
  }
  return {bytes, std::string(slice(text, bytes))};
}

Row read_row(std::string_view text, Range line, Delimiter delimiter) {
  if (delimiter == Delimiter::pipe) return piped(text, line);
  if (delimiter == Delimiter::gap) return aligned(text, line);
  return delimited(text, line, "|\t;,"[static_cast<std::size_t>(delimiter)]);
}

void align(Row& row, const Row& header) {
  std::vector<Cell> placed;
  for (std::size_t i = 0; i < row.cells.size(); ++i) {
    Cell& cell = row.cells[i];
    const std::size_t begin = cell.bytes.begin - row.bytes.begin + header.bytes.begin;
    const auto distance = [&](std::size_t column) {
      const Range own = header.cells[column].bytes;
      const auto apart = [](std::size_t a, std::size_t b) {
        return std::max(a, b) - std::min(a, b);
      };
      return std::min(apart(own.begin, begin), apart(own.end, begin + cell.bytes.size()));
    };
    const std::size_t last = header.cells.size() - (row.cells.size() - i);
    while (placed.size() < last && distance(placed.size() + 1) < distance(placed.size())) {
      placed.push_back({{cell.bytes.begin, cell.bytes.begin}, ""});
    }
    placed.push_back(std::move(cell));
  }
  row.cells = std::move(placed);
}

bool is_rule(std::string_view line) {
  const auto strokes = std::ranges::count_if(line, [](char c) { return c == '-' || c == '='; });
  return strokes >= 2 && line.find_first_not_of("-=+|: \t\r") == line.npos;
}

}  // namespace offhand::layout
