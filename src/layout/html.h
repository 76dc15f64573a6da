#pragma once

#include "base/task.h"
#include "layout/rewriting.h"

namespace offhand::layout {

// HTML as the text that it shows. A table's row becomes a line with tabs between its cells, and a
// row of headers gets a rule under it. Any other text comes back as it is, less a byte order mark.
Task<Rewriting> without_markup(std::string_view text, bool shows_links = false);

}  // namespace offhand::layout
