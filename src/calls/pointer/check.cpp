#include "calls/pointer/check.h"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "arch/reader.h"
#include "model/job.h"

namespace offhand::pointer {
namespace {

constexpr std::size_t kCheckedText = 448;
constexpr std::size_t kFullLeaf = 256;

void extend(nn::Tokens& tokens, const nn::Tokens& more) {
  tokens.insert(tokens.end(), more.begin(), more.end());
}

}  // namespace

Check::Check(const model::Adapted& adapted, const Input& input, Work& work)
    : adapted_(adapted),
      input_(input),
      work_(work),
      wording_(adapted.base.tokenizer()),
      text_(tokens_of(input.said, adapted.base)),
      windows_(windows_over(text_.size(), kCheckedText)) {}

nn::Tokens Check::question_of(const contract::Tool& tool) {
  nn::Tokens tokens = wording_.tokenize("The user wants to");
  const Wording::Heading heading = wording_.heading(tool.name, tool.description);
  extend(tokens, heading.name);
  extend(tokens, heading.description);
  return tokens;
}

// A value is shown as it was said. Arithmetic and calendars are not the reader's to judge.
nn::Tokens Check::leaf_of(const forms::Form& form, const Filling& call, std::size_t window) {
  const auto place = [&](std::size_t i) {
    const forms::Pick& pick = call.picks[i];
    return std::tuple(form.slots[pick.slot].group.has_value(), pick.item, pick.slot);
  };
  std::vector<std::size_t> order(call.picks.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](std::size_t i) {
    return call.picks[i].is_unfit || !holds(window, call.places[i]);
  });
  std::ranges::stable_sort(order, {}, place);

  nn::Tokens tokens;
  for (std::size_t at = 0; at < order.size() && tokens.size() < kFullLeaf; ++at) {
    const forms::Pick& pick = call.picks[order[at]];
    const forms::Slot& slot = form.slots[pick.slot];
    const bool goes_on = at > 0 && place(order[at]) == place(order[at - 1]);
    extend(tokens, wording_.tokenize(goes_on ? "and" : english::words_of(slot.name) + ":"));
    const auto option = std::ranges::find(slot.options, pick.value.json, &forms::SlotOption::value);
    const std::string words = option != slot.options.end()
                                  ? words_of(*option)
                                  : std::string(input_.words.text_of(call.places[order[at]]));
    extend(tokens, wording_.tokenize(words, kMaxValueTokens));
  }
  return tokens;
}

bool Check::holds(std::size_t window, Range words) const {
  const Range tokens = windows_[window];
  return windows_.size() == 1 || input_.words.bytes_of(words).overlaps(
                                     {text_[tokens.begin].begin, text_[tokens.end - 1].end});
}

// The last of those that hold the most, since what follows a command may take it back.
std::size_t Check::window_for(std::span<const Range> places) const {
  std::size_t best = 0;
  std::ptrdiff_t most = 0;
  for (std::size_t window = 0; window < windows_.size(); ++window) {
    const auto held = std::ranges::count_if(places, [&](Range p) { return holds(window, p); });
    if (held >= most) best = window;
    most = std::max(most, held);
  }
  return best;
}

Task<Floats> Check::judge(std::vector<Claim> claims) {
  std::map<Claim, float> fresh;  // In order of window, and then of question.
  for (const Claim& claim : claims) {
    if (!judged_.contains(claim)) fresh.try_emplace(claim);
  }
  arch::Reader& reader = *adapted_.base.network().reader();
  for (auto next = fresh.begin(); next != fresh.end();) {
    auto unscored = next;
    const std::size_t window = next->first.window;
    nn::Tokens text;
    for (std::size_t i = windows_[window].begin; i < windows_[window].end; ++i) {
      text.push_back(text_[i].id);
    }
    std::size_t tokens = 0;
    std::vector<arch::Reader::Question> questions;
    for (; next != fresh.end() && next->first.window == window; ++next) {
      const Claim& claim = next->first;
      if (questions.empty() || questions.back().tokens != claim.question) {
        questions.push_back({claim.question, {}});
        tokens += claim.question.size();
      }
      questions.back().leaves.push_back(claim.leaf);
      tokens += claim.leaf.size() + 2;
    }
    // Counted once, whatever the cache holds, so that a request's usage is always the same.
    if (std::ranges::none_of(judged_,
                             [&](const auto& old) { return old.first.window == window; })) {
      tokens += text.size();
    }
    work_.plan(tokens, input_.pointer);
    work_.done += tokens;
    const arch::Reader::Reading reading = co_await reader.read(text, questions, &adapted_.adapter);
    for (const arch::Reader::Judgement& judgement : reading.judgements) {
      for (const float score : judgement.scores) {
        if (!std::isfinite(score)) throw model::numeric_fault();
        judged_[(unscored++)->first] = score;
      }
    }
  }
  Floats scores;
  for (const Claim& claim : claims) scores.push_back(judged_[claim]);
  co_return scores;
}

Task<Floats> Check::tools(std::span<const contract::Tool* const> tools) {
  std::vector<Claim> claims;
  for (const contract::Tool* tool : tools) {
    const nn::Tokens question = question_of(*tool);
    for (std::size_t i = 0; i < windows_.size(); ++i) claims.push_back({i, question, {}});
  }
  const Floats by_window = co_await judge(std::move(claims));
  Floats scores;
  for (std::size_t at = 0; at < by_window.size(); at += windows_.size()) {
    scores.push_back(std::ranges::max(std::span(by_window).subspan(at, windows_.size())));
  }
  co_return scores;
}

Task<Floats> Check::calls(const contract::Tool& tool, const forms::Form& form,
                          std::span<const Filling> calls) {
  const nn::Tokens question = question_of(tool);
  std::vector<Claim> claims;
  for (const Filling& call : calls) {
    const std::size_t window = window_for(call.places);
    claims.push_back({window, question, leaf_of(form, call, window)});
  }
  Floats scores = co_await judge(std::move(claims));
  for (std::size_t i = 0; i < calls.size(); ++i) {
    // With no value, nothing says which window to ask.
    if (!calls[i].places.empty()) continue;
    const contract::Tool* const alone = &tool;
    scores[i] = (co_await tools({&alone, 1}))[0];
  }
  co_return scores;
}

Task<Floats> Check::further_requests(std::span<const Range> clauses) {
  const nn::Tokens question = wording_.tokenize("A further request:");
  std::vector<Claim> claims;
  for (const Range& clause : clauses) {
    claims.push_back({window_for({&clause, 1}), question,
                      wording_.tokenize(input_.words.text_of(clause), kMaxValueTokens)});
  }
  co_return co_await judge(std::move(claims));
}

}  // namespace offhand::pointer
