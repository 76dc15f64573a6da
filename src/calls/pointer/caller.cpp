#include "calls/pointer/caller.h"

#include <algorithm>

#include "calls/forms/response.h"
#include "calls/pointer/ensemble.h"
#include "calls/pointer/logits.h"
#include "calls/pointer/replies.h"
#include "calls/pointer/tool_choice.h"
#include "contract/call.h"
#include "english/commands.h"
#include "model/job.h"

namespace offhand::pointer {
namespace {

struct Outcome {
  std::vector<forms::Call> calls;  // In spoken order.
  float doubt = 0;                 // The probability of the likeliest tool that was not called.
  float logit = kNever;            // The pointer's, for the tool or the reply that it is surest of.

  [[nodiscard]] float confidence() const {
    float lowest = 1;
    for (const forms::Call& call : calls) lowest = std::min(lowest, call.confidence);
    return lowest * (1 - doubt);
  }
};

// Where a call is said: at its values, or else in the clause that speaks most for its tool.
std::size_t position_of(const Proposal& proposal, std::size_t call, const Input& input) {
  const auto is_own = [&](Range place) {
    return std::ranges::count_if(proposal.calls, [&](const Filling& other) {
             return std::ranges::find(other.places, place.begin, &Range::begin) !=
                    other.places.end();
           }) == 1;
  };
  const std::vector<Range>& places = proposal.calls[call].places;
  const auto own = std::ranges::find_if(places, is_own);
  if (proposal.calls.size() > 1 && own != places.end()) return own->begin;
  return input.clauses[std::ranges::max_element(proposal.attention) - proposal.attention.begin()]
      .begin;
}

// A call is forbidden where it is said, unless one of its values is given somewhere else.
bool is_forbidden(const Filling& call, std::size_t position,
                  const std::vector<Range>& prohibitions) {
  const auto is_inside = [&](std::size_t word) {
    return std::ranges::any_of(prohibitions, [&](Range each) { return each.holds(word); });
  };
  return is_inside(position) && std::ranges::all_of(call.places, is_inside, &Range::begin);
}

class CallJob {
 public:
  CallJob(const contract::CallRequest& request, Ensemble& ensemble)
      : request_(request), ensemble_(ensemble), input_(request.query, request.now) {}

  model::Job respond() {
    Outcome outcome;
    const bool is_dropped = !request_.pending.empty() && english::is_dismissal(input_.words);
    if (input_.words.size() > 0 && !request_.tools.empty() && !is_dropped) {
      outcome = co_await read_command();
      if (!request_.pending.empty()) outcome = co_await read_reply(std::move(outcome));
    }
    const float confidence = outcome.confidence();
    Json response =
        forms::call_response(std::move(outcome.calls), confidence, model::usage_json(tokens_, 0));
    if (!abridged_.empty()) append_member(response, "abridged", abridged_);
    co_return response;
  }

 private:
  Task<Outcome> read_command() {
    const std::vector<Candidate> candidates =
        co_await ensemble_.retriever().shortlist(request_.tools, input_);
    std::vector<std::shared_ptr<const forms::Form>> forms;
    std::vector<ReadPlan> read_plans;
    for (const Candidate& candidate : candidates) {
      const contract::Tool& tool = request_.tools[candidate.tool];
      forms.push_back(ensemble_.form_of(tool));
      read_plans.push_back(
          ensemble_.plan(whole(Purpose::tool, tool.name, tool.description, *forms.back()), input_,
                         work_, "/query"));
      if (read_plans.back().is_abridged())
        abridged_.push_back("/tools/" + std::to_string(candidate.tool));
    }

    std::vector<Proposal> proposals;
    for (std::size_t i = 0; i < read_plans.size(); ++i) {
      const Evidence evidence = co_await ensemble_.read(read_plans[i], input_, tokens_);
      const auto mentions = find_mentions(read_plans[i].subject, evidence, input_);
      proposals.push_back({candidates[i], evidence.verdict.called,
                           attention_by_clause(evidence.tracks[0], input_),
                           fill_calls(*forms[i], mentions, evidence.verdict, input_.words)});
    }

    Outcome outcome;
    std::vector<std::size_t> positions;
    const std::vector<std::size_t> chosen = choose_tools(proposals, input_);
    const std::vector<Range> prohibitions = english::prohibitions(input_.words, input_.clauses);
    for (std::size_t i = 0; i < proposals.size(); ++i) {
      Proposal& proposal = proposals[i];
      if (std::ranges::find(chosen, i) == chosen.end()) {
        outcome.doubt = std::max(outcome.doubt, std::min(proposal.probability, 0.5F));
        continue;
      }
      outcome.logit = std::max(outcome.logit, proposal.called);
      std::size_t position = 0;
      for (std::size_t call = 0; call < proposal.calls.size(); ++call) {
        const std::size_t said_at = position_of(proposal, call, input_);
        if (is_forbidden(proposal.calls[call], said_at, prohibitions)) continue;
        position = std::max(position, said_at);
        const auto place = std::ranges::upper_bound(positions, position) - positions.begin();
        positions.insert(positions.begin() + place, position);
        proposal.calls[call].probability *= proposal.probability;
        outcome.calls.insert(outcome.calls.begin() + place,
                             finish(proposal.candidate.tool, *forms[i], proposal.calls[call]));
      }
    }
    co_return outcome;
  }

