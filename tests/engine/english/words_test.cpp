#include "english/words.h"

#include <doctest/doctest.h>

#include <string>

namespace offhand::english {
namespace {

std::string split(const std::string& text, Words::Split how) {
  const Words words(text, how);
  std::string all;
  for (std::size_t at = 0; at < words.size(); ++at) all += std::string(words[at]) + "|";
  return all;
}

TEST_CASE("both splits part letters, digits and marks") {
  for (const auto how : {Words::Split::quantities, Words::Split::spans}) {
    CHECK(split(" Room 12B,\nnow!? ", how) == "room|12|b|,|now|!|?|");
    CHECK(split("", how).empty());
  }
}

TEST_CASE("for quantities, typographic marks are plain and unspaced letters stand alone") {
  CHECK(split("3–4 o’clock", Words::Split::quantities) == "3|-|4|o|'|clock|");
  CHECK(split("東京5km", Words::Split::quantities) == "東|京|5|km|");
}

TEST_CASE("for spans, marks keep their spelling and letters their accents") {
  CHECK(split("3–4", Words::Split::spans) == "3|–|4|");
  CHECK(split("東京5km", Words::Split::spans) == "東京|5|km|");
  CHECK(split("re\u0301sume\u0301 x", Words::Split::spans) == "re\u0301sume\u0301|x|");
}

TEST_CASE("a range of bytes widens to whole words, in the text's own spelling") {
  const Words words("Call Anna Berg now", Words::Split::spans);
  CHECK(words.text_of(words.covering({7, 11})) == "Anna Berg");
  CHECK(words[words.size()].empty());
}

}  // namespace
}  // namespace offhand::english
