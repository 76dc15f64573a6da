#include "calls/pointer/extract.h"

#include "calls/forms/response.h"

namespace offhand::tasks {
namespace {

std::string annotation(const Json& schema, const char* key) {
  const auto found = schema.find(key);
  return found != schema.end() && found->is_string() ? found->get<std::string>() : "";
}

}  // namespace

Job extract(contract::ExtractRequest request, pointer::Filler& filler) {
  const forms::Form form = forms::read_form(request.schema, "/schema");
  filler.admit(request.text, "/text");
  const pointer::Input input(request.text, request.now);
  const std::string title = annotation(request.schema, "title");
  const std::string description = annotation(request.schema, "description");

  pointer::Filling filling;
  std::size_t tokens = 0;
  bool is_abridged = false;
  if (input.words.size() > 0) {
    std::size_t work = 0;
    const pointer::Errand errand = filler.plan(
        whole(pointer::Purpose::record, title, description, form), input, work, "/text");
    const pointer::Evidence evidence = co_await filler.read(errand, input, tokens);
    filling = fill_once(form, find_mentions(errand.subject, evidence, input), input.words);
    is_abridged = errand.is_abridged();
  }
  const float confidence = filler.calibrate(filling, pointer::Purpose::record);
  Json response = forms::extract_response(forms::build_record(form, filling.picks, request.text),
                                          confidence, usage_json(tokens, 0));
  if (is_abridged) append_member(response, "abridged", Json::array({"/schema"}));
  co_return response;
}

}  // namespace offhand::tasks
