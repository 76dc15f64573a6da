#include <algorithm>

#include "arch/marker_scorer.h"
#include "decide/readouts/methods.h"
#include "decide/readouts/python_json.h"
#include "decide/readouts/readout.h"
#include "model/eligibility.h"

namespace offhand::decide {
namespace {

using contract::Question;
using contract::QuestionType;
using Sequence = arch::MarkerScorer::Sequence;

// Laya's own code cuts whatever passes these limits, so the model never learnt to read more.
constexpr std::size_t kMaxOptionTokens = 48;
constexpr std::size_t kQuestionReserve = 16;  // Of `head_max_len`, which options may not take,
constexpr std::size_t kShortOption = 4;       // unless each is this short with its mask.
constexpr std::size_t kShortQuestion = 8;     // This much is read however many options there are.

constexpr float kMinTemperature = 0.5F;
constexpr float kMaxTemperature = 5;

std::string laya_option(const Question& question, std::size_t index) {
  const contract::Option& option = question.options[index];
  if (question.type == QuestionType::score) {
    return "level " + std::to_string(index) + ": " + as_text(option.label, option.structured);
  }
  const std::string description = as_text(option.description, option.structured);
  if (question.type == QuestionType::choice) {
    return description.empty() ? option.label : option.label + ": " + description;
  }
  const char* usual = index == 0 ? "no, the statement does not hold" : "yes, the statement holds";
  return (index == 0 ? "false: " : "true: ") + (description.empty() ? usual : description);
}

std::string julia_option(const Question& question, std::size_t index) {
  const contract::Option& option = question.options[index];
  std::string description = as_text(option.description, option.structured);
  if (!description.empty()) return description;
  if (question.type == QuestionType::noul) return index == 0 ? "false" : "true";
  return option.label;
}

class MarkerReadout final : public Readout {
 public:
  explicit MarkerReadout(const model::Parts& parts)
      : component_(parts.components.front()),
        scorer_(*component_.network().marker_scorer()),
        decision_(arch::Config(&parts.plan.components.front().config).section("decision")),
        head_budget_(decision_.size("head_max_len")),
        is_julia_(decision_.text("variant", "") == "julia"),
        cls_(named_token("cls_token", "[CLS]", "<bos>")),
        sep_(named_token("sep_token", "[SEP]", "<eos>")),
        mask_(named_token("mask_token", "[MASK]", "<mask>")) {}

  void add_limits(Json& limits) const override { limits["tokens"] = scorer_.max_tokens(); }

 private:
  struct Sequences final : Reading {
    explicit Sequences(arch::MarkerScorer& scorer) : scorer(scorer) {}

    Task<std::vector<arch::Floats>> logits(model::JobStatus& /*status*/) override {
      std::vector<arch::Floats> all = co_await scorer.score(sequences);
      for (std::size_t i = 0; i < all.size(); ++i) {
        for (float& logit : all[i]) logit /= temperatures[i];
      }
      co_return all;
    }

    arch::MarkerScorer& scorer;
    std::vector<Sequence> sequences;
    arch::Floats temperatures;
  };

  Task<std::unique_ptr<Reading>> prepare(const contract::EvaluateRequest& shown) override {
    auto reading = std::make_unique<Sequences>(scorer_);
    model::require_readable(component_, shown.state, "/state");
    co_await Pause{};
    const arch::Tokens state = encode(as_text(shown.state, shown.structured_state));
    reading->state_tokens = state.size();
    reading->limit = scorer_.max_tokens();
    for (const Question& question : shown.questions) {
      co_await Pause{};
      const Sequence& sequence = reading->sequences.emplace_back(opening(question));
      reading->limit = std::min(reading->limit, scorer_.max_tokens() - sequence.tokens.size() - 1);
      reading->temperatures.push_back(std::clamp(checkpoint_temperature(decision_, question),
                                                 kMinTemperature, kMaxTemperature));
    }
    if (state.size() > reading->limit) {
      throw model::too_long("Beside the longest question, the state", state.size(), reading->limit,
                            way_out("Shorten it"), "/state");
    }
    for (Sequence& sequence : reading->sequences) {
      sequence.tokens.insert(sequence.tokens.end(), state.begin(), state.end());
      sequence.tokens.push_back(sep_);
      reading->work.add(sequence.tokens.size());
    }
    co_return reading;
  }

