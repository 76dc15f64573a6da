#include "layout/tables.h"

#include <doctest/doctest.h>

#include <random>

#include "layout/blocks.h"
#include "layout/html.h"
#include "layout/view.h"

namespace offhand::layout {
namespace {

std::vector<Table> tables_in(std::string_view text) {
  return find_tables(text,
                     [](std::string_view words) {
                       return english::Words(words).has("name|qty|price|city|customer|total");
                     })
      .finish();
}

// Headers in angle brackets, and then each row in square ones. A summary's are round.
std::string outline(std::string_view source) {
  const Rewriting plain = without_markup(source).finish();
  std::string out;
  const auto add = [&](const std::vector<Cell>& cells, const char* brackets) {
    for (const Cell& cell : cells) out += (&cell == cells.data() ? brackets[0] : '|') + cell.text;
    if (!cells.empty()) out += brackets[1];
  };
  for (const Table& table : tables_in(plain.text())) {
    if (!out.empty()) out += ' ';
    add(table.header, "<>");
    for (const Row& row : table.rows) add(row.cells, row.is_summary ? "()" : "[]");
  }
  return out;
}

std::string shown(std::string_view text, bool is_sampled = false) {
  const std::vector<Table> tables = tables_in(text);
  return view_of(text, tables, std::vector(tables.size(), is_sampled)).shown.text();
}

TEST_CASE("one table is found however it was saved") {
  for (
      const std::string_view text : {
          "| Name | Qty | Price |\n|---|--:|--:|\n| hinge | 5 | 120 |\n| big bolt | 12 | 7.50 |",
          "Name | Qty | Price\n--- | --- | ---\n**hinge** | 5 | 120\nbig bolt | 12 | 7.50\n",
          "+--+--+--+\n| Name | Qty | Price |\n+==+==+==+\n| hinge | 5 | 120 |\n+--+--+--+\n"
          "| big bolt | 12 | 7.50 |\n+--+--+--+",
          "Name,Qty,Price\nhinge,5,120\nbig bolt,12,7.50",
          "Name, Qty, Price\nhinge, 5, 120\nbig bolt, 12, 7.50",
          "Stock, as of May\r\n\r\nName;Qty;Price\r\nhinge;5;120\r\n;;\r\n\r\nbig bolt;12;7.50\r\n",
          "Stock list,,\n\"Name\",\"Qty\",\"Price\"\n\"hinge\",\"5\",\"120\"\n,,\nbig bolt,12,7.50",
          "Name\tQty\tPrice\nhinge\t5\t120\nName\tQty\tPrice\nbig bolt\t12\t7.50",
          "Name       Qty   Price\n-----------------------\nhinge        5     120\n"
          "big bolt    12    7.50",
          "<TABLE><tr><th>Name</th><th>Qty<th>Price</tr>\n<tr>\n  <td class=\"a\"><b>hinge</b></td>"
          "<td>5</td><td>120</td></tr><!-- x --><tr><td>big&nbsp;bolt<td>12<td>7.50</TABLE>",
      }) {
    CAPTURE(text);
    CHECK(outline(text) == "<Name|Qty|Price>[hinge|5|120][big bolt|12|7.50]");
  }
}

TEST_CASE("cells keep their delimiters, quotes and line breaks") {
  CHECK(outline("name,price\n\"bolt, 2\"\" long\",\"1,200\"\n\"two\nlines\",3") ==
        "<name|price>[bolt, 2\" long|1,200][two\nlines|3]");
  CHECK(outline("| name | qty |\n|-|-|\n| a \\| b | 2 |") == "<name|qty>[a | b|2]");
  CHECK(outline("<table><tr><td>R&amp;D &#x20AC;<td>1<td>2</table>") == "[R&D €|1|2]");
  CHECK(outline("Name\tQty\tPrice\nhinge\t\t120\nbolt\t3") ==
        "<Name|Qty|Price>[hinge||120][bolt|3|]");
}

TEST_CASE("a short row keeps its columns") {
  CHECK(outline("name,qty,price\nhinge,5\nbolt,1,2") == "<name|qty|price>[hinge|5|][bolt|1|2]");
  CHECK(outline("Name     Qty   Price\nLabour         80.00\nbolt       1    2.00") ==
        "<Name|Qty|Price>[Labour||80.00][bolt|1|2.00]");
  CHECK(outline("Name\tCity\tQty\nnut\t\"\t3\npin\t\"\t4") ==
        "<Name|City|Qty>[nut|\"|3][pin|\"|4]");
}

TEST_CASE("a line that is no row is left to the model, and noted") {
  for (const std::string_view odd : {"Screw, brass,6,0.20", "Hardware,,", "  with screws"}) {
    const std::string text = "name,qty,price\nnut,1,2\n" + std::string(odd) + "\npin,3,4";
    CHECK(outline(text) == "<name|qty|price>[nut|1|2][pin|3|4]");
    CHECK(tables_in(text)[0].has_odd_lines);
    CHECK(shown(text).find(odd) != text.npos);
  }
  CHECK(outline("| name | qty |\n|-|-|\n| nut | 1 |\n| ... | ... |\nHelp | Leave") ==
        "<name|qty>[nut|1]");
}

TEST_CASE("HTML is read as it shows") {
  const auto text_of = [](std::string_view html) {
    return without_markup(html, true).finish().text();
  };
  CHECK(outline("<table><tr><td rowspan=2>Tools<td>saw<td>1<tr><td>awl<td>2</table>") ==
        "[Tools|saw|1][Tools|awl|2]");
  CHECK(text_of("\uFEFF<p>Café <s>12</s><b>9</b> or $19<sup>99</sup></p>") ==
        "Café 9 or $19.99\n\n");
  CHECK(text_of("<div><input type=checkbox aria-checked=false>A <a href='x?a&amp;b'>B</a></div>") ==
        "[ ] A x?a&b B\n");
  CHECK(text_of("<table><tr><td>To:<br>Ada</td></tr></table>") == "\nTo:\nAda\n");
  CHECK(text_of("End it with </td>\nand go on") == "End it with </td>\nand go on");
}

TEST_CASE("rows that are all the same are all rows") {
  std::string text;
  for (int i = 0; i < 1000; ++i) text += "bolt,2\n";
  CHECK(tables_in(text).at(0).rows.size() == 1000);
}

TEST_CASE("a table needs no header") {
  CHECK(outline("hinge,5,120") == "[hinge|5|120]");
  CHECK(outline("hinge,5,120\nbolt,7,300") == "[hinge|5|120][bolt|7|300]");
  CHECK(outline("Customer\tAda Obi\nCity\tLeeds\nRooms\t2") ==
        "[Customer|Ada Obi][City|Leeds][Rooms|2]");
}

TEST_CASE("totals are no items, though an item may be named like one") {
  CHECK(outline("Name\tQty\tPrice\nTotal Cereal\t1\t4\nShipping\t1\t5\nVAT 20%\t\t2\nTotal:\t11") ==
        "<Name|Qty|Price>[Total Cereal|1|4][Shipping|1|5](VAT 20%||2)(Total:|11)");
}

TEST_CASE("what follows a subtotal is no item, and a full row among items is one") {
  CHECK(outline("Name,Price\nnut,4\nSubtotal,4\nTax,1\nTotal (1 item),5") ==
        "<Name|Price>[nut|4](Subtotal|4)(Tax|1)(Total (1 item)|5)");
  CHECK(outline("Name,City,Price\nTotal,Paris,58\nEni,Rome,14") ==
        "<Name|City|Price>[Total|Paris|58][Eni|Rome|14]");
}

TEST_CASE("two tables stay apart") {
  CHECK(outline("name,city\nAda,Leeds\nBo,York\n\nproduct,colour\nmug,red") ==
        "<name|city>[Ada|Leeds][Bo|York] [product|colour][mug|red]");
  CHECK(outline("Name,Qty,Price\nhinge,5,120\n\nCity,Code,Staff\nLeeds,LS,40\nYork,YO,9") ==
        "<Name|Qty|Price>[hinge|5|120] <City|Code|Staff>[Leeds|LS|40][York|YO|9]");
}

TEST_CASE("prose, addresses and sums are no tables") {
  for (const std::string_view text : {
           "Well, the price rose, again.\nThen, after 3 days, it fell.",
           "The total is $1,250.50, due on 3 July.",
           "Customer name, total\nIt came to $1,250",
           "Paid $1,250,000 on Monday",
           "Portland, OR 97205\nAustin, TX 73301",
           "Subtotal $1,278.00\nTotal $1,386.63",
           "It came to 1,250,000,000,000,000,000",
           "Use <b>bold</b> for a < b.",
       }) {
    CAPTURE(text);
    CHECK(outline(text).empty());
    CHECK(shown(text) == text);
  }
}

TEST_CASE("lists are found in lines and within one") {
  CHECK(outline("Buy:\n- red ink\n- 2 pens\nThanks") == "[red ink][2 pens]");
  CHECK(outline("- send it to\n  the bank\n- file it") == "[send it to\n  the bank][file it]");
  CHECK(outline("1. mix\n\n2) bake") == "[mix][bake]");
  const std::string six = "[1][22][3.5][-4][5][6]";
  CHECK(outline("The readings were 1, 22, 3.5, -4, 5 and 6 today.") == six);
  CHECK(outline("Readings: [1,22,3.5,-4,5,6]") == six);
  CHECK(outline("Readings of the day 1 22 3.5 -4 5 6 in all") == six);
  CHECK(outline("Readings\n1\n22\n3.5\n-4\n5\n6") == six);
  CHECK(outline("Guests: Ada Obi, Bo, Cy, Di, Ed, and Flo. Bring wine") ==
        "[Ada Obi][Bo][Cy][Di][Ed][Flo]");
}

TEST_CASE("a view puts each cell after its header, and leads back to the text") {
  const std::string text = "Bill\n| Name | Qty |\n|---|---|\n| ink | 5 |\n| Total | 5 |\nThanks";
  const std::vector<Table> tables = tables_in(text);
  const View view = view_of(text, tables, {false});
  CHECK(view.shown.text() == "Bill\nName: ink\tQty: 5\nTotal\t5\nThanks");
  CHECK(slice(text, view.shown.source_of(view.cells[0][0][0])) == "ink");
  CHECK(slice(text, view.shown.source_of({view.shown.size() - 6, view.shown.size()})) == "Thanks");
}

TEST_CASE("a sample has the first rows, the last, and any of another shape") {
  std::string text = "Name,Qty";
  for (int i = 0; i < 5000; ++i) text += i == 70 ? "\nodd,none" : "\nx," + std::to_string(i);
  CHECK(shown(text, true) ==
        "Name: x\tQty: 0\nName: x\tQty: 1\nName: x\tQty: 2\nName: x\tQty: 3\nName: odd\tQty: none\n"
        "Name: x\tQty: 4998\nName: x\tQty: 4999");
  CHECK(shown("Got 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11 and 12.", true) ==
        "Got 1, 2, 3, 4, 11 and 12.");
}

TEST_CASE("any text has a view whose every byte comes from within it") {
  constexpr std::string_view kPieces[] = {",",     ";",     "|",   "\t",    "\n",
                                          "\n",    "  ",    " ",   "\"",    "7",
                                          "name",  "- ",    "---", "<td>",  "<td rowspan=2>",
                                          "<sup>", "</tr>", "<",   "&amp;", "é",
                                          "Total", ": ",    "\\",  "**",    ", ",
                                          "and ",  "\r\n",  ">"};
  std::mt19937 random(1);
  for (int round = 0; round < 3000; ++round) {
    std::string text;
    const std::size_t first = random() % std::size(kPieces), count = 3 + random() % 24;
    for (std::size_t left = random() % 60; left > 0; --left) {
      text += kPieces[(first + random() % count) % std::size(kPieces)];
    }
    CAPTURE(text);
    const Rewriting plain = without_markup(text).finish();
    const std::vector<Table> tables = tables_in(plain.text());
    const View view = view_of(plain.text(), tables, std::vector(tables.size(), round % 2 == 0));
    bool is_within = true;
    for (std::size_t at = 0; at < view.shown.size(); ++at) {
      is_within = is_within && view.shown.source_of({at, at + 1}).end <= plain.size();
    }
    REQUIRE(is_within);
    REQUIRE((plain.size() == 0 || plain.source_of({0, plain.size()}).end <= text.size()));
  }
}

TEST_CASE("a key's value runs on to the next key or the end of its block") {
  const std::string_view text =
      "To: Ada\n14 Mill Road\n\nAt 9:30 sharp\nNotes:\nOne.\n\nTwo.\nRef: 7";
  std::string pairs;
  for (const auto& [key, value] : find_keyed(text)) {
    pairs += std::string(slice(text, key)) + "=" + std::string(slice(text, value)) + ";";
  }
  CHECK(pairs == "To=Ada\n14 Mill Road;Notes=One.\n\nTwo.;Ref=7;");
}

TEST_CASE("a tick box takes the label after it, or before it where a line ends with one") {
  const std::string_view text =
      "- [x] Tests\nPets: ☐ cat ☑ dog\nPool ❌ Lift ✅\nName: Al\tPaid: [ ]\n[ ] 1 [x] 2\nS [ ] M "
      "[x] (tick one)";
  std::string boxes;
  for (const auto& [bytes, label, is_ticked] : find_tick_boxes(text)) {
    boxes += std::string(slice(text, trimmed(text, bytes))) + (is_ticked ? "=yes;" : "=no;");
  }
  CHECK(boxes ==
        "[x] Tests=yes;☐ cat=no;☑ dog=yes;Pool ❌=no;Lift ✅=yes;Paid: [ ]=no;[ ] 1=no;[x] 2=yes;S "
        "[ ]=no;M [x]=yes;");
}

TEST_CASE("quoted history is its marked lines, or all that follows its heading") {
  const auto history = [](std::string_view text) {
    std::string quoted;
    for (const Range part : find_history(text)) quoted += std::string(slice(text, part)) + ";";
    return quoted;
  };
  CHECK(history("No.\nOn Monday, Al wrote:\n> At 3?\nAt 4.") == "On Monday, Al wrote:;> At 3?;");
  CHECK(history("At 4.\n-----Original Message-----\nAt 3?") ==
        "-----Original Message-----\nAt 3?;");
  CHECK(history("At 4, if 2 > 1.").empty());
}

}  // namespace
}  // namespace offhand::layout
