#include "calls/pointer/pointer.h"

#include "arch/reader.h"
#include "base/error.h"
#include "calls/pointer/document.h"
#include "calls/pointer/logits.h"
#include "model/job.h"

namespace offhand::pointer {
namespace {

// A text that is longer than one window is read in shorter ones, like those it was trained on.
constexpr std::size_t kWholeText = 224, kWholeDocument = 320;
constexpr std::size_t kFrameTokens = 3;

// The tokens that a window scores: those nearer its middle than another's.
Range middle_of(const std::vector<Range>& windows, std::size_t index) {
  const auto seam = [&](std::size_t after) {
    return (windows[after - 1].end + windows[after].begin) / 2;
  };
  return {index == 0 ? 0 : seam(index),
          index + 1 == windows.size() ? windows[index].end : seam(index + 1)};
}

Track by_word(const std::vector<TokenScores>& scores, const std::vector<Range>& words_of_tokens,
              std::size_t words) {
  Track track{std::vector(words, WordScores{kNever, kNever, kNever, 0}), kNever};
  float running = 0;
  std::size_t opened = 0;
  for (std::size_t i = 0; i < scores.size(); ++i) {
    const TokenScores& token = scores[i];
    const Range held = words_of_tokens[i];
    const float before = running;
    running += log_sigmoid(token.inside);
    for (std::size_t word = held.begin; word < held.end; ++word) {
      if (word >= opened) {
        track.words[word].opening = token.start - before;
        track.words[word].shared = token.shared;
        track.words[word].boundary = token.boundary;
      }
      opened = std::max(opened, word + 1);
      track.words[word].closing = token.end + running;
    }
    WordScores& own = track.words[std::min(held.begin, words - 1)];
    own.evidence = log_add(own.evidence, token.start);
    own.unfit = log_add(own.unfit, token.unfit);
    own.every = log_add(own.every, token.every);
    own.excepted = log_add(own.excepted, token.excepted);
    track.evidence = log_add(track.evidence, token.start);
  }
  if (!std::isfinite(running + track.evidence)) throw model::numeric_fault();
  return track;
}

arch::TokenEncoder& encoder_of(const model::Component& component) {
  arch::TokenEncoder* encoder = component.network().token_encoder();
  if (encoder == nullptr || encoder->max_tokens() < kWholeText + kMaxPageTokens + kFrameTokens) {
    throw bad_model("A pointer adapter needs an encoder that reads 512 tokens.");
  }
  return *encoder;
}

}  // namespace

void Evidence::blend(const Evidence& other, float share) {
  const auto mix = [share](float& own, float theirs) { own += share * (theirs - own); };
  mix(verdict.called, other.verdict.called);
  for (std::size_t i = 0; i < kMaxCount; ++i) mix(verdict.counts[i], other.verdict.counts[i]);
  for (std::size_t i = 0; i < tracks.size(); ++i) {
    mix(tracks[i].evidence, other.tracks[i].evidence);
    for (std::size_t word = 0; word < tracks[i].words.size(); ++word) {
      WordScores& own = tracks[i].words[word];
      const WordScores& theirs = other.tracks[i].words[word];
      mix(own.opening, theirs.opening);
      mix(own.closing, theirs.closing);
      mix(own.shared, theirs.shared);
      // Models may find the same evidence in different words, so this is a mean of odds.
      own.evidence = log_add(own.evidence + std::log1p(-share), theirs.evidence + std::log(share));
    }
  }
}

Pointer::Pointer(const model::Adapted& adapted, nn::Workspace& workspace)
    : base_(adapted.base),
      encoder_(encoder_of(adapted.base)),
      adapter_(adapted.adapter),
      is_extractor_(is_extractor(adapted)),
      head_(adapted.tensors, encoder_.width(), is_reader(base_), !is_extractor_, workspace) {}

Task<Pointer::Plan> Pointer::plan(const Input& input, const Subject& subject) const {
  Plan plan;
  plan.text = is_extractor_ ? document_tokens(input.said.text, base_.tokenizer())
                            : tokens_of(input.said, base_);
  plan.layout = co_await lay_out(subject, base_);
  for (const text::Token& token : plan.text)
    plan.shapes.push_back(shape_of(input.said.text, token.begin));
  plan.windows = windows_over(plan.text.size(), is_extractor_ ? kWholeDocument : kWholeText);
  for (const Page& page : plan.layout.pages) {
    plan.tokens += plan.windows.size() * plan.windows[0].size() +
                   (is_extractor_ ? 1 : plan.windows.size()) * page.tokens.size();
  }
  co_return plan;
}

Task<PageScores> Pointer::read_page(const Plan& plan, Range window, const Page& page) const {
  nn::Tokens tokens =
      base_.tokenizer().wrap(std::span(plan.text).subspan(window.begin, window.size()));
  if (tokens.size() == window.size() || tokens.size() >= window.size() + kFrameTokens) {
    throw bad_model("A pointer adapter needs a tokenizer that ends a text with one token.");
  }
  const TokenId end = tokens.back();
  const Range text{tokens.size() - 1 - window.size(), tokens.size() - 1};
  // BERT and DeBERTa have a token that parts two texts. T5 was taught with words.
  if (text.begin == 0) tokens.pop_back();
  const std::size_t page_start = tokens.size();
  tokens.insert(tokens.end(), page.tokens.begin(), page.tokens.end());
  tokens.push_back(end);
  std::vector<Floats> states = co_await encoder_.states({&tokens, 1}, &adapter_);
  co_return head_.score({std::move(states[0]), encoder_.word_vectors(tokens), text, page_start,
                         std::span(plan.shapes).subspan(window.begin, window.size())},
                        page);
}

Task<PageScores> Pointer::read_after(const Plan& plan, Range window, const Page& page) const {
  nn::Tokens tokens = branch_of(std::span(plan.text).subspan(window.begin, window.size()), base_);
  Floats states = co_await base_.network().reader()->branch_states(page.tokens, tokens, &adapter_);
  tokens.push_back(tokens.back());  // In the place of the form's first control token.
  const std::size_t page_start = tokens.size();
  tokens.insert(tokens.end(), page.tokens.begin(), page.tokens.end());
  co_return head_.score(
      {std::move(states), encoder_.word_vectors(tokens), {0, window.size()}, page_start, {}}, page);
}

Task<Evidence> Pointer::read(const Words& words, const Plan& plan) const {
  std::vector<Range> words_of_tokens;
  words_of_tokens.reserve(plan.text.size());
  for (const text::Token& token : plan.text) {
    words_of_tokens.push_back(words.covering({token.begin, token.end}));
  }

  Evidence evidence;
  evidence.verdict.called = kNever;
  for (const Page& page : plan.layout.pages) {
    std::vector<std::vector<TokenScores>> items(page.items.size());
    for (std::size_t i = 0; i < plan.windows.size(); ++i) {
      // Named, since GCC 12 destroys an awaited conditional twice.
      Task<PageScores> reading = is_extractor_ ? read_after(plan, plan.windows[i], page)
                                               : read_page(plan, plan.windows[i], page);
      const PageScores scores = co_await std::move(reading);
      if (scores.verdict.called > evidence.verdict.called) evidence.verdict = scores.verdict;
      const Range middle = middle_of(plan.windows, i);
      for (std::size_t item = 0; item < items.size(); ++item) {
        const TokenScores* first = &scores.items[item][middle.begin - plan.windows[i].begin];
        items[item].insert(items[item].end(), first, first + middle.size());
      }
    }
    // Every page starts with the tool.
    for (std::size_t item = evidence.tracks.empty() ? 0 : 1; item < items.size(); ++item) {
      evidence.tracks.push_back(by_word(items[item], words_of_tokens, words.size()));
    }
  }
  co_return evidence;
}

}  // namespace offhand::pointer
