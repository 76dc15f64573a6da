#include "model/rehearsal.h"

#include <algorithm>
#include <cmath>

#include "arch/config.h"
#include "arch/reader.h"
#include "kernels/vector_ops.h"
#include "nn/adapter.h"
#include "weights/bit_packing.h"

namespace offhand::model {
namespace {

using weights::TensorInfo;
using Rows = std::vector<arch::Floats>;

constexpr std::size_t kRehearsedLayers = 2;
constexpr std::size_t kRehearsedWords = 256;
constexpr std::size_t kRehearsedRank = 12;
constexpr std::size_t kShortTokens = 40;
// Several tiles of rows and blocks of keys, two of a decoder's chunks, and DeBERTa's far buckets.
constexpr std::size_t kLongTokens = 270;
// A chat is mostly single tokens, each of which waits for the GPU.
constexpr std::size_t kRacedSteps = 16;
// The CPU's first rounds are slow, until the browser has optimised its kernels.
constexpr std::size_t kRaceRounds = 5;

bool has_part(std::string_view name, std::string_view part) {
  return name.find(part) != std::string_view::npos;
}

bool is_by_token(const TensorInfo& tensor) {
  return has_part(tensor.name, "word_emb") || has_part(tensor.name, "embed_tokens") ||
         tensor.name.starts_with("lm_head.");
}

class Dice {
 public:
  std::uint32_t roll() { return (state_ = state_ * 1664525U + 1013904223U) >> 8; }
  // From -1 to 1.
  float signed_share() { return static_cast<float>(roll()) / (1 << 23) - 1; }
  arch::Tokens tokens(std::size_t count, std::size_t words) {
    arch::Tokens tokens(count);
    for (TokenId& token : tokens) token = roll() % words;
    return tokens;
  }

 private:
  std::uint32_t state_ = 1;
};

// Such that a sublayer adds a little less than is there. More would magnify the rounding of
// activations, and hide small faults behind it.
float spread_of(const TensorInfo& tensor) {
  if (tensor.rows == 1) return 0.3F;
  if (is_by_token(tensor)) return 0.7F;
  // Attention that is spread evenly would not miss a key.
  const bool is_query = has_part(tensor.name, ".query") || has_part(tensor.name, ".q_proj");
  const bool is_sharp = is_query && tensor.name.ends_with(".weight");
  return (is_sharp ? 4.0F : 1.2F) / std::sqrt(static_cast<float>(tensor.cols));
}

void fill_floats(weights::TensorStore& store, const TensorInfo& tensor, Dice& dice) {
  const float middle = tensor.name.ends_with("orm.weight") ? 1 : 0;
  const float spread = spread_of(tensor);
  arch::Floats row(tensor.cols);
  for (std::size_t i = 0; i < tensor.rows; ++i) {
    for (float& value : row) value = middle + dice.signed_share() * spread;
    store.fill({reinterpret_cast<const char*>(row.data()), tensor.row_bytes()});
  }
}

// Each row starts eight codes further along one stream, since drawing them all would take longer
// than the rest of the rehearsal.
void fill_codes(weights::TensorStore& store, const TensorInfo& tensor, Dice& dice) {
  const std::uint32_t bits = tensor.encoding.bits;
  const int zero = tensor.encoding.zero_code();
  // 32 codes of up to 25 keep kMaxWeightNorm.
  const int reach = std::min(25, zero - 1);
  std::vector<std::uint8_t> codes(tensor.cols + 8 * tensor.rows);
  for (std::uint8_t& code : codes) code = zero - reach + (dice.roll() * (2 * reach + 1) >> 24);
  std::string stream(codes.size() / 8 * bits, 0);
  weights::pack_bits(codes, bits, reinterpret_cast<std::uint8_t*>(stream.data()));
  const float unit = spread_of(tensor) / static_cast<float>(reach);
  for (std::size_t row = 0; row < tensor.rows; ++row) {
    const float scale = unit * (1 + dice.signed_share() / 2);
    store.fill({reinterpret_cast<const char*>(&scale), sizeof scale});
    store.fill(std::string_view(stream).substr(row * bits, tensor.row_bytes() - sizeof scale));
  }
}

// One network and its adapter, on a device or on the CPU. Any two have the same weights.
class Understudy {
 public:
  Understudy(const ComponentPlan& plan, kernels::Device* device)
      : plan_(plan), workspace_(device), config_(plan.config) {
    config_["num_hidden_layers"] = kRehearsedLayers;
    for (TensorInfo tensor : plan.tensors) {
      const std::optional<std::size_t> layer = weights::layer_of(tensor.name);
      if (layer > 0 || has_part(tensor.name, ".from_")) continue;
      tensor.is_half = false;
      // Such a tensor stays on the CPU, so its encoding is beside the point.
      if (tensor.encoding.block != 0) tensor.encoding = {};
      if (!layer) {
        if (is_by_token(tensor)) {
          if (tensor.rows == 1) continue;
          words_ = tensor.rows = std::min(tensor.rows, kRehearsedWords);
        }
        table_.push_back(tensor);
        continue;
      }
      const std::size_t digit = tensor.name.find(".0.") + 1;
      for (std::size_t i = 0; i < kRehearsedLayers; ++i) {
        tensor.name[digit] = static_cast<char>('0' + i);
        table_.push_back(tensor);
        if (tensor.rows == 1 || plan.architecture->generates) continue;
        const std::string name = tensor.name.substr(0, tensor.name.rfind('.'));
        updates_.push_back({name + ".lora_a", kRehearsedRank, tensor.cols, tensor.encoding});
        updates_.push_back({name + ".lora_b", tensor.rows, kRehearsedRank, {}});
      }
    }
    config_["cls_token_id"] = 0;
    config_["sep_token_id"] = 1;
  }

