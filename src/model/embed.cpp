#include "model/embed.h"

#include <algorithm>
#include <cmath>

#include "model/eligibility.h"
#include "model/passages.h"
#include "model/vectors.h"
#include "text/unicode.h"

namespace offhand::model {
namespace {

// Chosen by the search measurement of scripts/accuracy.
constexpr std::size_t kUsualPassageTokens = 128;

std::string text_pointer(std::size_t index) {
  return "/texts/" + std::to_string(index);
}

void require_few_passages(std::size_t count) {
  if (count <= kMaxPassages) return;
  throw Error(ErrorCode::ineligible, "too_much_work",
              "These texts make over " + std::to_string(kMaxPassages) +
                  " passages. Send fewer texts at once, or raise `passage_tokens`.")
      .with("passages", count)
      .with("passage_limit", kMaxPassages);
}

// Plans the passes that a request's texts take through the model, and makes their results.
class Embedding {
 public:
  Embedding(const contract::EmbedRequest& request, const SentenceEncoder& encoder)
      : request_(request),
        encoder_(encoder),
        prompt_(encoder.prompt(request.kind)),
        window_(encoder.max_embed_tokens()),
        own_tokens_(encoder.tokenize("", prompt_).size()),
        passage_tokens_(std::min<std::size_t>(request.passage_tokens.value_or(kUsualPassageTokens),
                                              window_ - std::min(own_tokens_, window_ - 1))) {}

  Task<> plan() {
    // What is far past a limit is refused before any text is tokenized.
    std::size_t least = 0;
    for (std::size_t i = 0; i < request_.texts.size(); ++i) {
      require_countable(request_.texts[i], text_pointer(i));
      const std::size_t tokens = least_tokens(request_.texts[i]);
      if (request_.passages || tokens > window_) least += tokens / passage_tokens_;
      co_await Pause{};
    }
    require_few_passages(least);

    for (const std::string& text : request_.texts) {
      const std::string pointer = text_pointer(texts_.size());
      Text& planned = texts_.emplace_back();
      planned.whole = add_whole(text, pointer);
      co_await Pause{};
      if (request_.passages || !planned.whole) co_await add_passages(text, pointer, planned);
      if (!planned.passages.empty()) continue;
      if (!planned.whole) throw refusal("unreadable", "The text has no tokens.", pointer);
      planned.passages.push_back({text, *planned.whole});
      require_few_passages(++passage_count_);
    }
  }

  Job run() {
    vectors_ = co_await encoder_.embed(passes_, prompt_);
    std::size_t input_tokens = 0;
    for (std::size_t i = 0; i < passes_.size(); ++i) {
      if (!std::isfinite(vectors_[i].front())) throw numeric_fault();
      input_tokens += passes_[i].size();
    }
    Json embeddings = Json::array();
    Json passages = Json::array();
    for (std::size_t i = 0; i < texts_.size(); ++i) {
      const Text& text = texts_[i];
      embeddings.emplace_back(text.whole ? vectors_[*text.whole] : mean_of(text));
      co_await Pause{};
      if (request_.passages) co_await list(request_.texts[i], text, passages.emplace_back());
    }
    Json response = Json::object();
    append_member(response, "embeddings", std::move(embeddings));
    if (request_.passages) append_member(response, "passages", std::move(passages));
    append_member(response, "usage", usage_json(input_tokens, 0));
    co_return response;
  }

 private:
  struct Passage {
    std::string_view text;
    std::size_t pass;
  };

  struct Text {
    std::optional<std::size_t> whole;  // Its one pass, if it fits the window.
    std::vector<Passage> passages;
  };

  std::size_t add_pass(arch::Tokens tokens) {
    passes_.push_back(std::move(tokens));
    return passes_.size() - 1;
  }

  std::optional<std::size_t> add_whole(std::string_view text, const std::string& pointer) {
    if (!is_countable(text, window_)) return std::nullopt;
    arch::Tokens tokens = encoder_.tokenize(text, prompt_);
    if (tokens.empty() || tokens.size() > window_) return std::nullopt;
    const Component& component = encoder_.component();
    if (!is_plainly_readable(component, text, tokens)) require_readable(component, text, pointer);
    return add_pass(std::move(tokens));
  }

  Task<> add_passages(std::string_view text, const std::string& pointer, Text& planned) {
    PassageCutter cutter = co_await PassageCutter::read(encoder_.component().tokenizer(), text);
    // The text is judged as a whole, so that one quotation in another script does not refuse it.
    Census census(encoder_.component());
    std::size_t room = passage_tokens_;
    while (const std::optional<std::string_view> passage = cutter.peek(room)) {
      arch::Tokens tokens = encoder_.tokenize(*passage, prompt_);
      co_await Pause{};
      const std::size_t most = std::min(own_tokens_ + passage_tokens_, window_);
      // A piece of a word may take more tokens alone than it did in the word.
      if (tokens.size() > most && room > 1) {
        room -= std::min(tokens.size() - most, room / 2);
        continue;
      }
      if (tokens.size() > window_) {
        throw too_long("One word with the model's prompt", tokens.size(), window_,
                       "Use a backend that reads more.", pointer);
      }
      cutter.take(*passage);
      room = passage_tokens_;
      if (tokens.empty()) continue;
      require_few_passages(++passage_count_);
      if (!planned.whole) census.add(*passage);
      const bool is_whole = planned.whole && tokens == passes_[*planned.whole];
      planned.passages.push_back(
          {*passage, is_whole ? *planned.whole : add_pass(std::move(tokens))});
    }
    census.require_readable(pointer);
  }

  [[nodiscard]] arch::Floats mean_of(const Text& text) const {
    arch::Floats sum(vectors_.front().size());
    for (const Passage& passage : text.passages) {
      const std::size_t tokens = std::max(passes_[passage.pass].size(), own_tokens_ + 1);
      add_scaled(sum, vectors_[passage.pass], static_cast<float>(tokens - own_tokens_));
    }
    normalize(sum);
    return sum;
  }

  Task<> list(std::string_view source, const Text& text, Json& passages) const {
    const char* counted = source.data();
    std::size_t index = 0;
    for (const Passage& passage : text.passages) {
      Json span = Json::array();
      for (const char* edge : {passage.text.data(), passage.text.data() + passage.text.size()}) {
        while (counted < edge) index += text::utf16_units(*counted++);
        span.push_back(index);
      }
      Json& entry = passages.emplace_back(Json::object());
      append_member(entry, "span", std::move(span));
      append_member(entry, "embedding", vectors_[passage.pass]);
      co_await Pause{};
    }
  }

  const contract::EmbedRequest& request_;
  const SentenceEncoder& encoder_;
  const SentenceEncoder::Prompt& prompt_;
  std::size_t window_;
  std::size_t own_tokens_;      // Those of every pass: the prompt's and the template's.
  std::size_t passage_tokens_;  // Without those.
  std::vector<Text> texts_;
  std::size_t passage_count_ = 0;
  std::vector<arch::Tokens> passes_;
  std::vector<arch::Floats> vectors_;  // One for each pass.
};

}  // namespace

Job embed(contract::EmbedRequest request, const SentenceEncoder& encoder) {
  Embedding embedding(request, encoder);
  co_await embedding.plan();
  co_return co_await embedding.run();
}

}  // namespace offhand::model
