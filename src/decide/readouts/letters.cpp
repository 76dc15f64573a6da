#include <algorithm>
#include <array>
#include <cstddef>
#include <string>

#include "arch/branch_reader.h"
#include "contract/request.h"
#include "decide/blend.h"
#include "decide/readouts/methods.h"
#include "decide/readouts/python_json.h"
#include "decide/readouts/readout.h"
#include "model/eligibility.h"
#include "model/text_generator.h"

namespace offhand::decide {
namespace {

using contract::QuestionType;

constexpr std::size_t kMaxLetters = 24;

std::string letter(std::size_t place) {
  return {static_cast<char>('A' + place)};
}

Json option_json(const contract::Question& question, std::size_t index, std::size_t place) {
  const contract::Option& option = question.options[index];
  std::string key = option.label;
  std::string fallback = option.label;
  if (question.type == QuestionType::score) key = std::to_string(index);
  if (question.type == QuestionType::noul) {
    key = index == 0 ? "false" : "true";
    fallback = index == 0 ? "No" : "Yes";
  }
  const std::string& description = option.description.empty() ? fallback : option.description;
  return {{"label", letter(place)},
          {"key", key},
          {"description", as_text(description, option.structured)}};
}

// The JSON that Tev1 was trained to read comes in two halves. They part before a space, where every
// byte-level tokenizer starts a new token, so the state is tokenized once for all questions.
std::string letter_prompt_start(const contract::EvaluateRequest& request) {
  const bool is_text = request.structured_state.is_null();
  return R"({"state": )" + python_json(is_text ? Json(request.state) : request.structured_state) +
         R"(, "question":)";
}

// Lists the options from the one at `first`, wrapping round.
std::string letter_prompt_end(const contract::Question& question, std::size_t first) {
  const std::size_t count = question.options.size();
  Json options = Json::array();
  for (std::size_t place = 0; place < count; ++place) {
    options.push_back(option_json(question, (first + place) % count, place));
  }
  return ' ' + python_json(as_text(question.instructions, question.structured_instructions)) +
         R"(, "options": )" + python_json(options) + '}';
}

// The chat template's text before and after the user's turn. web/sdk/worker/frame.ts renders it.
std::vector<std::string> frame_of(const model::ComponentPlan& component) {
  return arch::Config(&component.chat).texts("decision_frame");
}

// One prompt's tokens after the state.
struct Branch {
  std::size_t question;
  std::size_t first;  // The option that has the letter A.
  float weight;       // Its share of the question's logits, over the temperature.
  arch::Tokens tokens;
};

class LetterReadout final : public Readout {
 public:
  explicit LetterReadout(const model::Parts& parts)
      : text_generator_(*parts.text_generator),
        workspace_(parts.workspace),
        frame_(frame_of(parts.plan.components.front())),
        opening_(encode({{{frame_[0], true}, {letter_prompt_start({}), false}}}).size()),
        decision_(arch::Config(&parts.plan.components.front().config).section("decision")) {}

  void add_limits(Json& limits) const override {
    limits["tokens"] = context_length();
    limits["labels"] = kMaxLetters;
  }

 private:
  struct Prompts final : Reading {
    explicit Prompts(const LetterReadout& readout) : readout(readout) {}

    Task<std::vector<arch::Floats>> logits(model::JobStatus& status) override {
      const model::Turns::Ticket ticket(readout.text_generator_.turns());
      while ((status.is_waiting = !ticket.is_up())) co_await Pause{};
      arch::BranchReader& reader = *readout.text_generator_.component().network().branch_reader();
      const std::size_t shared = text.size();
      for (const Branch& branch : branches) {
        text.resize(shared);
        text.insert(text.end(), branch.tokens.begin(), branch.tokens.end());
        co_await reader.read_branch(text, shared);
        arch::Floats& sum = sums[branch.question];
        for (std::size_t place = 0; place < sum.size(); ++place) {
          sum[(branch.first + place) % sum.size()] += branch.weight * readout.logit(letters[place]);
        }
      }
      for (std::size_t i = 0; i < sums.size(); ++i) sums[i] = blends[i].logits(sums[i], {});
      co_return std::move(sums);
    }

    const LetterReadout& readout;
    arch::Tokens text;  // Up to the end of the state.
    arch::Tokens letters;
    std::vector<Branch> branches;
    std::vector<arch::Floats> sums;
    std::vector<Blend> blends;  // For the temperatures of a recipe.
  };

