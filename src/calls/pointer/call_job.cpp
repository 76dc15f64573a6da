#include "calls/pointer/call_job.h"

#include <algorithm>
#include <tuple>

#include "calls/pointer/replies.h"
#include "calls/pointer/rivals.h"
#include "calls/pointer/tool_choice.h"
#include "english/commands.h"
#include "model/eligibility.h"

namespace offhand::pointer {
namespace {

// As much of a conversation as the reader was trained on.
constexpr std::size_t kMostTurns = 4;
constexpr std::size_t kMostTranscriptBytes = 700;

// Logits, chosen on requests that were held out of training.
constexpr float kWorthChecking = -2;  // A proposal's own.
constexpr float kRejected = -2.5F;  // The log of the check's probability for one of several calls.
constexpr float kFurtherRequest = 1;

// More than even odds, since a forbidden call costs more than a missed one.
constexpr float kNegativeCommand = 1;

// "Hmm" may yet have been meant as a value. Only the refusal of a dismissal is certain.
constexpr float kDoubtOfHesitation = 0.05F;

struct Outcome {
  std::vector<forms::Call> calls;  // In spoken order.
  float doubt = 0;                 // The probability of the likeliest call that was not made.
  float logit = kNever;            // For the tool that it is surest of.
  std::vector<Range> unhandled{};  // Clauses that ask for something, and gave no call.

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
std::optional<Range> prohibition_of(const Filling& call, std::size_t position,
                                    const std::vector<Range>& prohibitions) {
  const auto holding = [&](std::size_t word) {
    return std::ranges::find_if(prohibitions, [&](Range each) { return each.holds(word); });
  };
  const auto is_inside = [&](std::size_t word) { return holding(word) != prohibitions.end(); };
  if (!is_inside(position) || !std::ranges::all_of(call.places, is_inside, &Range::begin))
    return std::nullopt;
  return *holding(position);
}

// Without earlier turns, or the words and signs that join it to other clauses.
Range trimmed(Range clause, const Input& input) {
  const Words& words = input.words;
  const auto is_joint = [&](std::size_t word) {
    return english::is_conjunction(words, word) || words.is(word, ",|.|?|!|;");
  };
  while (clause.size() > 0 &&
         (is_joint(clause.begin) || words.begin(clause.begin) < input.said.query_start))
    ++clause.begin;
  while (clause.size() > 0 && is_joint(clause.end - 1)) --clause.end;
  return clause;
}

// The query's clauses that no call rests on.
std::vector<Range> spare_clauses(const std::vector<Proposal>& meant, const Input& input) {
  std::vector<Range> spare;
  for (std::size_t i = 0; i < input.clauses.size(); ++i) {
    const auto rests_on = [&](const Proposal& proposal) {
      return proposal.attention[i] > 0.5F ||
             std::ranges::any_of(proposal.calls, [&](const Filling& call) {
               return overlaps_any(input.clauses[i], call.places);
             });
    };
    if (std::ranges::any_of(meant, rests_on)) continue;
    const Range clause = trimmed(input.clauses[i], input);
    if (clause.size() > 1) spare.push_back(clause);
  }
  return spare;
}

class CallJob {
 public:
  CallJob(const contract::CallRequest& request, const Input& input, Ensemble& ensemble)
      : request_(request), ensemble_(ensemble), tuning_(ensemble.tuning()), input_(input) {
    if (ensemble.reader()) check_.emplace(*ensemble.reader(), input_, work_);
    if (input_.said.earlier.size() < request.earlier.size()) abridged_.push_back("/messages");
  }

  Task<Json> respond() {
    Outcome outcome;
    const bool is_dropped = !request_.pending.empty() && english::is_dismissal(query().words);
    if (query().words.size() > 0 && !is_dropped) {
      if (!request_.pending.empty() && english::is_hesitation(query().words)) {
        outcome.doubt = kDoubtOfHesitation;
      } else {
        outcome = co_await read_command();
      }
      if (!request_.pending.empty()) {
        std::vector<forms::Call> calls =
            co_await read_reply(request_, query(), outcome.logit, ensemble_, work_);
        if (!calls.empty()) outcome = {std::move(calls)};
      }
    }
    const float confidence = outcome.confidence();
    Json response = forms::call_response(std::move(outcome.calls), confidence,
                                         model::usage_json(work_.done, 0));
    if (!outcome.unhandled.empty()) {
      Json& texts = append_member(response, "unhandled", Json::array());
      for (const Range clause : outcome.unhandled) texts.push_back(input_.words.text_of(clause));
    }
    if (!abridged_.empty()) append_member(response, "abridged", abridged_);
    co_return response;
  }

