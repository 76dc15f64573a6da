#include <cstdint>
#include <map>

#include "convert/converter.h"
#include "text/tokenizer.h"
#include "wasm/operation.h"

namespace offhand::wasm {
namespace {

using convert::Converter;

// A preset's components are all described before any is converted, so several can be open.
std::map<std::uint32_t, Converter> converters;
std::uint32_t last_id = 0;

Json add_header(Converter& converter, const Operation& operation) {
  std::optional<std::uint64_t> size;
  if (operation.args.contains("size")) size = operation.args["size"].get<std::uint64_t>();
  const auto name = operation.args.at("name").get<std::string>();
  return {{"need", converter.add_header(name, operation.payload, size)}};
}

Json describe(Converter& converter) {
  Json description = converter.describe();
  // A tokenizer that cannot be read is refused now, and not after the download.
  if (!converter.tokenizer().empty()) static_cast<void>(text::Tokenizer(converter.tokenizer()));
  return {{"description", std::move(description)},
          {"bytes", converter.pack_bytes()},
          {"drops_tied_copy", converter.drops_tied_copy()}};
}

}  // namespace

// web/sdk/engine/converter.ts calls these in the order that `Converter` asks for.
std::optional<Json> run_convert_operation(const Operation& operation) {
  const std::string_view name = operation.name;
  if (!name.starts_with("convert_")) return std::nullopt;
  if (name == "convert_open") {
    converters.try_emplace(++last_id, operation.args.at("encodings"),
                           operation.args.value("own_head", false));
    return Json{{"id", last_id}};
  }
  if (name == "convert_base_revision") {
    return Json{{"revision", convert::read_kev_head(operation.payload).base_revision}};
  }

  const auto id = operation.args.at("id").get<std::uint32_t>();
  if (name == "convert_header") return add_header(converters.at(id), operation);
  if (name == "convert_describe") return describe(converters.at(id));
  if (name == "convert_text") {
    converters.at(id).add_text(operation.args.at("name").get<std::string>(), operation.payload);
  } else if (name == "convert_feed") {
    converters.at(id).feed(operation.payload, operation.reply_payload);
  } else if (name == "convert_end_file") {
    converters.at(id).end_file();
  } else if (name == "convert_close") {
    converters.erase(id);
  } else {
    return std::nullopt;
  }
  return Json::object();
}

}  // namespace offhand::wasm
