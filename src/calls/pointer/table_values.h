#pragma once

// Once a table's columns are matched to fields, every row is read the same way.

#include "calls/pointer/grouping.h"
#include "layout/view.h"

namespace offhand::pointer {

struct TableValues {
  // At the bytes of the tables' text. An item is numbered by the byte at which its row starts.
  Filling filling;
  std::vector<std::size_t> unread;  // The tables with rows that the model must see, and did not.
};

// A value of `text`, with its place in what that was rewritten from.
forms::Value in_source(forms::Value value, const layout::Rewriting& text);

// The values of lists and of arrays of objects. It takes from `found` the mentions that they
// replace.
Task<TableValues> read_tables(Findings& found, std::span<const layout::Table> tables,
                              const layout::View& view, const Conventions& conventions);

}  // namespace offhand::pointer