 private:
  // One for each candidate that the check does not rule out.
  Task<> propose(std::vector<Candidate> candidates, std::vector<Proposal>& proposals,
                 float& doubt) {
    std::vector<const contract::Tool*> tools;
    tools.reserve(candidates.size());
    for (const Candidate& candidate : candidates) tools.push_back(&request_.tools[candidate.tool]);
    Floats checked(tools.size());
    if (check_) checked = co_await check_->tools(tools);

    // All are planned first, so that too much work is refused before any is done.
    std::vector<std::tuple<std::size_t, std::shared_ptr<const forms::Form>, ReadPlan>> plans;
    for (std::size_t i = 0; i < tools.size(); ++i) {
      if (checked[i] < (candidates[i].lag == 0 ? tuning_.nearest_screen : tuning_.screen)) {
        doubt = std::max(doubt, sigmoid(checked[i]));
        continue;
      }
      const contract::Tool& tool = *tools[i];
      const auto form = co_await ensemble_.form_of(tool);
      const Subject subject = whole(Purpose::tool, tool, *form);
      ReadPlan plan = co_await ensemble_.plan(subject, input_, work_);
      if (plan.is_abridged()) abridged_.push_back("/tools/" + std::to_string(candidates[i].tool));
      plans.emplace_back(i, form, std::move(plan));
    }

    for (const auto& [i, form, plan] : plans) {
      const Evidence evidence = co_await ensemble_.read(plan, input_, work_);
      const Findings found = co_await find_mentions(plan.subject, evidence, input_, tuning_);
      Fillings fillings = co_await fill_calls(found);
      proposals.push_back({candidates[i], form, checked[i],
                           attention_by_clause(evidence.tracks[0], input_), found,
                           std::move(fillings.calls)});
      if (check_ && own_logit(proposals.back(), tuning_) > kWorthChecking) {
        co_await check(proposals.back());
      }
    }
  }

  Task<> check(Proposal& proposal) {
    const contract::Tool& tool = request_.tools[proposal.candidate.tool];
    proposal.calls = co_await checked_calls(tool, proposal.found, *check_);
  }

  Task<std::vector<Proposal>> find_meant(Outcome& outcome) {
    std::vector<Candidate> candidates =
        co_await ensemble_.retriever().shortlist(request_.tools, input_);
    const auto reserves =
        std::ranges::stable_partition(candidates, std::logical_not(), &Candidate::is_reserve);
    std::vector<Proposal> proposals;
    co_await propose({candidates.begin(), reserves.begin()}, proposals, outcome.doubt);
    std::vector<std::size_t> chosen = choose_tools(proposals, input_, tuning_);
    if (chosen.empty() && check_) {
      co_await propose({reserves.begin(), reserves.end()}, proposals, outcome.doubt);
      chosen = choose_tools(proposals, input_, tuning_);
    }

    std::vector<Proposal> meant;
    for (std::size_t i = 0; i < proposals.size(); ++i) {
      if (std::ranges::find(chosen, i) != chosen.end()) {
        meant.push_back(std::move(proposals[i]));
      } else {
        outcome.doubt = std::max(outcome.doubt, std::min(proposals[i].probability, 0.5F));
      }
    }
    for (Proposal& proposal : meant) {
      for (const Proposal& other : meant) {
        if (check_ && &other != &proposal && yield_to(other, proposal, input_))
          co_await check(proposal);
      }
    }
    co_return meant;
  }

