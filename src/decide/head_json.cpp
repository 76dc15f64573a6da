#include "decide/head_json.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "model/eligibility.h"

namespace offhand::decide {
namespace {

using arch::Floats;
using contract::Question;

constexpr const char* kFormat = "offhand-head";
// Only anchors need the later version, which an earlier release refuses.
constexpr int kVersion = 2;
constexpr std::array<const char*, kBlocks> kBlockNames = {"meaning", "judgement", "words", "grams",
                                                          "letters"};
// One for each code, from the lowest.
constexpr std::string_view kDigits =
    "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz-";
constexpr std::string_view kHexDigits = "0123456789abcdef";
constexpr std::size_t kHashDigits = 16;
constexpr double kLargestNumber = 1e6;

std::string hexadecimal(std::uint64_t hash) {
  std::string digits(kHashDigits, '0');
  for (std::size_t i = kHashDigits; i-- > 0; hash >>= 4) digits[i] = kHexDigits[hash & 15];
  return digits;
}

std::string head_pointer(const Question& question) {
  return contract::question_pointer(question) + "/head";
}

Json anchor_json(const Anchor& anchor) {
  std::string sketch;
  for (const std::uint8_t digit : anchor.sketch) sketch += kHexDigits[digit];
  return {{"identity", hexadecimal(anchor.identity)},
          {"sketch", sketch},
          {"answer", anchor.answer},
          {"lifts", anchor.lifts}};
}

class HeadReader {
 public:
  explicit HeadReader(const Question& question) : question_(question) {}

  [[noreturn]] void fail(const char* reason, const std::string& message) const {
    throw Error(ErrorCode::invalid_request, reason, message, {{head_pointer(question_), message}});
  }

  void check(bool holds) const {
    if (!holds) fail("bad_head", "This is not a whole head. Pass on the `head` that `teach` gave.");
  }

  [[nodiscard]] const Json& member(const Json& object, const char* key) const {
    static const Json absent;
    const auto found = object.find(key);
    return found == object.end() ? absent : *found;
  }

  [[nodiscard]] const std::string& text(const Json& value) const {
    check(value.is_string());
    return value.get_ref<const std::string&>();
  }

  [[nodiscard]] float number(const Json& value) const {
    check(value.is_number() && std::abs(value.get<double>()) <= kLargestNumber);
    return static_cast<float>(value.get<double>());
  }

  [[nodiscard]] Floats numbers(const Json& list, std::size_t count) const {
    check(list.is_array() && list.size() == count);
    Floats numbers;
    for (const Json& value : list) numbers.push_back(number(value));
    return numbers;
  }

  [[nodiscard]] const std::string& hex_digits(const Json& value, std::size_t count) const {
    const std::string& digits = text(value);
    check(digits.size() == count && digits.find_first_not_of(kHexDigits) == digits.npos);
    return digits;
  }

  [[nodiscard]] std::uint64_t hash(const Json& value) const {
    std::uint64_t hash = 0;
    for (const char digit : hex_digits(value, kHashDigits)) {
      hash = hash << 4 | kHexDigits.find(digit);
    }
    return hash;
  }

  [[nodiscard]] Anchor anchor(const Json& json) const {
    const std::size_t options = question_.options.size();
    const bool is_for_tags = question_.type == contract::QuestionType::tags;
    Anchor anchor;
    anchor.identity = hash(member(json, "identity"));
    std::ranges::transform(hex_digits(member(json, "sketch"), Anchor::kSketchDigits),
                           anchor.sketch.begin(),
                           [](char digit) { return kHexDigits.find(digit); });
    const Json& answer = member(json, "answer");
    float last = -1;
    for (const float option : numbers(answer, is_for_tags ? answer.size() : 1)) {
      check(option >= last + 1 && option < static_cast<float>(options));
      anchor.answer.push_back(static_cast<std::size_t>(option));
      last = option;
    }
    anchor.lifts = numbers(member(json, "lifts"), is_for_tags ? options : 1);
    return anchor;
  }

  [[nodiscard]] Floats codes(const Json& value, std::size_t width) const {
    const std::string& digits = text(value);
    check(digits.size() == width * question_.options.size());
    std::array<float, 256> by_digit;
    by_digit.fill(NAN);
    for (std::size_t i = 0; i < kDigits.size(); ++i) {
      by_digit[kDigits[i]] = static_cast<float>(i) - Head::kLargestCode;
    }
    Floats codes(digits.size());
    for (std::size_t i = 0; i < codes.size(); ++i) {
      codes[i] = by_digit[static_cast<unsigned char>(digits[i])];
      if (std::isnan(codes[i])) check(false);
    }
    return codes;
  }