  Task<> build() {
    co_await fill(tensors_.emplace(table_, workspace_.device()), table_);
    co_await fill(update_tensors_.emplace(updates_, workspace_.device()), updates_);
    adapter_.emplace(updates_, *update_tensors_, *tensors_);
    network_ = plan_.architecture->create(arch::Config(&config_), *tensors_, workspace_,
                                          kLongTokens + kRacedSteps);
  }

  // Both give rows of states, for tokens that no earlier call has had.
  Task<Rows> short_request() {
    if (network_->generator() != nullptr) return generate(kShortTokens / 2, kRacedSteps);
    return network_->reader() != nullptr ? read_tree() : encode(kShortTokens);
  }
  Task<Rows> requests_to_check() {
    if (network_->generator() != nullptr) co_return co_await generate(kLongTokens, 4);
    Rows rows = co_await encode(kLongTokens);
    if (network_->reader() == nullptr) co_return rows;
    for (arch::Floats& row : co_await read_tree()) rows.push_back(std::move(row));
    co_return rows;
  }

 private:
  arch::Tokens tokens(std::size_t count) { return dice_.tokens(count, words_); }

  Task<Rows> generate(std::size_t prompt_tokens, std::size_t steps) {
    arch::Generator& generator = *network_->generator();
    const arch::Tokens text = tokens(std::min(prompt_tokens + steps, generator.limits().prompt));
    Rows rows;
    for (std::size_t end = text.size() - std::min(steps, text.size() - 1); end <= text.size();
         ++end) {
      co_await generator.read(std::span(text).first(end));
      rows.emplace_back(generator.state(), generator.state() + generator.head().inputs());
    }
    co_return rows;
  }

  Task<Rows> read_tree() {
    const arch::Tokens text = tokens(kShortTokens);
    std::vector<arch::Reader::Question> questions(2);
    questions[0] = {tokens(5), {tokens(1), tokens(6)}};
    questions[1].leaves.push_back(tokens(9));
    const auto reading = co_await network_->reader()->read(text, questions, &*adapter_);
    Rows rows;
    for (const arch::Reader::Judgement& judgement : reading.judgements) {
      rows.insert(rows.end(), judgement.states.begin(), judgement.states.end());
    }
    co_return rows;
  }

  Task<Rows> encode(std::size_t count) {
    arch::TokenEncoder& encoder = *network_->token_encoder();
    const std::array texts{tokens(std::min(count, encoder.max_tokens())), tokens(3)};
    Rows rows;
    for (const arch::Floats& states : co_await encoder.states(texts, &*adapter_)) {
      for (std::span left(states); !left.empty(); left = left.subspan(encoder.width())) {
        rows.emplace_back(left.data(), left.data() + encoder.width());
      }
    }
    co_return rows;
  }

