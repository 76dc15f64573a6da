#include "calls/pointer/record_job.h"

#include <algorithm>
#include <map>

#include "calls/pointer/arrangement.h"
#include "calls/pointer/field_names.h"
#include "calls/pointer/table_values.h"
#include "calls/pointer/value_check.h"
#include "layout/html.h"
#include "model/eligibility.h"
#include "model/job.h"

namespace offhand::pointer {
namespace {

// Of a text's lines, and of its cells. The rules read each, where the model sees only a few.
constexpr std::size_t kMaxEntries = 100'000;

void require_few(std::size_t count, const std::string& things) {
  if (count <= kMaxEntries) return;
  throw model::refusal("too_long",
                       "The text has " + std::to_string(count) + " " + things + ", and may have " +
                           std::to_string(kMaxEntries) + ". Split it into parts.",
                       "/text");
}

std::string annotation(const Json& schema, const char* key) {
  const auto found = schema.find(key);
  return found != schema.end() && found->is_string() ? found->get<std::string>() : "";
}

class RecordJob {
 public:
  RecordJob(const contract::ExtractRequest& request, const forms::Form& form, Ensemble& ensemble)
      : request_(request),
        ensemble_(ensemble),
        form_(form),
        tool_{annotation(request.schema, "title"), annotation(request.schema, "description"), "",
              "/schema"} {}

  Task<Json> run() {
    model::require_countable(request_.text, "/text");
    require_few(std::ranges::count(request_.text, '\n'), "lines");
    co_await find_layout();
    std::optional<Filling> filling;
    // Each reading counts toward the limit on work.
    while (!filling) filling = co_await read();
    const float confidence = ensemble_.calibrate(*filling, Purpose::record);
    for (forms::Pick& pick : filling->picks) pick.value = in_source(std::move(pick.value), plain_);
    const forms::Known nothing;
    forms::Record record =
        co_await forms::build_record(form_, filling->picks, request_.text, nothing);
    Json response =
        forms::extract_response(std::move(record), confidence, model::usage_json(work_.done, 0));
    if (is_abridged_) append_member(response, "abridged", Json::array({"/schema"}));
    co_return response;
  }

 private:
  Task<> find_layout() {
    const FieldNames names(form_);
    const auto takes_uri = [](const forms::Slot& slot) { return slot.format == "uri"; };
    const bool wants_links =
        names.has_like("url link href") || std::ranges::any_of(form_.slots, takes_uri);
    co_await Pause{};
    plain_ = co_await layout::without_markup(request_.text, wants_links);
    const layout::NamesField names_field = [&](std::string_view words) {
      return names.has_like(words);
    };
    tables_ = co_await layout::find_tables(plain_.text(), names_field);
    const bool takes_rows = std::ranges::any_of(form_.slots, takes_several);
    std::size_t cells = 0;
    for (const layout::Table& table : tables_) {
      is_sampled_.push_back(takes_rows && is_long(table));
      cells += table.rows.size() * table.columns;
    }
    require_few(cells, "cells in its tables and lists");
  }

  // Nothing if the rules cannot read all that a sample left out. Those tables are then shown whole.
  Task<std::optional<Filling>> read() {
    const layout::View view = layout::view_of(plain_.text(), tables_, is_sampled_);
    const std::string pointer = "/text";
    co_await ensemble_.admit(view.shown.text(), pointer);
    const forms::Transcript said{view.shown.text()};
    const Input input = co_await Input::of(said, request_.conventions, pointer);
    if (input.words.size() == 0) co_return Filling{};
    const Subject subject = whole(Purpose::record, tool_, form_);
    const ReadPlan plan = co_await ensemble_.plan(subject, input, work_);
    is_abridged_ = plan.is_abridged();
    const Evidence evidence = co_await ensemble_.read(plan, input, work_);
    Findings found = co_await find_mentions(plan.subject, evidence, input, ensemble_.tuning());

    const TableValues rows = co_await read_tables(found, tables_, view, request_.conventions);
    for (const std::size_t table : rows.unread) is_sampled_[table] = false;
    if (!rows.unread.empty()) co_return std::nullopt;
    if (const model::Adapted* reader = ensemble_.reader(); reader && is_extractor(*reader)) {
      co_await check_values(found, plan.plans.back(), *reader, work_);
    }
    co_return merged(placed(fill_once(found), view), rows.filling);
  }

  // With the places of the plain text. An item is numbered by where it starts, as a row is.
  [[nodiscard]] Filling placed(Filling filling, const layout::View& view) const {
    std::map<std::pair<std::size_t, std::size_t>, std::size_t> starts;  // By group and item.
    const auto start_of = [&](const forms::Pick& pick) -> std::size_t& {
      const std::size_t group = form_.slots[pick.slot].group.value_or(form_.groups);
      return starts.try_emplace({group, pick.item}, SIZE_MAX).first->second;
    };
    for (forms::Pick& pick : filling.picks) {
      forms::Value& value = pick.value;
      const std::string_view shown = layout::slice(view.shown.text(), {value.begin, value.end});
      const bool spans_cells =
          value.json == Json(shown) && shown.find_first_of("\t\n") != shown.npos;
      value = in_source(std::move(value), view.shown);
      if (spans_cells) value.json = layout::slice(plain_.text(), {value.begin, value.end});
      start_of(pick) = std::min(start_of(pick), value.begin);
    }
    // An item that shares its first value with the one before still comes after it.
    for (std::size_t last = 0, group = SIZE_MAX; auto& [item, start] : starts) {
      if (std::exchange(group, item.first) == item.first) start = std::max(start, last + 1);
      last = start;
    }
    for (forms::Pick& pick : filling.picks) pick.item = start_of(pick);
    return filling;
  }

  static Filling merged(Filling filling, const Filling& rows) {
    filling.picks.insert(filling.picks.end(), rows.picks.begin(), rows.picks.end());
    std::ranges::stable_sort(filling.picks, {}, [](const auto& pick) { return pick.value.begin; });
    filling.probability *= rows.probability;
    return filling;
  }

  const contract::ExtractRequest& request_;
  Ensemble& ensemble_;
  const forms::Form& form_;
  contract::Tool tool_;
  layout::Rewriting plain_;
  std::vector<layout::Table> tables_;
  std::vector<bool> is_sampled_;  // For each table.
  Work work_;
  bool is_abridged_ = false;
};

}  // namespace

Task<Json> find_record(contract::ExtractRequest request, Ensemble& ensemble) {
  const forms::Form form = co_await forms::read_form(request.schema, "/schema");
  RecordJob job(request, form, ensemble);
  co_return co_await job.run();
}

}  // namespace offhand::pointer
