// Small random networks with a random adapter, against the same networks with it merged in.
#include "nn/adapter.h"

#include <doctest/doctest.h>

#include "../kernels/samples.h"
#include "arch/config.h"
#include "arch/network.h"
#include "base/error.h"
#include "convert/quantize.h"

namespace offhand {
namespace {

using arch::Floats;
using arch::Tokens;
using std::size_t;
using std::string;

constexpr size_t kWidth = 64, kHidden = 128, kWords = 50;

struct Tensor {
  string name;
  size_t rows, cols;
  Floats values;
};

struct Checkpoint {
  Json config;
  std::vector<Tensor> tensors;
  std::vector<string> linears;
  std::mt19937 random{7};  // NOLINT(bugprone-random-generator-seed)

  void add(const string& name, size_t rows, size_t cols, float spread = 1, float mean = 0) {
    Floats values = sample(random, rows * cols);
    for (float& value : values) value = mean + spread * value;
    tensors.push_back({name, rows, cols, values});
  }
  void add_linear(const string& name, size_t outputs, size_t inputs) {
    add(name + ".weight", outputs, inputs, 0.08F);
    linears.push_back(name);
  }
  void add_norm(const string& name) { add(name + ".weight", 1, kWidth, 0.1F, 1); }
  Tensor& operator[](const string& name) {
    return *std::ranges::find(tensors, name, &Tensor::name);
  }
};

Checkpoint bert() {
  Checkpoint model{.config = parse_json(R"({"model_type":"bert", "hidden_size":64,
    "intermediate_size":128, "num_hidden_layers":2, "num_attention_heads":4})"),
                   .tensors = {},
                   .linears = {}};
  const auto add_norm = [&](const string& name) {
    model.add_norm(name + "LayerNorm");
    model.add(name + "LayerNorm.bias", 1, kWidth, 0.1F);
  };
  model.add("embeddings.word_embeddings.weight", kWords, kWidth);
  model.add("embeddings.position_embeddings.weight", 512, kWidth);
  model.add("embeddings.token_type_embeddings.weight", 2, kWidth);
  add_norm("embeddings.");
  for (const string layer : {"encoder.layer.0.", "encoder.layer.1."}) {
    for (const char* name : {"self.query", "self.key", "self.value", "output.dense"}) {
      model.add_linear(layer + "attention." + name, kWidth, kWidth);
      model.add(layer + "attention." + name + ".bias", 1, kWidth, 0.1F);
    }
    model.add_linear(layer + "intermediate.dense", kHidden, kWidth);
    model.add_linear(layer + "output.dense", kWidth, kHidden);
    add_norm(layer + "attention.output.");
    add_norm(layer + "output.");
  }
  return model;
}

Checkpoint t5() {
  Checkpoint model{.config = parse_json(R"({"model_type":"t5", "d_model":64, "d_ff":128,
    "num_layers":1, "num_heads":2, "d_kv":32, "feed_forward_proj":"gated-gelu"})"),
                   .tensors = {},
                   .linears = {}};
  model.add("shared.weight", kWords, kWidth);
  for (const string side : {"encoder.", "decoder."}) {
    size_t sublayers = 0;
    const auto add_sublayer = [&] {
      const string layer = side + "block.0.layer." + std::to_string(sublayers++) + ".";
      model.add_norm(layer + "layer_norm");
      return layer;
    };
    const auto add_attention = [&](const string& prefix) {
      for (const char* name : {"q", "k", "v", "o"}) model.add_linear(prefix + name, kWidth, kWidth);
    };
    add_attention(add_sublayer() + "SelfAttention.");
    if (side == "decoder.") add_attention(add_sublayer() + "EncDecAttention.");
    const string last = add_sublayer() + "DenseReluDense.";
    model.add_linear(last + "wi_0", kHidden, kWidth);
    model.add_linear(last + "wi_1", kHidden, kWidth);
    model.add_linear(last + "wo", kWidth, kHidden);
    model.add(side + "block.0.layer.0.SelfAttention.relative_attention_bias.weight", 32, 2);
    model.add_norm(side + "final_layer_norm");
  }
  return model;
}

