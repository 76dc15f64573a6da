#include "wasm/diagnostics.h"

#include "arch/probed.h"
#include "arch/reader.h"
#include "calls/pointer/check.h"
#include "calls/pointer/ensemble.h"
#include "calls/pointer/replies.h"
#include "calls/pointer/value_check.h"
#include "kernels/vector_ops.h"
#include "model/eligibility.h"
#include "model/text_window.h"

namespace offhand::wasm {

arch::Floats next_logits(model::Model& model, const arch::Tokens& tokens, bool exact_cache) {
  arch::Generator& generator = model.text_generator().generator();
  if (tokens.empty() || tokens.size() > generator.limits().prompt) {
    throw model::refusal("too_long", "Give at least one token, and no more than the context.",
                         "/tokens");
  }
  generator.use_exact_cache(exact_cache);
  model::TextWindow window(generator, model.workspace(), std::nullopt);
  window.read(tokens).finish();
  window.feed(generator.opening()).finish();
  arch::Floats logits(generator.head().outputs());
  window.all_logits(logits);
  return logits;
}

Json read_probes(model::Model& model, const arch::Tokens& tokens, std::size_t pinned) {
  arch::Probed* probed = model.text_generator().component().network().probed();
  if (probed == nullptr || tokens.empty()) {
    throw model::refusal("unsupported_task", "This takes a model with probes, and tokens.",
                         "/tokens");
  }
  Json result = Json::object();
  if (probed->has_retrieval()) result["retrieval"] = probed->retrieval_vector(tokens).finish();
  arch::Generator& generator = model.text_generator().generator();
  probed->pin(pinned);
  generator.read(tokens).finish();
  if (probed->has_confidence()) result["confidence"] = probed->confidence();
  arch::Floats logits(generator.head().outputs());
  generator.logits(model.workspace(), {}, logits);
  result["logits"] = logits;
  return result;
}

Json read_tree(const model::Model& model, const Json& tree) {
  const model::Component& component = model.reader();
  const model::Adapted* adapted =
      tree.value("adapted", true) ? component.adapted(model::Role::decisions) : nullptr;
  const auto text = tree.at("text").get<arch::Tokens>();
  std::vector<arch::Reader::Question> questions;
  for (const Json& question : tree.at("questions")) {
    questions.push_back({question.at("tokens").get<arch::Tokens>(), {}});
    for (const Json& leaf : question.at("leaves")) {
      questions.back().leaves.push_back(leaf.get<arch::Tokens>());
    }
  }
  arch::Reader& reader = *component.network().reader();
  const arch::Reader::Reading reading =
      reader.read(text, questions, adapted == nullptr ? nullptr : &adapted->adapter).finish();
  Json scores = Json::array();
  Json states = Json::array();
  for (const arch::Reader::Judgement& judgement : reading.judgements) {
    for (const float score : judgement.scores) scores.push_back(score);
    for (const arch::Floats& state : judgement.states) states.push_back(state);
  }
  return {{"scores", std::move(scores)},
          {"states", std::move(states)},
          {"reused_tokens", reading.reused_tokens}};
}

Json read_pointer(model::Model& model, const contract::CallRequest& request) {
  using namespace pointer;
  const model::Adapted* adapted = model.reader().adapted(model::Role::pointer);
  if (adapted == nullptr) {
    throw model::refusal("unsupported_task", "This takes a reader with a pointer adapter.", "");
  }
  const contract::Tool& tool = request.tools[0];
  const forms::Form form = forms::read_form(tool).finish();
  const Input input =
      Input::of(forms::transcript_of(request), request.conventions, request.query_pointer).finish();
  Subject subject = whole(Purpose::tool, tool, form);
  if (!request.pending.empty()) {
    subject.purpose = Purpose::reply;
    subject.asked = slots_under(form, request.pending[0].missing);
  }
  const Pointer reader(*adapted, model.workspace());
  const Evidence evidence = reader.read(input.words, reader.plan(input, subject).finish()).finish();

  Floats scores(evidence.verdict.counts.begin(), evidence.verdict.counts.end());
  scores.push_back(evidence.verdict.called);
  for (const Track& track : evidence.tracks) {
    float opening = kNever, span = kNever, unfit = kNever, every = kNever, excepted = kNever;
    for (const WordScores& word : track.words) {
      opening = std::max(opening, word.opening);
      span = std::max(span, opening + word.closing);
      unfit = log_add(unfit, word.unfit);
      every = log_add(every, word.every);
      excepted = log_add(excepted, word.excepted);
    }
    const WordScores& last = track.words.back();
    scores.insert(scores.end(),
                  {span, track.evidence, unfit, every, excepted, last.shared, last.boundary});
  }
  Work work;
  const Tuning tuning(*adapted);
  const Fillings fillings =
      fill_calls(find_mentions(subject, evidence, input, tuning).finish()).finish();
  return {{"pointer", scores},
          {"check", Check(*adapted, input, work).calls(tool, form, fillings.calls).finish()}};
}

Json read_extractor(model::Model& model, const contract::ExtractRequest& request) {
  using namespace pointer;
  const model::Adapted* adapted = model.reader().adapted(model::Role::extractor);
  if (adapted == nullptr) {
    throw model::refusal("unsupported_task", "This takes a reader with an extractor adapter.", "");
  }
  const forms::Form form = forms::read_form(request.schema, "/schema").finish();
  const Input input = Input::of({request.text}, request.conventions, "/text").finish();
  const contract::Tool unnamed;
  const Subject subject = whole(Purpose::record, unnamed, form);
  const Pointer reader(*adapted, model.workspace());
  const Pointer::Plan plan = reader.plan(input, subject).finish();
  const Evidence evidence = reader.read(input.words, plan).finish();
  Floats scores;
  for (const Track& track : evidence.tracks) scores.push_back(track.evidence);

  const Tuning tuning(*adapted);
  const Findings found = find_mentions(subject, evidence, input, tuning).finish();
  std::vector<Doubt> doubts;
  doubts.reserve(found.slots.size());
  for (std::size_t slot = 0; slot < found.slots.size(); ++slot) {
    doubts.push_back({slot, &found.slots[slot].best_first.at(0)});
  }
  Work work;
  return {{"pointer", scores},
          {"check", verdicts_on(doubts, found, plan, *adapted, work).finish()}};
}

Surprisal measure_surprisal(model::Model& model, std::string_view text, bool exact_cache) {
  const std::vector<text::Token> tokens =
      model.text_generator().component().tokenizer().encode(text);
  const std::size_t context = model.text_generator().generator().limits().prompt;
  Surprisal surprisal;
  arch::Tokens prefix;
  for (std::size_t i = 1; i < tokens.size(); ++i) {
    if (prefix.size() == context) prefix.clear();
    prefix.push_back(tokens[i - 1].id);
    // The cache holds all of the prefix but its last token.
    const arch::Floats logits = next_logits(model, prefix, exact_cache);
    const double nats = kernels::log_sum_exp(logits) - logits[tokens[i].id];
    surprisal.mean += (nats - surprisal.mean) / static_cast<double>(++surprisal.tokens);
  }
  return surprisal;
}

}  // namespace offhand::wasm
