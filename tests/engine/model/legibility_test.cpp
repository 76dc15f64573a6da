#include "model/legibility.h"

#include <doctest/doctest.h>

#include "base/error.h"
#include "text/unicode.h"

namespace offhand::model {
namespace {

const std::string kParagraph =
    "The parcel came on Monday, two days before you said it would. The box was dry and the lamp "
    "was well wrapped, and the driver carried it up all four floors for me. ";

// One token for each character that it has.
const text::Tokenizer& letters() {
  static const text::Tokenizer tokenizer = [] {
    Json vocab = Json::array({Json::array({"[UNK]", 0})});
    std::u32string known = U"μíужасно";
    for (char32_t code = ' '; code <= '~'; ++code) known += code;
    for (const char32_t code : known) {
      std::string piece;
      text::append_utf8(piece, code);
      vocab.push_back(Json::array({piece, -1}));
    }
    const Json model = {{"type", "Unigram"}, {"unk_id", 0}, {"vocab", vocab}};
    return text::Tokenizer(Json{{"model", model}}.dump());
  }();
  return tokenizer;
}

Unread judge(const std::string& text, bool takes_foreign = false,
             const char* raw = R"({"languages": ["en"]})") {
  Settings settings;
  settings.scripts = {"Latin"};
  settings.raw = Json::parse(raw);
  const Legibility legibility(settings, letters(), text);
  legibility.require_enough(takes_foreign, "/state");
  return legibility.unread(takes_foreign);
}

using Parts = std::vector<std::string>;

}  // namespace

TEST_CASE("emoji, punctuation and single Greek letters leave no doubt") {
  const Unread unread = judge("Take 5 μg 👍🏽 — “daily”");
  CHECK(unread.parts.empty());
  CHECK(unread.doubt == 0);
}

TEST_CASE("a name is read although a rare Latin letter of it has no token") {
  CHECK(judge("Please ask Łukasz Nguyễn to call me").parts.empty());
  CHECK(judge("Please ask Łż to call me").parts == Parts{"Łż"});
}

TEST_CASE("another language is refused, unless the question takes it or the model lists none") {
  const std::string spanish = "Me cobraron dos veces y quiero un reembolso.";
  CHECK_THROWS_WITH_AS(judge(spanish), doctest::Contains("another language"), Error);
  CHECK(judge(spanish, true).doubt == 0);
  CHECK(judge(spanish, false, "{}").doubt == 0);
}

TEST_CASE("a clause in another script is refused in a short text, whatever the question") {
  for (const char* clause : {"верните деньги", "但是我要退款", "그런데 환불해 주세요"}) {
    const std::string text = std::string("Thanks for the quick delivery, ") + clause;
    CHECK_THROWS_WITH_AS(judge(text, true), doctest::Contains("script"), Error);
  }
}

TEST_CASE("in a long text a clause is named, and leaves doubt beyond its share") {
  for (const std::string clause :
       {"Но она сломана, верните деньги", "Pero la luz no funciona y quiero mi dinero"}) {
    std::string text = kParagraph;
    const Unread unread = judge(text.append(kParagraph).append("😊 ").append(clause).append("."));
    CHECK(unread.parts == Parts{clause});
    CHECK(unread.doubt == Unread::kDoubtOfClause);
  }
}

TEST_CASE("a name, a word or a symbol leaves doubt by its share") {
  const Unread name = judge(kParagraph + "Иван Петрович Сидоров");
  CHECK(name.parts == Parts{"Иван Петрович Сидоров"});
  CHECK(name.doubt == doctest::Approx(2 * 3.0 / 36));
  CHECK(judge("My name is 王小明").parts == Parts{"王小明"});
  CHECK(judge("The food was ужасно").doubt == 0.5);
  const Unread symbols = judge("I would give it ✮✮ ✩✩✩ at the most");
  CHECK(symbols.parts == Parts{"✮✮ ✩✩✩"});
  CHECK(symbols.doubt == 0.25);
}

}  // namespace offhand::model