// Updates every `step`th linear layer, with ranks that do and do not fill their panels.
Checkpoint adapter_for(Checkpoint& base, size_t step = 1) {
  Checkpoint adapter;
  for (size_t i = 0; i < base.linears.size(); i += step) {
    const Tensor& weight = base[base.linears[i] + ".weight"];
    const size_t rank = std::array{8, 12, 32, 5, 16}[i % 5];
    adapter.add(base.linears[i] + ".lora_a", rank, weight.cols, 0.1F);
    adapter.add(base.linears[i] + ".lora_b", weight.rows, rank, 0.1F);
  }
  return adapter;
}

Checkpoint merged(Checkpoint base, const Checkpoint& adapter) {
  for (size_t i = 0; i < adapter.tensors.size(); i += 2) {
    const Tensor& a = adapter.tensors[i];
    const Tensor& b = adapter.tensors[i + 1];
    Floats& weights = base[a.name.substr(0, a.name.rfind('.')) + ".weight"].values;
    for (size_t at = 0; at < weights.size(); ++at) {
      for (size_t k = 0; k < a.rows; ++k) {
        weights[at] += b.values[at / a.cols * a.rows + k] * a.values[k * a.cols + at % a.cols];
      }
    }
  }
  return base;
}

std::vector<weights::TensorInfo> table_of(const Checkpoint& model, std::uint32_t bits = 32) {
  std::vector<weights::TensorInfo> table;
  table.reserve(model.tensors.size());
  for (const auto& [name, rows, cols, values] : model.tensors) {
    table.push_back(
        {name, rows, cols, weights::choose_encoding(cols, rows > 1 ? bits : 32, false)});
  }
  return table;
}

weights::TensorStore stored(Checkpoint model, std::uint32_t bits) {
  const auto table = table_of(model, bits);
  weights::TensorStore store(table);
  for (const weights::TensorInfo& tensor : table) {
    std::vector<std::uint8_t> row(tensor.row_bytes());
    for (size_t at = 0; at < tensor.rows * tensor.cols; at += tensor.cols) {
      convert::encode_row(tensor, {&model[tensor.name].values[at], tensor.cols}, row);
      store.fill({reinterpret_cast<const char*>(row.data()), row.size()});
    }
  }
  return store;
}

const std::vector<Tokens> kTexts = {{3, 9, 27, 4, 1}, {8}, Tokens(70, 11), {5, 6, 7, 8, 9, 10, 1}};
const std::vector<Tokens> kOptions = {{4, 1}, {4, 9, 1}, {20, 1}};

