#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "calls/forms/record.h"

namespace offhand::forms {

void overlay(Json& base, const Json& over) {
  if (!base.is_object() || !over.is_object()) {
    if (!over.is_null()) base = over;
    return;
  }
  std::map<std::string, std::size_t> places;
  Json::object_t::Container& members = base.get_ref<Json::object_t&>();
  for (const auto& [key, value] : members) places.emplace(key, places.size());
  for (const auto& [key, value] : over.get_ref<const Json::object_t&>()) {
    const auto same = places.find(key);
    overlay(same != places.end() ? members[same->second].second : append_member(base, key, nullptr),
            value);
  }
}

Known known_for(const contract::CallRequest& request, std::size_t tool,
                const contract::Pending* pending) {
  Known known{Json::object(), {}};
  if (request.defaults.is_object()) {
    const std::string& name = request.tools[tool].name;
    std::set<std::string_view> names;
    for (const contract::Tool& each : request.tools) names.insert(each.name);
    for (const auto& [key, value] : request.defaults.get_ref<const Json::object_t&>()) {
      const bool is_for_a_tool = value.is_object() && names.contains(key);
      if (!is_for_a_tool && !value.is_null()) append_member(known.arguments, key, value);
    }
    const Json* own = find_member(request.defaults, name);
    if (own != nullptr && own->is_object()) overlay(known.arguments, *own);
  }
  if (pending != nullptr) {
    overlay(known.arguments, pending->arguments);
    known.fields = pending->fields;
    // What was missing is asked for again, so that loss is made good.
    const std::set<std::string_view> missing(pending->missing.begin(), pending->missing.end());
    for (const Dropped& dropped : pending->dropped) {
      if (!missing.contains(dropped.pointer)) known.dropped.push_back(dropped);
    }
  }
  return known;
}

Known with_reply(Known known, const Form& form, const Json& reply) {
  if (!known.arguments.is_null()) {
    // Only what this tool takes: the defaults may be for others.
    Json taken = Json::object();
    MemberIndex index;
    for (const FormPart& member : form.root.members) {
      const Json* value = index.find(known.arguments, member.key);
      if (value != nullptr) append_member(taken, member.key, *value);
    }
    known.arguments = std::move(taken);
  }
  overlay(known.arguments, reply);
  known.is_reply = true;
  return known;
}

}  // namespace offhand::forms