 private:
  const Question& question_;
};

}  // namespace

std::string question_key(const Question& question) {
  std::string key(contract::type_name(question.type));
  const auto add = [&](const std::string& part) {
    key += ' ' + std::to_string(part.size()) + ' ' + part;
  };
  add(question.instructions);
  for (const contract::Option& option : question.options) {
    add(option.label);
    add(option.description);
  }
  return key;
}

Json head_json(const Head& head, const Question& question) {
  Json blocks = Json::object();
  for (std::size_t block = 0; block < kBlocks; ++block) {
    if (head.codes[block].empty()) continue;
    std::string digits;
    for (const float code : head.codes[block]) {
      digits += kDigits[static_cast<std::size_t>(code + Head::kLargestCode)];
    }
    blocks[kBlockNames[block]] = {{"width", digits.size() / head.bias.size()},
                                  {"scale", head.scales[block]},
                                  {"codes", digits}};
  }
  Json json = {{"format", kFormat},
               {"version", head.anchors.empty() ? 1 : kVersion},
               {"question", hexadecimal(hash_bytes(question_key(question)))},
               {"model", head.model ? Json(hexadecimal(*head.model)) : Json()},
               {"untaught_weight", head.untaught_weight},
               {"trust", head.trust},
               {"has_examples", head.has_examples},
               {"bias", head.bias},
               {"blocks", std::move(blocks)}};
  if (head.stretch != 0) json["stretch"] = head.stretch;
  if (head.has_other_languages) json["other_languages"] = true;
  for (const Anchor& anchor : head.anchors) json["anchors"].push_back(anchor_json(anchor));
  return json;
}

Head parse_head(const Json& json, const Question& question) {
  const HeadReader read(question);
  read.check(read.text(read.member(json, "format")) == kFormat);
  const float version = read.number(read.member(json, "version"));
  if (version != 1 && version != kVersion) {
    read.fail("head_version",
              "This head was made by a newer Offhand. Update Offhand, or teach it again.");
  }
  if (read.hash(read.member(json, "question")) != hash_bytes(question_key(question))) {
    read.fail("head_mismatch",
              "This head was taught for another question: its type, instructions, labels or "
              "descriptions differ. Restore them, or teach it again.");
  }
  Head head;
  head.is_for_tags = question.type == contract::QuestionType::tags;
  if (const Json& model = read.member(json, "model"); !model.is_null()) {
    head.model = read.hash(model);
  }
  head.has_other_languages = read.member(json, "other_languages") == true;
  head.untaught_weight = read.number(read.member(json, "untaught_weight"));
  head.trust = read.number(read.member(json, "trust"));
  if (const Json& stretch = read.member(json, "stretch"); !stretch.is_null()) {
    read.check(question.type == contract::QuestionType::score);
    head.stretch = read.number(stretch);
  }
  head.has_examples = read.numbers(read.member(json, "has_examples"), question.options.size());
  head.bias = read.numbers(read.member(json, "bias"), question.options.size());
  const Json& blocks = read.member(json, "blocks");
  read.check(blocks.is_object() && blocks.contains(kBlockNames[kGrams]));
  for (std::size_t block = 0; block < kBlocks; ++block) {
    const Json& entry = read.member(blocks, kBlockNames[block]);
    if (entry.is_null()) continue;
    const auto width = static_cast<std::size_t>(std::abs(read.number(read.member(entry, "width"))));
    head.scales[block] = read.number(read.member(entry, "scale"));
    head.codes[block] = read.codes(read.member(entry, "codes"), width);
  }
  if (version == 1) return head;
  const Json& anchors = read.member(json, "anchors");
  read.check(anchors.is_array() && anchors.size() <= Head::kMaxAnchors);
  for (const Json& anchor : anchors) head.anchors.push_back(read.anchor(anchor));
  return head;
}

void require_model(const Head& head, const QuestionReader& reader) {
  for (const model::Basis basis : {model::Basis::source, model::Basis::bytes}) {
    if (head.model == reader.fingerprint(basis)) return;
  }
  throw model::refusal(
      "head_mismatch",
      "This head was taught on another model, or on another revision of this one. Load "
      "that model, or teach the head again.",
      head_pointer(reader.question()))
      .with("head_model", hexadecimal(head.model.value_or(0)));
}

}  // namespace offhand::decide
