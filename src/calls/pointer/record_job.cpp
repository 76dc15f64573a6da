#include "calls/pointer/record_job.h"

#include <algorithm>
#include <map>

#include "calls/pointer/arrangement.h"
#include "calls/pointer/field_names.h"
#include "calls/pointer/table_values.h"
#include "calls/pointer/value_check.h"
#include "layout/html.h"
#include "model/job.h"

namespace offhand::pointer {
namespace {

constexpr std::size_t kMostTokenBytes = 32;

std::string annotation(const Json& schema, const char* key) {
  const auto found = schema.find(key);
  return found != schema.end() && found->is_string() ? found->get<std::string>() : "";
}

class RecordJob {
 public:
  RecordJob(const contract::ExtractRequest& request, Ensemble& ensemble)
      : request_(request),
        ensemble_(ensemble),
        form_(forms::read_form(request.schema, "/schema")),
        title_(annotation(request.schema, "title")),
        description_(annotation(request.schema, "description")) {
    ensemble.admit(request.text, "/text");
    const FieldNames names(form_);
    const auto takes_uri = [](const forms::Slot& slot) { return slot.format == "uri"; };
    const bool wants_links =
        names.has_like("url link href") || std::ranges::any_of(form_.slots, takes_uri);
    plain_ = layout::without_markup(request.text, wants_links);
    tables_ = layout::find_tables(plain_.text(),
                                  [&](std::string_view words) { return names.has_like(words); });
    const bool takes_rows = std::ranges::any_of(form_.slots, takes_several);
    for (const layout::Table& table : tables_) is_sampled_.push_back(takes_rows && is_long(table));
  }

  Task<Json> run() {
    std::optional<Filling> filling;
    // Each reading counts toward the limit on work.
    while (!filling) filling = co_await read();
    const float confidence = ensemble_.calibrate(*filling, Purpose::record);
    for (forms::Pick& pick : filling->picks) move_to_source(pick.value, plain_);
    Json response =
        forms::extract_response(forms::build_record(form_, filling->picks, request_.text),
                                confidence, model::usage_json(work_.done, 0));
    if (is_abridged_) append_member(response, "abridged", Json::array({"/schema"}));
    co_return response;
  }

 private:
  // Nothing if the rules cannot read all that a sample left out. Those tables are then shown whole.
  Task<std::optional<Filling>> read() {
    const layout::View view = layout::view_of(plain_.text(), tables_, is_sampled_);
    // Headers in every row can make a view far longer than its text.
    if (view.shown.size() > kMaxWork * kMostTokenBytes)
      work_.plan(view.shown.size() / kMostTokenBytes, "/text");
    const Input input({view.shown.text()}, request_.conventions, "/text");
    if (input.words.size() == 0) co_return Filling{};
    const ReadPlan plan =
        ensemble_.plan(whole(Purpose::record, title_, description_, form_), input, work_);
    is_abridged_ = plan.is_abridged();
    const Evidence evidence = co_await ensemble_.read(plan, input, work_);
    Findings found = find_mentions(plan.subject, evidence, input, ensemble_.tuning());

    const TableValues rows = read_tables(found, tables_, view, request_.conventions);
    for (const std::size_t table : rows.unread) is_sampled_[table] = false;
    if (!rows.unread.empty()) co_return std::nullopt;
    if (const model::Adapted* reader = ensemble_.reader(); reader && is_extractor(*reader)) {
      co_await check_values(found, plan.plans.back(), *reader, work_);
    }
    co_return merged(placed(fill_once(found), view), rows.filling);
  }

  static void move_to_source(forms::Value& value, const layout::Rewriting& text) {
    if (value.begin == value.end) return;
    const Range source = text.source_of({value.begin, value.end});
    value.begin = source.begin;
    value.end = source.end;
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
      move_to_source(value, view.shown);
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
  forms::Form form_;
  std::string title_, description_;
  layout::Rewriting plain_;
  std::vector<layout::Table> tables_;
  std::vector<bool> is_sampled_;  // For each table.
  Work work_;
  bool is_abridged_ = false;
};

}  // namespace

Task<Json> find_record(contract::ExtractRequest request, Ensemble& ensemble) {
  RecordJob job(request, ensemble);
  co_return co_await job.run();
}

}  // namespace offhand::pointer