Floats joined(const std::vector<Floats>& parts) {
  Floats all;
  for (const Floats& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

struct Running {
  Running(const Checkpoint& model, const Checkpoint& tuned, std::uint32_t bits,
          std::uint32_t tuned_bits)
      : base(stored(model, bits)),
        own(stored(tuned, tuned_bits)),
        adapter(table_of(tuned), own, base) {
    const arch::Config config(&model.config);
    const bool is_bert = config.text("model_type", "") == "bert";
    network = (is_bert ? arch::kBert : arch::kT5).create(config, base, workspace, 0);
  }

  // Token states, and then any scores and first decoder states, one text after another.
  Floats outputs(const nn::Adapter* used, std::span<const Tokens> texts = kTexts) {
    std::vector<Floats> parts = network->token_encoder()->states(texts, used).finish();
    if (network->scorer() == nullptr) return joined(parts);
    std::vector<arch::OptionScorer::Prompt> prompts;
    for (const Tokens& text : texts) prompts.push_back({text, kOptions});
    std::vector<Floats> first;
    const std::vector<Floats> scores = network->scorer()->score(prompts, used, &first).finish();
    for (size_t i = 0; i < parts.size(); ++i) parts[i] = joined({parts[i], scores[i], first.at(i)});
    return joined(parts);
  }

  nn::Workspace workspace;
  weights::TensorStore base, own;
  nn::Adapter adapter;
  std::unique_ptr<arch::Network> network;
};

double relative_error(Floats actual, const Floats& expected) {
  REQUIRE(actual.size() == expected.size());
  for (size_t i = 0; i < actual.size(); ++i) actual[i] -= expected[i];
  return length(actual.data(), actual.size()) / length(expected.data(), expected.size());
}

string refusal(const Checkpoint& adapter, const Checkpoint& base) {
  try {
    nn::Adapter::check(table_of(adapter), table_of(base));
    return "accepted";
  } catch (const Error& error) {
    return error.what();
  }
}

}  // namespace

TEST_CASE("an adapter gives what its merged weights give") {
  for (Checkpoint model : {bert(), t5()}) {
    for (const size_t step : {1, 2, 3}) {
      const Checkpoint tuned = adapter_for(model, step);
      const Floats expected = Running(merged(model, tuned), {}, 32, 32).outputs(nullptr);
      Running exact(model, tuned, 32, 32);
      CHECK(relative_error(exact.outputs(&exact.adapter), expected) < 1e-4);
      CHECK(relative_error(exact.outputs(nullptr), expected) > 0.1);
      for (const std::uint32_t tuned_bits : {7, 32}) {
        Running quantized(model, tuned, 7, tuned_bits);
        CHECK(relative_error(quantized.outputs(&quantized.adapter), expected) < 0.06);
      }
    }
  }
}

TEST_CASE("adapted results do not depend on batching") {
  for (Checkpoint model : {bert(), t5()}) {
    Running running(model, adapter_for(model), 7, 7);
    std::vector<Floats> alone;
    alone.reserve(kTexts.size());
    for (const Tokens& text : kTexts)
      alone.push_back(running.outputs(&running.adapter, {&text, 1}));
    CHECK(joined(alone) == running.outputs(&running.adapter));
  }
}

TEST_CASE("calls with and without an adapter take turns without touching each other") {
  for (Checkpoint model : {bert(), t5()}) {
    Running running(model, adapter_for(model), 7, 7);
    arch::TokenEncoder& encoder = *running.network->token_encoder();
    const auto plain = encoder.states(kTexts, nullptr).finish();
    const auto adapted = encoder.states(kTexts, &running.adapter).finish();
    auto first = encoder.states(kTexts, &running.adapter);
    auto second = encoder.states(kTexts, nullptr);
    for (bool done = false; !done;) {
      done = first.step();
      REQUIRE(second.step() == done);
    }
    CHECK(first.result() == adapted);
    CHECK(second.result() == plain);
  }
}

TEST_CASE("a token encoder gives rows of its word table, and refuses texts that it cannot hold") {
  for (Checkpoint model : {bert(), t5()}) {
    Running running(model, {}, 32, 32);
    arch::TokenEncoder& encoder = *running.network->token_encoder();
    const float* row = &model.tensors[0].values[9 * kWidth];
    CHECK(encoder.word_vectors(Tokens{9}) == Floats(row, row + encoder.width()));
    for (const Tokens& text : {Tokens{}, Tokens(encoder.max_tokens() + 1, 3)}) {
      CHECK_THROWS_AS(encoder.states({&text, 1}, nullptr).finish(), Error);
    }
  }
}

TEST_CASE("an adapter that does not fit its base is refused by name") {
  Checkpoint model = t5();
  const string layer = "encoder.block.0.layer.0.SelfAttention.q";
  const auto refusal_of = [&](const string& name, size_t rank, size_t inputs, size_t outputs) {
    Checkpoint adapter;
    adapter.add("head.anything", 3, 5);
    adapter.add(name + ".lora_a", rank, inputs);
    if (outputs > 0) adapter.add(name + ".lora_b", outputs, rank);
    return refusal(adapter, model);
  };
  const auto says = [](const string& message, const char* part) {
    return message.find(part) != string::npos;
  };
  CHECK(refusal_of(layer, 8, 64, 64) == "accepted");
  CHECK(
      says(refusal_of(layer, 8, 128, 64), "q.lora_a is 8 by 128, but its layer asks for 8 by 64"));
  CHECK(says(refusal_of(layer, 8, 64, 32), "q.lora_b is 32 by 8"));
  CHECK(says(refusal_of(layer, 8, 64, 0), "lacks its other half"));
  CHECK(says(refusal_of(layer, 65, 64, 64), "rank"));
  CHECK(says(refusal_of("shared", 8, 64, kWords), "names no linear layer"));
  CHECK(says(refusal_of("encoder.nothing", 8, 64, 64), "names no linear layer"));
  CHECK(says(refusal(model, model), "shared.weight is unknown"));
}

}  // namespace offhand
