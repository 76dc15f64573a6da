#include "decide/readouts/letters.h"

#include <algorithm>
#include <array>

#include "arch/branch_reader.h"
#include "decide/blend.h"
#include "decide/readouts/letter_prompt.h"
#include "decide/readouts/readout.h"
#include "decide/readouts/temperature.h"
#include "model/eligibility.h"
#include "model/writer.h"

namespace offhand::tasks {
namespace {

constexpr std::string_view kWayOut = "Shorten it, or load with a larger contextLength.";

// The chat template's text before and after the user's turn. web/sdk/worker/frame.ts renders it.
std::vector<std::string> frame_of(const ComponentPlan& component) {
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
  explicit LetterReadout(const Parts& parts)
      : writer_(*parts.writer),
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

    Task<std::vector<arch::Floats>> logits(JobStatus& status) override {
      const Turns::Ticket ticket(readout.writer_.turns());
      while ((status.is_waiting = !ticket.is_up())) co_await Pause{};
      arch::BranchReader& reader = *readout.writer_.component().network().branch_reader();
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

  std::unique_ptr<Reading> prepare(const contract::EvaluateRequest& shown) override {
    auto prompts = std::make_unique<Prompts>(*this);
    prompts->text = encode({{{frame_[0], true}, {letter_prompt_start(shown), false}}});
    prompts->work.add(prompts->text.size());
    for (const contract::Question& question : shown.questions) add_question(question, *prompts);

    std::size_t longest = 0;
    for (const Branch& branch : prompts->branches)
      longest = std::max(longest, branch.tokens.size());
    prompts->state_tokens = prompts->text.size() - std::min(prompts->text.size(), opening_);
    prompts->limit = context_length() - std::min(context_length(), opening_ + longest);
    if (prompts->state_tokens > prompts->limit) {
      throw too_long("Beside the longest question, the state", prompts->state_tokens,
                     prompts->limit, kWayOut, "/state");
    }
    return prompts;
  }

  void add_question(const contract::Question& question, Prompts& prompts) const {
    const std::size_t count = question.options.size();
    const std::string pointer = contract::question_pointer(question);
    if (count > kMaxLetters) {
      throw refusal("too_many_options",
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
    const arch::Config settings = decision_settings(writer_.component(), question.type);
    const std::size_t rotations = std::min(count, settings.size("rotations", 1));
    const float weight =
        1 / checkpoint_temperature(decision_, question) / static_cast<float>(rotations);
    for (std::size_t turn = 0; turn < rotations; ++turn) {
      const std::size_t first = turn * count / rotations;
      arch::Tokens tokens =
          encode({{{letter_prompt_end(question, first), false}, {frame_[1], true}}});
      if (opening_ + tokens.size() > context_length()) {
        throw too_long("With its options and the model's instructions, the question",
                       opening_ + tokens.size(), context_length(), kWayOut, pointer);
      }
      prompts.work.add(tokens.size());
      prompts.branches.push_back({prompts.sums.size(), first, weight, std::move(tokens)});
    }
    prompts.sums.emplace_back(count);
    prompts.blends.emplace_back(writer_.component(), nullptr, question.type);
  }

  [[nodiscard]] arch::Tokens encode(const std::array<text::Piece, 2>& pieces) const {
    arch::Tokens ids;
    for (const text::Token& token : tokenizer().encode(pieces)) ids.push_back(token.id);
    return ids;
  }

  [[nodiscard]] TokenId letter_token(std::size_t place) const {
    const std::vector<text::Token> tokens = tokenizer().encode(letter(place));
    if (tokens.size() == 1) return tokens.front().id;
    throw refusal("too_many_options",
                  "This model has no token for the letter " + letter(place) + ", so it takes " +
                      std::to_string(place) + " options.",
                  "/questions");
  }

  [[nodiscard]] float logit(TokenId token) const {
    float logit = 0;
    const arch::Generator& generator = writer_.generator();
    nn::project_some(workspace_, generator.head(), generator.state(), {&token, 1}, {&logit, 1});
    return logit;
  }

  [[nodiscard]] const text::Tokenizer& tokenizer() const { return writer_.component().tokenizer(); }
  [[nodiscard]] std::size_t context_length() const { return writer_.generator().limits().prompt; }

  Writer& writer_;
  nn::Workspace& workspace_;
  std::vector<std::string> frame_;
  std::size_t opening_;  // The tokens up to the question, if the state is empty.
  arch::Config decision_;
};

bool needs(const ComponentPlan& component, std::string_view /*task*/,
           const std::vector<ComponentPlan>& /*all*/) {
  if (!arch::Config(&component.settings).flag("decides", true)) return false;
  // A model that was tuned on another prompt would answer this one with false confidence.
  const std::string tuned = arch::Config(&component.config).section("decision").text("type", "tev");
  return tuned.starts_with("tev") && frame_of(component).size() == 2 &&
         component.architecture->generates;
}

std::unique_ptr<Decider> create(const Parts& parts) {
  if (parts.components.front().network().branch_reader() == nullptr) {
    throw bad_model("This kind of model takes no chat template.");
  }
  return std::make_unique<LetterReadout>(parts);
}

}  // namespace

const Method<Decider> kLetterDecisions = {needs, create};

}  // namespace offhand::tasks
