#include "decide/teach.h"

#include "decide/cross_validation.h"
#include "decide/doubt.h"
#include "decide/head_json.h"
#include "decide/shown_question.h"

namespace offhand::decide {
namespace {

// The head to extend, if there is one. It settles whether the examples teach by spelling alone.
std::optional<Head> base_of(const contract::TeachRequest& request,
                            const contract::Question& shown) {
  if (!request.question.head) return std::nullopt;
  Head base = parse_head(*request.question.head, shown);
  if (request.spelling_only && base.model) {
    const char* message =
        "This head was taught on a model, so it cannot be extended by spelling alone. Leave out "
        "`spelling_only` or the head.";
    throw Error(ErrorCode::invalid_request, "head_mismatch", message, {{"/head", message}});
  }
  return base;
}

}  // namespace

model::Job teach(contract::TeachRequest request, Scorers scorers, TrainingCache& cache,
                 model::JobStatus& status) {
  const contract::Question shown = as_shown(request.question);
  std::optional<Head> base = base_of(request, shown);
  const bool is_spelled = base ? !base->model : request.spelling_only;
  std::optional<QuestionReader> reader;
  if (!is_spelled) co_await reader.emplace(shown, scorers, true).prepare();
  if (base && reader) require_model(*base, *reader);
  TrainingSet training_set(shown, std::move(base), reader ? &*reader : nullptr, scorers, cache);
  model::Work work;
  co_await training_set.admit(work);

  const std::vector<Features> features = co_await training_set.features(status);
  Head head = co_await training_set.fit(features);
  if (reader && model::is_for_english(scorers.lead().settings()) && !head.has_other_languages) {
    head.has_other_languages = co_await teaches_other_languages(shown.examples);
  }
  Json response = {{"head", head_json(head, shown)}};
  training_set.name_unread(response);
  if (request.cross_validate) {
    Json report = co_await cross_validate(request.question, training_set, features);
    append_member(response, "cross_validation", std::move(report));
  }
  const std::size_t tokens = reader ? work.tokens() - training_set.spare_tokens() : 0;
  append_member(response, "usage", model::usage_json(tokens, 0));
  co_return response;
}

}  // namespace offhand::decide
