// What a Needle does with its cache, and its tokenizer. tests/parity has its logits.
#include <doctest/doctest.h>

#include <fstream>
#include <sstream>

#include "arch/config.h"
#include "arch/probed.h"
#include "convert/cact_converter.h"
#include "convert/source_file.h"
#include "text/tokenizer.h"

using namespace offhand;
using arch::Floats;
using arch::Tokens;

namespace {

std::string read_fixture(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(OFFHAND_FIXTURES "/" + path, std::ios::binary).rdbuf();
  return text.str();
}

std::string cact_named(const std::string& name) {
  return read_fixture("models/" + name + "/" + name + ".cact");
}

// The pack's bytes after the tokenizer, with the file fed `step` bytes at a time.
std::string converted(const std::string& file, std::size_t step, Json& description) {
  convert::CactConverter converter("x.cact", file, convert::EncodingRules(Json::array()));
  description = converter.describe();
  std::string pack;
  for (std::size_t at = 0; at < file.size(); at += step) {
    converter.feed(std::string_view(file).substr(at, step), pack);
  }
  converter.end_file();
  REQUIRE(pack.size() == converter.pack_bytes());
  return pack.substr(description["tokenizer_bytes"].get<std::size_t>());
}

class Tiny {
 public:
  explicit Tiny(const std::string& name) {
    const std::string pack = converted(cact_named(name), 1 << 20, description_);
    std::vector<weights::TensorInfo> table;
    for (const Json& entry : description_["tensors"]) {
      table.push_back(weights::TensorInfo::from_json(entry));
    }
    tensors_ = std::make_unique<weights::TensorStore>(table);
    REQUIRE(tensors_->fill(pack).empty());
    network_ =
        arch::kNeedle.create(arch::Config(&description_["config"]), *tensors_, workspace_, 0);
  }

  arch::Generator& generator() { return *network_->generator(); }
  arch::Probed& probed() { return *network_->probed(); }

  std::size_t read(std::span<const TokenId> tokens, std::size_t pinned) {
    probed().pin(pinned);
    return generator().read(tokens).finish();
  }

  Floats logits(const Tokens& some = {}) {
    Floats values(some.empty() ? generator().head().outputs() : some.size());
    generator().logits(workspace_, some, values);
    return values;
  }

  // The logits, and then the confidence.
  Floats outputs() {
    Floats values = logits();
    values.push_back(probed().confidence());
    return values;
  }

 private:
  Json description_;
  nn::Workspace workspace_;
  std::unique_ptr<weights::TensorStore> tensors_;
  std::unique_ptr<arch::Network> network_;
};

Tokens text_of(std::size_t length, TokenId stride) {
  Tokens tokens(length);
  for (std::size_t i = 0; i < length; ++i) tokens[i] = 14 + (i * stride + i * i) % 480;
  return tokens;
}

}  // namespace

TEST_CASE("a .cact file's tokenizer gives its makers' ids") {
  for (const std::string name : {"needle2", "needle3"}) {
    const text::Tokenizer tokenizer(convert::CactFile::read(name, cact_named(name)).tokenizer);
    const Json cases = parse_json(read_fixture("parity/" + name + ".jsonl"));
    for (const Json& each : cases["texts"]) {
      const auto text = each["text"].get<std::string>();
      // Its makers find markers in any text, and their other control tokens in none.
      const text::Piece piece{text, text.find("<s>") == std::string::npos};
      Tokens ids;
      for (const text::Token& token : tokenizer.encode({&piece, 1})) ids.push_back(token.id);
      CHECK_MESSAGE(ids == each["ids"].get<Tokens>(), text);
    }
    for (const text::Token& token : tokenizer.encode("<|im_end|><tool_call></s>")) {
      CHECK_FALSE(tokenizer.is_control(token.id));
    }
  }
}

TEST_CASE("a .cact file converts alike in chunks of any size, and only when it is whole") {
  const std::string file = cact_named("needle3");
  Json description;
  CHECK(converted(file, 37, description) == converted(file, file.size(), description));
  CHECK_THROWS_AS(converted(file.substr(0, file.size() - 1), 37, description), convert::NeedBytes);
  // The version, the count of tensors and of layers, and the first tensor's type and rows.
  for (const std::size_t at : {0, 4, 40, 308, 312}) {
    std::string damaged = file;
    ++damaged[at];
    CHECK_THROWS_AS(converted(damaged, file.size(), description), Error);
  }
}

TEST_CASE("a Needle's outputs do not depend on chunks, or on what its cache held") {
  constexpr std::size_t kPinned = 21;
  const Tokens text = text_of(130, 7);
  Tokens other = text;
  other.resize(kPinned);
  for (const TokenId token : text_of(90, 11)) other.push_back(token);

  for (const std::string name : {"needle2", "needle3"}) {
    CAPTURE(name);
    Tiny model(name);
    CHECK(model.read(text, kPinned) == 0);
    const Floats expected = model.outputs();

    // The pinned tokens are reused after a text that went round the ring.
    CHECK(model.read(other, kPinned) == kPinned);
    CHECK(model.outputs() != expected);
    CHECK(model.read(std::span(text).first(30), kPinned) == kPinned);
    for (const TokenId token : std::span(text).subspan(30, 70)) {
      model.generator().feed({&token, 1}).finish();
    }
    CHECK(model.read(text, kPinned) == 100);
    CHECK(model.outputs() == expected);

    // A read is dropped after each number of steps, inside the pinned tokens and past them.
    for (int steps = 1; steps < 24; steps += 3) {
      const Tokens dropped = steps % 2 == 0 ? other : text_of(90, 3);
      {
        model.probed().pin(kPinned);
        Task<std::size_t> task = model.generator().read(dropped);
        for (int i = 0; i < steps; ++i) REQUIRE_FALSE(task.step());
      }
      model.read(text, kPinned);
      CHECK(model.outputs() == expected);
    }

    model.probed().retrieval_vector(text).finish();
    CHECK(model.read(text, kPinned) == 0);
    CHECK(model.outputs() == expected);

    // The cache grows for these.
    model.read(text_of(450, 5), 400);
    model.read(text, kPinned);
    CHECK(model.outputs() == expected);
    CHECK(model.logits({3, 4, 9, 250, 499}) ==
          Floats{expected[3], expected[4], expected[9], expected[250], expected[499]});
  }
}
