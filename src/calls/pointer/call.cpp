#include "calls/pointer/call.h"

#include <algorithm>

#include "calls/forms/response.h"
#include "calls/pointer/logits.h"
#include "calls/pointer/replies.h"
#include "calls/pointer/tool_choice.h"
#include "english/prohibitions.h"

namespace offhand::tasks {
namespace {

using pointer::Purpose;

struct Outcome {
  std::vector<forms::Call> calls;  // In spoken order.
  float doubt = 0;                 // The probability of the likeliest tool that was not called.
  float logit = pointer::kNever;   // The pointer's, for the tool or the reply that it is surest of.

  [[nodiscard]] float confidence() const {
    float lowest = 1;
    for (const forms::Call& call : calls) lowest = std::min(lowest, call.confidence);
    return lowest * (1 - doubt);
  }
};

// Where a call is said: at its values, or else in the clause that speaks most for its tool.
std::size_t position_of(const pointer::Proposal& proposal, std::size_t call,
                        const pointer::Input& input) {
  const auto is_own = [&](pointer::Range place) {
    return std::ranges::count_if(proposal.calls, [&](const pointer::Filling& other) {
             return std::ranges::find(other.places, place.begin, &pointer::Range::begin) !=
                    other.places.end();
           }) == 1;
  };
  const std::vector<pointer::Range>& places = proposal.calls[call].places;
  const auto own = std::ranges::find_if(places, is_own);
  if (proposal.calls.size() > 1 && own != places.end()) return own->begin;
  return input.clauses[std::ranges::max_element(proposal.attention) - proposal.attention.begin()]
      .begin;
}

// A call is forbidden where it is said, unless one of its values is given somewhere else.
bool is_forbidden(const pointer::Filling& call, std::size_t position,
                  const std::vector<pointer::Range>& prohibitions) {
  const auto is_inside = [&](std::size_t word) {
    return std::ranges::any_of(prohibitions, [&](pointer::Range each) { return each.holds(word); });
  };
  return is_inside(position) && std::ranges::all_of(call.places, is_inside, &pointer::Range::begin);
}

class Caller {
 public:
  Caller(const contract::CallRequest& request, pointer::Filler& filler)
      : request_(request), filler_(filler), input_(request.query, request.now) {}

  Job respond() {
    Outcome outcome;
    const bool is_dropped = !request_.pending.empty() && pointer::is_dismissal(input_.words);
    if (input_.words.size() > 0 && !request_.tools.empty() && !is_dropped) {
      outcome = co_await read_command();
      if (!request_.pending.empty()) outcome = co_await read_reply(std::move(outcome));
    }
    const float confidence = outcome.confidence();
    Json response =
        forms::call_response(std::move(outcome.calls), confidence, usage_json(tokens_, 0));
    if (!abridged_.empty()) append_member(response, "abridged", abridged_);
    co_return response;
  }

 private:
  Task<Outcome> read_command() {
    const std::vector<pointer::Nominee> nominees =
        co_await filler_.retriever().shortlist(request_.tools, input_);
    std::vector<std::shared_ptr<const forms::Form>> forms;
    std::vector<pointer::Errand> errands;
    for (const pointer::Nominee& nominee : nominees) {
      const contract::Tool& tool = request_.tools[nominee.tool];
      forms.push_back(filler_.form_of(tool));
      errands.push_back(
          filler_.plan(whole(Purpose::tool, tool.name, tool.description, *forms.back()), input_,
                       work_, "/query"));
      if (errands.back().is_abridged())
        abridged_.push_back("/tools/" + std::to_string(nominee.tool));
    }

    std::vector<pointer::Proposal> proposals;
    for (std::size_t i = 0; i < errands.size(); ++i) {
      const pointer::Evidence evidence = co_await filler_.read(errands[i], input_, tokens_);
      const auto mentions = find_mentions(errands[i].subject, evidence, input_);
      proposals.push_back({nominees[i], evidence.verdict.called,
                           attention_by_clause(evidence.tracks[0], input_),
                           fill_calls(*forms[i], mentions, evidence.verdict, input_.words)});
    }

    Outcome outcome;
    std::vector<std::size_t> positions;
    const std::vector<std::size_t> chosen = choose_tools(proposals, input_);
    const std::vector<pointer::Range> prohibitions =
        pointer::prohibitions(input_.words, input_.clauses);
    for (std::size_t i = 0; i < proposals.size(); ++i) {
      pointer::Proposal& proposal = proposals[i];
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
                             finish(proposal.nominee.tool, *forms[i], proposal.calls[call]));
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
      const std::shared_ptr<const forms::Form> form = filler_.form_of(tool);
      pointer::Filling filling;
      if (!is_answered) {
        const pointer::Errand errand =
            filler_.plan({Purpose::reply, tool.name, tool.description, form.get(),
                          pointer::slots_under(*form, pending.missing)},
                         input_, work_, "/query");
        const pointer::Evidence evidence = co_await filler_.read(errand, input_, tokens_);
        filling = pointer::fill_reply(errand.subject, evidence, input_, pending.missing);
        is_answered =
            pointer::is_reply(filling, evidence.verdict.called, command.logit, input_.words);
        if (!is_answered) filling = {};
      }
      reply.calls.push_back(finish(pending.tool, *form, filling, &pending));
    }
    co_return is_answered ? std::move(reply) : std::move(command);
  }

  forms::Call finish(std::size_t tool, const forms::Form& form, pointer::Filling& filling,
                     const contract::Pending* pending = nullptr) const {
    const float confidence = filler_.calibrate(filling, Purpose::tool);
    return {request_.tools[tool].name,
            forms::build_record(form, filling.picks, request_.query,
                                forms::known_for(request_, tool, pending)),
            confidence * (pending ? pending->confidence : 1)};
  }

  const contract::CallRequest& request_;
  pointer::Filler& filler_;
  pointer::Input input_;
  std::size_t work_ = 0;
  std::size_t tokens_ = 0;
  Json abridged_ = Json::array();
};

}  // namespace

Job call(contract::CallRequest request, pointer::Filler& filler) {
  filler.admit(request.query, "/query");
  Caller caller(request, filler);
  co_return co_await caller.respond();
}

}  // namespace offhand::tasks
