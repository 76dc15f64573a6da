#include "calls/pointer/ensemble.h"

#include <algorithm>
#include <map>

#include "arch/config.h"
#include "calls/pointer/logits.h"
#include "model/eligibility.h"

namespace offhand::pointer {
namespace {

constexpr std::size_t kCachedForms = 64;
constexpr float kRuledOut = -2.5F;  // A logit.
// A larger model's say against that of the smaller ones before it.
constexpr float kLargerShare = 0.75F;

Calibration read_calibration(const arch::Config& settings, const char* name) {
  const arch::Config section = settings.section("calibration").section(name);
  return {section.number("slope", 1), section.number("shift", 0)};
}

}  // namespace

float Calibration::of(float probability) const {
  const float bounded = std::clamp(probability, 1e-6F, 1 - 1e-6F);
  return sigmoid(slope * std::log(bounded / (1 - bounded)) + shift);
}

Subject whole(Purpose purpose, const contract::Tool& tool, const forms::Form& form) {
  Subject subject{purpose, tool.name, tool.description, tool.schema_pointer, &form, {}};
  for (std::size_t slot = 0; slot < form.slots.size(); ++slot) subject.slots.push_back(slot);
  return subject;
}

Ensemble::Ensemble(std::span<const model::Adapted* const> adapters, model::SentenceEncoder* encoder,
                   nn::Workspace& workspace)
    : admitter_(is_reader(adapters[0]->base) ? adapters[0]->base : encoder->component()) {
  if (encoder != nullptr) retriever_.emplace(*encoder);
  for (const model::Adapted* each : adapters) {
    const model::Adapted& adapted = *each;
    Pointer pointer(adapted, workspace);
    const auto larger = std::ranges::upper_bound(pointers_, pointer.width(), {}, &Pointer::width);
    if (larger == pointers_.end()) {
      // The largest model's figures were fitted with the smaller ones beside it.
      const arch::Config settings(&adapted.settings);
      field_ = read_calibration(settings, "field");
      call_ = read_calibration(settings, "call");
      record_ = read_calibration(settings, "record");
      tuning_ = Tuning(adapted);
      if (tuning_.is_on_reader) reader_ = &adapted;
    }
    pointers_.insert(larger, pointer);
  }
}

Task<> Ensemble::admit(std::string_view text, const std::string& pointer) const {
  if (text.size() > kMaxWork) {
    Work().plan(model::least_tokens(text), pointer);
    Work().plan(pointers_.back().tokenizer().encode(text).size(), pointer);
    co_await Pause{};
  }
  model::require_readable(admitter_, text, pointer);
}

Task<std::shared_ptr<const forms::Form>> Ensemble::form_of(const contract::Tool& tool) {
  const auto known =
      std::ranges::find_if(forms_, [&](const auto& entry) { return entry.first == tool.hash; });
  if (known != forms_.end()) {
    forms_.splice(forms_.begin(), forms_, known);
  } else {
    forms::Form form = co_await forms::read_form(tool);
    forms_.emplace_front(tool.hash, std::make_shared<const forms::Form>(std::move(form)));
    if (forms_.size() > kCachedForms) forms_.pop_back();
  }
  co_return forms_.front().second;
}

Task<ReadPlan> Ensemble::plan(const Subject& subject, const Input& input, Work& work) const {
  if (!subject.form->is_whole) {
    throw model::refusal(
        "too_much_work",
        "This model fills up to " + std::to_string(forms::kMaxFormParts) + " fields with " +
            std::to_string(forms::kMaxFormOptions) + " options in all, up to " +
            std::to_string(forms::kMaxFormDepth) +
            " objects deep, and this schema has more. Ask for part of it at a time.",
        std::string(subject.pointer));
  }
  ReadPlan read_plan{subject, {}};
  for (const Pointer& model : pointers_) {
    read_plan.plans.push_back(co_await model.plan(input, read_plan.subject));
    if (read_plan.plans.back().text.empty()) {
      throw model::refusal("unreadable", "The text has nothing that this model can read.",
                           input.pointer);
    }
  }
  work.plan(read_plan.plans.back().tokens, input.pointer);
  co_return read_plan;
}

Task<Evidence> Ensemble::read(const ReadPlan& read_plan, const Input& input, Work& work) const {
  Evidence evidence;
  auto plan = read_plan.plans.begin();
  for (const Pointer& model : pointers_) {
    work.done += plan->tokens;
    Evidence own = co_await model.read(input.words, *plan++);
    if (evidence.tracks.empty()) {
      evidence = std::move(own);
    } else {
      evidence.blend(own, kLargerShare);
    }
    if (read_plan.subject.purpose != Purpose::record && evidence.verdict.called < kRuledOut) break;
  }
  co_return evidence;
}

float Ensemble::calibrate(Filling& filling, Purpose purpose) const {
  // The values of one slot are mostly written alike, and so are misread together or not at all.
  std::map<std::size_t, float> least;
  for (forms::Pick& pick : filling.picks) {
    pick.confidence = field_.of(pick.confidence) * pick.value.certainty;
    float& own = least.try_emplace(pick.slot, 1).first->second;
    own = std::min(own, pick.value.certainty);
  }
  float certainty = 1;
  for (const auto& [slot, own] : least) certainty *= own;
  return (purpose == Purpose::record ? record_ : call_).of(filling.probability) * certainty;
}

Task<forms::Call> Ensemble::finish(const contract::CallRequest& request, std::size_t tool,
                                   const forms::Form& form, Filling& filling, const Input& input,
                                   const contract::Pending* pending) const {
  const float confidence = calibrate(filling, Purpose::tool);
  const forms::Known known = forms::known_for(request, tool, pending);
  forms::Record record = co_await forms::build_record(form, filling.picks, input.said.text, known,
                                                      input.said.query_start);
  co_return forms::Call{request.tools[tool].name, std::move(record),
                        confidence * (pending ? pending->confidence : 1)};
}

}  // namespace offhand::pointer
