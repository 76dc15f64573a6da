#include "calls/forms/response.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace offhand::forms {
namespace {

// Valid as it is, such a record is not all that was said.
constexpr float kMostAfterLoss = 0.5F;

// Adds `dropped` if there is any, and gives the confidence that is then left.
float report_loss(Json& holder, const Record& record, float confidence) {
  if (record.dropped.empty()) return confidence;
  Json& list = append_member(holder, "dropped", Json::array());
  for (const auto& [pointer, count, reason] : record.dropped) {
    Json entry = Json::object();
    append_member(entry, "pointer", pointer);
    append_member(entry, "count", count);
    append_member(entry, "reason", std::string(Dropped::kReasons[static_cast<int>(reason)]));
    list.push_back(std::move(entry));
  }
  return std::min(confidence, kMostAfterLoss);
}

Json list_of(std::vector<std::string>& pointers) {
  Json list = Json::array();
  for (std::string& pointer : pointers) list.push_back(std::move(pointer));
  return list;
}

}  // namespace

Json confidence_json(float confidence) {
  return std::round(std::clamp<double>(confidence, 0, 1) * 1e6) / 1e6;
}

Json call_response(std::vector<Call> calls, float confidence, Json usage) {
  Json complete = Json::array();
  Json incomplete = Json::array();
  for (auto& [name, record, call_confidence] : calls) {
    Json call = Json::object();
    append_member(call, "name", std::move(name));
    append_member(call, "arguments",
                  record.value.is_null() ? Json::object() : std::move(record.value));
    if (!record.missing.empty()) append_member(call, "missing", list_of(record.missing));
    append_member(call, "confidence", confidence_json(report_loss(call, record, call_confidence)));
    if (!record.dropped.empty()) confidence = std::min(confidence, kMostAfterLoss);
    append_member(call, "fields", std::move(record.fields));
    (record.missing.empty() ? complete : incomplete).push_back(std::move(call));
  }
  Json response = Json::object();
  append_member(response, "outcome",
                std::string(!incomplete.empty() ? "incomplete"
                            : complete.empty()  ? "refused"
                                                : "calls"));
  append_member(response, "calls", std::move(complete));
  append_member(response, "incomplete", std::move(incomplete));
  append_member(response, "confidence", confidence_json(confidence));
  append_member(response, "usage", std::move(usage));
  return response;
}

Json extract_response(Record record, float confidence, Json usage) {
  Json response = Json::object();
  append_member(response, "value", std::move(record.value));
  append_member(response, "missing", list_of(record.missing));
  confidence = report_loss(response, record, confidence);
  append_member(response, "fields", std::move(record.fields));
  append_member(response, "confidence", confidence_json(confidence));
  append_member(response, "usage", std::move(usage));
  return response;
}

}  // namespace offhand::forms