  Task<std::unique_ptr<Reading>> prepare(const contract::EvaluateRequest& shown) override {
    auto prompts = std::make_unique<Prompts>(*this);
    prompts->text = encode({{{frame_[0], true}, {letter_prompt_start(shown), false}}});
    prompts->work.add(prompts->text.size());
    for (const contract::Question& question : shown.questions) {
      co_await Pause{};
      add_question(question, *prompts);
    }

    std::size_t longest = 0;
    for (const Branch& branch : prompts->branches)
      longest = std::max(longest, branch.tokens.size());
    prompts->state_tokens = prompts->text.size() - std::min(prompts->text.size(), opening_);
    prompts->limit = context_length() - std::min(context_length(), opening_ + longest);
    if (prompts->state_tokens > prompts->limit) {
      throw model::too_long("Beside the longest question, the state", prompts->state_tokens,
                            prompts->limit, model::kShortenOrEnlarge, "/state");
    }
    co_return prompts;
  }

  void add_question(const contract::Question& question, Prompts& prompts) const {
    const std::size_t count = question.options.size();
    const std::string pointer = contract::question_pointer(question);
    if (count > kMaxLetters) {
      throw model::refusal("too_many_options",
                           "This model picks a letter, so it takes " + std::to_string(kMaxLetters) +
                               " options, and this question has " + std::to_string(count) +
                               ". Split the question, or use the standard preset.",
                           pointer + "/criteria")
          .with("limit", kMaxLetters);
    }
    while (prompts.letters.size() < count) {
      prompts.letters.push_back(letter_token(prompts.letters.size()));
    }
    // An untuned model favours some letters, which cancels as the options take turns at them.
    const arch::Config settings = decision_settings(text_generator_.component(), question.type);
    const std::size_t rotations = std::min(count, settings.size("rotations", 1));
    const float weight =
        1 / checkpoint_temperature(decision_, question) / static_cast<float>(rotations);
    for (std::size_t turn = 0; turn < rotations; ++turn) {
      const std::size_t first = turn * count / rotations;
      arch::Tokens tokens =
          encode({{{letter_prompt_end(question, first), false}, {frame_[1], true}}});
      if (opening_ + tokens.size() > context_length()) {
        throw model::too_long("With its options and the model's instructions, the question",
                              opening_ + tokens.size(), context_length(), model::kShortenOrEnlarge,
                              pointer);
      }
      prompts.work.add(tokens.size());
      prompts.branches.push_back({prompts.sums.size(), first, weight, std::move(tokens)});
    }
    prompts.sums.emplace_back(count);
    prompts.blends.emplace_back(text_generator_.component(), nullptr, question.type);
  }

  [[nodiscard]] arch::Tokens encode(const std::array<text::Piece, 2>& pieces) const {
    arch::Tokens ids;
    for (const text::Token& token : tokenizer().encode(pieces)) ids.push_back(token.id);
    return ids;
  }

  [[nodiscard]] TokenId letter_token(std::size_t place) const {
    const std::vector<text::Token> tokens = tokenizer().encode(letter(place));
    if (tokens.size() == 1) return tokens.front().id;
    throw model::refusal("too_many_options",
                         "This model has no token for the letter " + letter(place) +
                             ", so it takes " + std::to_string(place) + " options.",
                         "/questions");
  }

  [[nodiscard]] float logit(TokenId token) const {
    float logit = 0;
    const arch::Generator& generator = text_generator_.generator();
    nn::project_some(workspace_, generator.head(), generator.state(), {&token, 1}, {&logit, 1});
    return logit;
  }

  [[nodiscard]] const text::Tokenizer& tokenizer() const {
    return text_generator_.component().tokenizer();
  }
  [[nodiscard]] std::size_t context_length() const {
    return text_generator_.generator().limits().prompt;
  }

  model::TextGenerator& text_generator_;
  nn::Workspace& workspace_;
  std::vector<std::string> frame_;
  std::size_t opening_;  // The tokens up to the question, if the state is empty.
  arch::Config decision_;
};

bool letter_decider_needs(const model::ComponentPlan& component, std::string_view /*task*/,
                          const std::vector<model::ComponentPlan>& /*all*/) {
  if (!arch::Config(&component.settings).flag("decides", true)) return false;
  // A model that was tuned on another prompt would answer this one with false confidence.
  const std::string tuned = arch::Config(&component.config).section("decision").text("type", "tev");
  return tuned.starts_with("tev") && frame_of(component).size() == 2 &&
         component.architecture->generates;
}

std::unique_ptr<model::Decider> create_letter_decider(const model::Parts& parts) {
  if (parts.components.front().network().branch_reader() == nullptr) {
    throw bad_model("This kind of model takes no chat template.");
  }
  return std::make_unique<LetterReadout>(parts);
}

}  // namespace

const model::Method<model::Decider> kLetterDecisions = {letter_decider_needs,
                                                        create_letter_decider};

}  // namespace offhand::decide
