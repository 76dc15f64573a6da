#pragma once

// Small safetensors and GGUF files, written in memory, and a converter run over them.

#include <doctest/doctest.h>

#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

#include "convert/converter.h"

namespace offhand::test {

template <class T>
std::string bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

template <class T>
std::string bytes_of(T value) {
  return bytes_of(std::vector<T>{value});
}

inline std::string counting_floats(std::size_t count, float first = 0) {
  std::vector<float> values(count);
  for (float& value : values) value = first++;
  return bytes_of(values);
}

struct Tensor {
  std::string name;
  std::vector<std::uint64_t> shape;
  std::string data;
  std::string type = "F32";
};

inline std::string safetensors_with(const std::string& header, const std::string& data) {
  return bytes_of<std::uint64_t>(header.size()) + header + data;
}

inline std::string safetensors(const std::vector<Tensor>& tensors) {
  Json header = {{"__metadata__", {{"format", "pt"}}}};
  std::string data;
  for (const Tensor& tensor : tensors) {
    header[tensor.name] = {{"dtype", tensor.type},
                           {"shape", tensor.shape},
                           {"data_offsets", {data.size(), data.size() + tensor.data.size()}}};
    data += tensor.data;
  }
  std::string text = header.dump();
  if (text.size() % 2 == 0) text += ' ';  // Leaves the data unaligned.
  return safetensors_with(text, data);
}

inline std::string gguf_text(const std::string& text) {
  return bytes_of<std::uint64_t>(text.size()) + text;
}

inline std::string gguf_value(const Json& value) {
  if (value.is_string()) return bytes_of<std::uint32_t>(8) + gguf_text(value.get<std::string>());
  if (value.is_number_float()) return bytes_of<std::uint32_t>(6) + bytes_of(value.get<float>());
  if (value.is_number()) return bytes_of<std::uint32_t>(4) + bytes_of(value.get<std::uint32_t>());
  std::string list = bytes_of<std::uint32_t>(9) + gguf_value(value[0]).substr(0, 4) +
                     bytes_of<std::uint64_t>(value.size());
  for (const Json& item : value) list += gguf_value(item).substr(4);
  return list;
}

// A tensor's `type` is ggml's number for it here, unless it is F32.
inline std::string gguf(const Json& metadata, const std::vector<Tensor>& tensors) {
  const auto align = [](std::string& bytes) { bytes.resize((bytes.size() + 31) / 32 * 32); };
  std::string file = "GGUF" + bytes_of<std::uint32_t>(3) + bytes_of<std::uint64_t>(tensors.size()) +
                     bytes_of<std::uint64_t>(metadata.size());
  for (const auto& entry : metadata.items())
    file += gguf_text(entry.key()) + gguf_value(entry.value());
  std::string data;
  for (const Tensor& tensor : tensors) {
    align(data);
    file += gguf_text(tensor.name) + bytes_of<std::uint32_t>(tensor.shape.size());
    file += bytes_of(std::vector(tensor.shape.rbegin(), tensor.shape.rend()));
    file += bytes_of<std::uint32_t>(tensor.type == "F32" ? 0 : std::stoi(tensor.type));
    file += bytes_of<std::uint64_t>(data.size());
    data += tensor.data;
  }
  align(file);
  return file + data;
}

struct Conversion {
  std::vector<std::string> files;
  convert::TextFiles texts = {{"config.json", R"({"model_type":"llama"})"},
                              {"tokenizer.json", "{}"}};
  Json rules = Json::array();
  std::size_t chunk = 1 << 20;
  bool sizes_known = true;
};

struct Component {
  Json description;
  std::string tokenizer;
  std::string weights;

  // "name:bits" for each tensor, with a "b" after those in blocks.
  [[nodiscard]] std::string table() const {
    std::string table;
    for (const Json& tensor : description["tensors"]) {
      if (!table.empty()) table += ' ';
      table += tensor["name"].get<std::string>() + ":" + tensor["bits"].dump();
      if (tensor.contains("block")) table += 'b';
    }
    return table;
  }
};

inline Component converted(const Conversion& job) {
  convert::Converter converter(job.rules);
  for (const auto& [name, text] : job.texts) converter.add_text(name, text);
  for (const std::string_view file : job.files) {
    for (std::uint64_t need = 1; need != 0;) {
      const bool knows_size = job.sizes_known || need >= file.size();
      need = converter.add_header(
          "model", file.substr(0, need),
          knows_size ? std::optional<std::uint64_t>(file.size()) : std::nullopt);
    }
  }
  Json description = converter.describe();
  std::string out;
  for (const std::string_view file : job.files) {
    for (std::size_t at = 0; at < file.size(); at += job.chunk) {
      converter.feed(file.substr(at, job.chunk), out);
    }
    converter.end_file();
  }
  if (out.size() != converter.pack_bytes()) throw std::logic_error("The size was not as promised.");
  const auto split = description["tokenizer_bytes"].get<std::size_t>();
  return {std::move(description), out.substr(0, split), out.substr(split)};
}

// The message of the `bad_model` error that the conversion throws, or "accepted".
inline std::string refusal(const Conversion& job) {
  try {
    converted(job);
    return "accepted";
  } catch (const Error& error) {
    if (error.reason != "bad_format") throw;
    return error.what();
  }
}

inline doctest::String why(const Conversion& job) {
  return refusal(job).c_str();
}

}  // namespace offhand::test