  // All that comes before the state.
  [[nodiscard]] Sequence opening(const Question& question) const {
    const std::string pointer = contract::question_pointer(question);
    const arch::Tokens options = marked_options(question, pointer + "/criteria");
    Sequence sequence{encode(std::string(contract::type_name(question.type)) + " question: " +
                             as_text(question.instructions, question.structured_instructions)),
                      {},
                      static_cast<std::size_t>(question.type)};
    arch::Tokens& tokens = sequence.tokens;
    const std::size_t room =
        std::max(kShortQuestion, head_budget_ - std::min(head_budget_, options.size()));
    if (tokens.size() > room) {
      throw model::too_long("Beside its options, the question", tokens.size(), room,
                            "Shorten the instructions or the options.", pointer + "/instructions");
    }
    tokens.insert(tokens.begin(), cls_);
    tokens.push_back(sep_);
    for (const TokenId token : options) {
      if (token == mask_) sequence.markers.push_back(tokens.size());
      tokens.push_back(token);
    }
    tokens.push_back(sep_);
    if (tokens.size() >= scorer_.max_tokens()) {
      throw model::too_long("With its options, the question", tokens.size() + 1,
                            scorer_.max_tokens(), way_out("Use fewer options"),
                            pointer + "/criteria");
    }
    return sequence;
  }

  [[nodiscard]] arch::Tokens marked_options(const Question& question,
                                            const std::string& pointer) const {
    arch::Tokens marked;
    bool all_short = true;
    for (std::size_t i = 0; i < question.options.size(); ++i) {
      const arch::Tokens own = encode(' ' + (is_julia_ ? julia_option : laya_option)(question, i));
      if (own.size() > kMaxOptionTokens) {
        throw model::too_long(name_of(question, i), own.size(), kMaxOptionTokens, "Shorten it.",
                              pointer);
      }
      all_short = all_short && own.size() < kShortOption;
      marked.push_back(mask_);
      marked.insert(marked.end(), own.begin(), own.end());
    }
    const std::size_t room = head_budget_ - std::min(head_budget_, kQuestionReserve);
    if (all_short || marked.size() <= room) return marked;
    throw model::too_long("The list of " + std::to_string(question.options.size()) + " options",
                          marked.size(), room, "Use fewer options, or shorter ones.", pointer);
  }

  static std::string name_of(const Question& question, std::size_t option) {
    if (question.type == QuestionType::score) return "Level " + std::to_string(option);
    if (question.type == QuestionType::noul) {
      return option == 0 ? "The criterion for false" : "The criterion for true";
    }
    return "The option \"" + question.options[option].label + '"';
  }

  [[nodiscard]] std::string way_out(const std::string& first) const {
    const bool could_read_more = scorer_.max_tokens() < decision_.size("max_len");
    return first + (could_read_more ? ", or load with a larger contextLength."
                                    : ", or use a backend that reads more.");
  }

  // The model has read tokens such as <table> as plain words, so they are matched. A text that
  // spells a token of the sequence's own, or any special one, is read as characters instead.
  [[nodiscard]] arch::Tokens encode(std::string words) const {
    const text::Tokenizer& tokenizer = component_.tokenizer();
    words = without(tokenizer.spelling(mask_), words);
    const text::Piece piece{words, true};
    std::vector<text::Token> tokens = tokenizer.encode({&piece, 1});
    const auto is_reserved = [&](TokenId id) {
      return id == cls_ || id == sep_ || id == mask_ || tokenizer.token_bytes(id).empty();
    };
    if (std::ranges::any_of(tokens, is_reserved, &text::Token::id)) {
      tokens = tokenizer.encode(words);
    }
    arch::Tokens ids(tokens.size());
    std::ranges::transform(tokens, ids.begin(), &text::Token::id);
    return ids;
  }

  // Laya's own code puts a space for each mask in its input.
  static std::string without(std::string_view mask, std::string_view words) {
    std::string rest;
    for (auto at = words.find(mask); at != std::string_view::npos; at = words.find(mask)) {
      rest.append(words.substr(0, at)).append(" ");
      words.remove_prefix(at + mask.size());
    }
    return rest.append(words);
  }

  // Without a name, it is spelled as in ModernBERT or as in mmBERT.
  [[nodiscard]] TokenId named_token(const char* key, const char* english,
                                    const char* multilingual) const {
    const text::Tokenizer& tokenizer = component_.tokenizer();
    const std::string name = decision_.text(key, tokenizer.find(english) ? english : multilingual);
    const std::optional<TokenId> id = tokenizer.find(name);
    if (id && tokenizer.is_control(*id) && id != tokenizer.unknown_id()) return *id;
    throw bad_model("The tokenizer lacks the special token " + name + ", its " + key + ".");
  }

  const model::Component& component_;
  arch::MarkerScorer& scorer_;
  arch::Config decision_;
  std::size_t head_budget_;  // For the question and its options together.
  bool is_julia_;
  TokenId cls_, sep_, mask_;
};

bool marker_decider_needs(const model::ComponentPlan& component, std::string_view /*task*/,
                          const std::vector<model::ComponentPlan>& /*all*/) {
  return component.architecture == &arch::kModernBert;
}

std::unique_ptr<model::Decider> create_marker_decider(const model::Parts& parts) {
  return std::make_unique<MarkerReadout>(parts);
}

}  // namespace

const model::Method<model::Decider> kMarkerDecisions = {marker_decider_needs,
                                                        create_marker_decider};

}  // namespace offhand::decide
