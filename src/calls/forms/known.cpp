#include <algorithm>
#include <utility>

#include "calls/forms/record.h"
#include "grammar/references.h"

namespace offhand::forms {

void overlay(Json& base, const Json& over) {
  if (!base.is_object() || !over.is_object()) {
    if (!over.is_null()) base = over;
    return;
  }
  Json::object_t::Container& members = base.get_ref<Json::object_t&>();
  const std::size_t earlier = members.size();
  for (const auto& [key, value] : over.get_ref<const Json::object_t&>()) {
    std::size_t same = 0;
    while (same < earlier && members[same].first != key) ++same;
    overlay(same < earlier ? members[same].second : append_member(base, key, nullptr), value);
  }
}

Known known_for(const contract::CallRequest& request, std::size_t tool,
                const contract::Pending* pending) {
  Known known{Json::object(), {}};
  if (request.defaults.is_object()) {
    const std::string& name = request.tools[tool].name;
    for (const auto& [key, value] : request.defaults.get_ref<const Json::object_t&>()) {
      bool is_for_a_tool = false;
      for (std::size_t i = 0; value.is_object() && i < request.tools.size(); ++i) {
        is_for_a_tool = is_for_a_tool || request.tools[i].name == key;
      }
      if (!is_for_a_tool && !value.is_null()) append_member(known.arguments, key, value);
    }
    const Json* own = grammar::member(request.defaults, name);
    if (own != nullptr && own->is_object()) overlay(known.arguments, *own);
  }
  if (pending != nullptr) {
    overlay(known.arguments, pending->arguments);
    known.fields = pending->fields;
    // What was missing is asked for again, so that loss is made good.
    for (const Dropped& dropped : pending->dropped) {
      if (std::ranges::find(pending->missing, dropped.pointer) == pending->missing.end())
        known.dropped.push_back(dropped);
    }
  }
  return known;
}

Known with_reply(Known known, const Form& form, const Json& reply) {
  if (!known.arguments.is_null()) {
    // Only what this tool takes: the defaults may be for others.
    Json taken = Json::object();
    for (const FormPart& member : form.root.members) {
      const Json* value = grammar::member(known.arguments, member.key);
      if (value != nullptr) append_member(taken, member.key, *value);
    }
    known.arguments = std::move(taken);
  }
  overlay(known.arguments, reply);
  known.is_reply = true;
  return known;
}

}  // namespace offhand::forms