  Task<Outcome> read_command() {
    Outcome outcome;
    std::vector<Proposal> meant = co_await find_meant(outcome);
    const std::vector<Range> prohibitions = english::prohibitions(input_.words, input_.clauses);
    std::vector<std::size_t> positions;
    for (Proposal& proposal : meant) {
      // Values for a pending call's own tool look like a command for it, so they count for less.
      const bool is_pending = std::ranges::find(request_.pending, proposal.candidate.tool,
                                                &contract::Pending::tool) != request_.pending.end();
      const float called = proposal.found.verdict.called;
      outcome.logit =
          std::max(outcome.logit, is_pending && check_ ? std::min(called, 0.0F) : called);
      const float likeliest = std::ranges::max(proposal.calls, {}, &Filling::check).check;
      std::size_t position = 0;
      for (std::size_t i = 0; i < proposal.calls.size(); ++i) {
        Filling& call = proposal.calls[i];
        const std::size_t said_at = position_of(proposal, i, input_);
        const std::optional<Range> prohibition = prohibition_of(call, said_at, prohibitions);
        if (prohibition && !co_await is_command(*prohibition, proposal)) continue;
        if (call.check - likeliest < kRejected) {
          outcome.doubt = std::max(outcome.doubt, 0.5F);
          continue;
        }
        position = std::max(position, said_at);
        const auto place = std::ranges::upper_bound(positions, position) - positions.begin();
        positions.insert(positions.begin() + place, position);
        call.probability *= proposal.probability * std::exp(tuning_.check_weight * call.check);
        forms::Call made = co_await ensemble_.finish(request_, proposal.candidate.tool,
                                                     *proposal.form, call, input_);
        if (prohibition || co_await may_be_echo(proposal, call))
          made.confidence = std::min(made.confidence, 0.5F);
        outcome.calls.insert(outcome.calls.begin() + place, std::move(made));
      }
    }
    if (check_ && !outcome.calls.empty()) co_await find_unhandled(meant, prohibitions, outcome);
    co_return outcome;
  }

  // Whether the query alone gives it no value and does not ask for its tool, as with "yes" but also
  // "thanks". To do a thing twice is too costly to rest on earlier turns alone.
  Task<bool> may_be_echo(const Proposal& proposal, const Filling& call) {
    const auto is_new = [&](Range place) {
      return input_.words.begin(place.begin) >= input_.said.query_start;
    };
    if (input_.said.earlier.empty() || std::ranges::any_of(call.places, is_new)) co_return false;
    co_return co_await asks_for(query(), proposal) < 0;
  }

  // As "don't ring after ten" may be. It is read alone, because beside other commands the model
  // often misses a "don't".
  Task<bool> is_command(Range prohibition, const Proposal& proposal) {
    const Range clause = trimmed(prohibition, input_);  // Empty if it is in an earlier turn.
    if (!check_ || clause.size() == 0) co_return false;
    const forms::Transcript said{std::string(input_.words.text_of(clause))};
    const Input alone = co_await Input::of(said, request_.conventions, input_.pointer);
    co_return co_await asks_for(alone, proposal) > kNegativeCommand;
  }

  // The log-odds that the text asks for the proposal's tool.
  Task<float> asks_for(const Input& text, const Proposal& proposal) {
    const contract::Tool* const tool = &request_.tools[proposal.candidate.tool];
    Check check(*ensemble_.reader(), text, work_);
    const Floats logits = co_await check.tools({&tool, 1});
    co_return logits[0];
  }

  Task<> find_unhandled(const std::vector<Proposal>& meant, const std::vector<Range>& prohibitions,
                        Outcome& outcome) {
    std::vector<Range> clauses = spare_clauses(meant, input_);
    std::erase_if(clauses, [&](Range clause) { return overlaps_any(clause, prohibitions); });
    const Floats logits = co_await check_->further_requests(clauses);
    for (std::size_t i = 0; i < clauses.size(); ++i) {
      if (logits[i] < kFurtherRequest) continue;
      outcome.unhandled.push_back(clauses[i]);
      outcome.doubt = std::max(outcome.doubt, 0.5F);
    }
  }

  // Without the earlier turns. Only a short query has any.
  const Input& query() {
    if (input_.said.earlier.empty()) return input_;
    if (!query_)
      query_ = Input::of({request_.query}, request_.conventions, input_.pointer).finish();
    return *query_;
  }

  const contract::CallRequest& request_;
  Ensemble& ensemble_;
  const Tuning& tuning_;
  const Input& input_;
  std::optional<Input> query_;
  Work work_;
  std::optional<Check> check_;
  Json abridged_ = Json::array();
};

}  // namespace

Task<Json> find_calls(contract::CallRequest request, Ensemble& ensemble) {
  model::require_countable(request.query, request.query_pointer);
  co_await ensemble.admit(request.query, request.query_pointer);
  const forms::Transcript said =
      forms::transcript_of(request, ensemble.reader() ? kMostTurns : 0, kMostTranscriptBytes);
  const Input input = co_await Input::of(said, request.conventions, request.query_pointer);
  CallJob job(request, input, ensemble);
  co_return co_await job.respond();
}

}  // namespace offhand::pointer
