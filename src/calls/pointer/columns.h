#pragma once

// What the model finds in the rows that it was shown says which column fills which field. Every
// row is then read the same way.

#include "calls/pointer/grouping.h"
#include "layout/view.h"

namespace offhand::pointer {

struct TableValues {
  // At the bytes of the tables' text. An item is numbered by the byte at which its row starts.
  Filling filling;
  std::vector<std::size_t> unread;  // The tables with rows that the model must see, and did not.
};

// The values of lists and of arrays of objects. It takes from `found` the mentions that they
// replace.
TableValues read_tables(Findings& found, std::span<const layout::Table> tables,
                        const layout::View& view, const Conventions& conventions);

}  // namespace offhand::pointer