  // The text as the answer to the first pending call that it fits, if that is likelier than its
  // being a new command. The other pending calls then stay as they are.
  Task<Outcome> read_reply(Outcome command) {
    Outcome reply;
    bool is_answered = false;
    for (const contract::Pending& pending : request_.pending) {
      const contract::Tool& tool = request_.tools[pending.tool];
      const std::shared_ptr<const forms::Form> form = ensemble_.form_of(tool);
      Filling filling;
      if (!is_answered) {
        const ReadPlan read_plan = ensemble_.plan({Purpose::reply, tool.name, tool.description,
                                                   form.get(), slots_under(*form, pending.missing)},
                                                  input_, work_, "/query");
        const Evidence evidence = co_await ensemble_.read(read_plan, input_, tokens_);
        filling = fill_reply(read_plan.subject, evidence, input_, pending.missing);
        is_answered = is_reply(filling, evidence.verdict.called, command.logit, input_.words);
        if (!is_answered) filling = {};
      }
      reply.calls.push_back(finish(pending.tool, *form, filling, &pending));
    }
    co_return is_answered ? std::move(reply) : std::move(command);
  }

  forms::Call finish(std::size_t tool, const forms::Form& form, Filling& filling,
                     const contract::Pending* pending = nullptr) const {
    const float confidence = ensemble_.calibrate(filling, Purpose::tool);
    return {request_.tools[tool].name,
            forms::build_record(form, filling.picks, request_.query,
                                forms::known_for(request_, tool, pending)),
            confidence * (pending ? pending->confidence : 1)};
  }

  const contract::CallRequest& request_;
  Ensemble& ensemble_;
  Input input_;
  std::size_t work_ = 0;
  std::size_t tokens_ = 0;
  Json abridged_ = Json::array();
};

model::Job find_calls(contract::CallRequest request, Ensemble& ensemble) {
  ensemble.admit(request.query, "/query");
  CallJob job(request, ensemble);
  co_return co_await job.respond();
}

std::string annotation(const Json& schema, const char* key) {
  const auto found = schema.find(key);
  return found != schema.end() && found->is_string() ? found->get<std::string>() : "";
}

model::Job extract_record(contract::ExtractRequest request, Ensemble& ensemble) {
  const forms::Form form = forms::read_form(request.schema, "/schema");
  ensemble.admit(request.text, "/text");
  const Input input(request.text, request.now);
  const std::string title = annotation(request.schema, "title");
  const std::string description = annotation(request.schema, "description");

  Filling filling;
  std::size_t tokens = 0;
  bool is_abridged = false;
  if (input.words.size() > 0) {
    std::size_t work = 0;
    const ReadPlan read_plan =
        ensemble.plan(whole(Purpose::record, title, description, form), input, work, "/text");
    const Evidence evidence = co_await ensemble.read(read_plan, input, tokens);
    filling = fill_once(form, find_mentions(read_plan.subject, evidence, input), input.words);
    is_abridged = read_plan.is_abridged();
  }
  const float confidence = ensemble.calibrate(filling, Purpose::record);
  Json response = forms::extract_response(forms::build_record(form, filling.picks, request.text),
                                          confidence, model::usage_json(tokens, 0));
  if (is_abridged) append_member(response, "abridged", Json::array({"/schema"}));
  co_return response;
}

// In the order of their networks.
std::vector<model::Adapted> pointers_of(const model::Parts& parts) {
  std::vector<model::Adapted> pointers;
  for (const model::Component& component : parts.components) {
    if (const model::Adapted* pointer = component.adapted(model::Role::pointer))
      pointers.push_back(*pointer);
  }
  return pointers;
}

class PointingCaller final : public model::Caller {
 public:
  explicit PointingCaller(const model::Parts& parts)
      : pointers_(pointers_of(parts)), ensemble_(pointers_, *parts.encoder, parts.workspace) {}

  model::Job call(contract::CallRequest request, const model::JobContext& /*context*/,
                  model::JobStatus& /*status*/) override {
    return find_calls(std::move(request), ensemble_);
  }

  model::Job extract(contract::ExtractRequest request, const model::JobContext& /*context*/,
                     model::JobStatus& /*status*/) override {
    return extract_record(std::move(request), ensemble_);
  }

  void add_limits(Json& limits) const override { limits["pointer_work"] = kMaxWork; }

 private:
  std::vector<model::Adapted> pointers_;
  Ensemble ensemble_;
};

bool embeds(const model::ComponentPlan& component) {
  return !component.adapter && component.architecture->embeds;
}

bool needs(const model::ComponentPlan& component, std::string_view /*task*/,
           const std::vector<model::ComponentPlan>& all) {
  if (std::ranges::none_of(all, embeds)) return false;
  return std::ranges::any_of(all, [&](const model::ComponentPlan& each) {
    return each.adapter && each.adapter->role == model::Role::pointer &&
           (component.index == each.index || component.index == each.adapter->base ||
            embeds(component));
  });
}

std::unique_ptr<model::Caller> create(const model::Parts& parts) {
  return std::make_unique<PointingCaller>(parts);
}

}  // namespace

const model::Method<model::Caller> kPointedCalls = {needs, create};

}  // namespace offhand::pointer
