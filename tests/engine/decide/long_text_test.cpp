#include "decide/long_text.h"

#include <doctest/doctest.h>

#include "text/unicode.h"

using namespace offhand;

TEST_CASE("passages end where sentences do, and a very short one joins the next") {
  const auto passages = decide::split_passages(
      "Hi. Dr. Lee paid 3.50 on Monday.\n\n  It was wrapped\nover two lines. "
      "終わりました。次です。 ");
  REQUIRE(passages.size() == 4);
  CHECK((passages[0] == "Hi. Dr. Lee paid 3.50 on Monday."));
  CHECK((passages[1] == "It was wrapped\nover two lines."));
  CHECK((passages[3] == "次です。"));
}

TEST_CASE("text with no sentences is cut between characters, and none of it is lost") {
  for (const std::string piece : {"word ", "é", "語", "a: b\n"}) {
    std::string text;
    for (int i = 0; i < 700; ++i) text += piece;
    std::string joined;
    for (const std::string_view passage : decide::split_passages(text)) {
      CHECK(passage.size() <= 320);
      CHECK_FALSE(text::is_continuation_byte(passage[0]));
      joined += passage;
    }
    for (std::string* each : {&text, &joined}) {
      std::erase_if(*each, [](char byte) { return byte == ' ' || byte == '\n'; });
    }
    CHECK((joined == text));
  }
}