  Task<> fill(weights::TensorStore& store, std::span<const TensorInfo> table) {
    for (const TensorInfo& tensor : table) {
      (tensor.encoding.is_float() ? fill_floats : fill_codes)(store, tensor, dice_);
      co_await Pause{};
    }
  }

  const ComponentPlan& plan_;
  Dice dice_;
  std::size_t words_ = 1;
  nn::Workspace workspace_;
  Json config_;
  std::vector<TensorInfo> table_, updates_;
  std::optional<weights::TensorStore> tensors_, update_tensors_;
  std::optional<nn::Adapter> adapter_;
  std::unique_ptr<arch::Network> network_;
};

Task<Rows> rehearse(const ComponentPlan& plan, kernels::Device* device) {
  Understudy understudy(plan, device);
  co_await understudy.build();
  co_return co_await understudy.requests_to_check();
}

// Runs each pass several times over, for the time of a deeper network with one wait for it.
class Repeater final : public kernels::Device {
 public:
  Repeater(Device& device, std::size_t times) : device_(device), times_(times) {}

  Id allocate(std::size_t count, Unit unit) override { return device_.allocate(count, unit); }
  void write(Id buffer, std::size_t offset, std::span<const std::byte> bytes) override {
    device_.write(buffer, offset, bytes);
  }
  bool read(Id pass, float* results) override { return device_.read(pass, results); }
  void release(Id id) override { device_.release(id); }

  Id submit(const kernels::Submission& pass) override {
    std::vector<kernels::Dispatch> all;
    for (std::size_t i = 0; i < times_; ++i) {
      all.insert(all.end(), pass.dispatches, pass.dispatches + pass.dispatch_count);
    }
    kernels::Submission repeated = pass;
    repeated.dispatches = all.data();
    repeated.dispatch_count = all.size();
    return device_.submit(repeated);
  }

 private:
  Device& device_;
  std::size_t times_;
};

// A round that takes over `enough_ms` after the first ends the trial.
Task<double> best_time(const ComponentPlan& plan, kernels::Device* device, double (*now_ms)(),
                       double enough_ms) {
  Understudy understudy(plan, device);
  co_await understudy.build();
  double best = INFINITY;
  for (std::size_t round = 0; round < kRaceRounds && (round < 2 || best <= enough_ms); ++round) {
    const double start = now_ms();
    co_await understudy.short_request();
    best = std::min(best, now_ms() - start);
  }
  co_return best;
}

}  // namespace

Task<Json> check_device(Plan plan, kernels::Device& device) {
  float worst = 0;
  for (const ComponentPlan& component : plan.components) {
    if (component.adapter) continue;
    const Rows known = co_await rehearse(component, nullptr);
    Rows rows = co_await rehearse(component, &device);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      arch::Floats& row = rows[i];
      for (std::size_t j = 0; j < row.size(); ++j) row[j] -= known[i][j];
      const float error =
          std::sqrt(kernels::dot(row, row.data()) / kernels::dot(known[i], known[i].data()));
      if (std::isnan(error) || error > worst) worst = error;
    }
  }
  Json result = Json::object();
  append_member(result, "error", worst);
  co_return result;
}

Task<Json> race_device(Plan plan, kernels::Device& device, double (*now_ms)()) {
  const ComponentPlan& component =
      *std::ranges::find_if(plan.components, [](const auto& each) { return !each.adapter; });
  const std::size_t times = kernels::divide_up(
      arch::Config(&component.config).size("num_hidden_layers"), kRehearsedLayers);
  const double cpu_ms =
      static_cast<double>(times) * co_await best_time(component, nullptr, now_ms, INFINITY);
  Repeater repeater(device, times);
  const double gpu_ms = co_await best_time(component, &repeater, now_ms, 2 * cpu_ms);
  Json result = Json::object();
  append_member(result, "cpu_ms", cpu_ms);
  append_member(result, "gpu_ms", gpu_ms);
  co_return result;
}

}  // namespace offhand::model
