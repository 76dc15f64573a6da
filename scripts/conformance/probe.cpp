// Usage: grammar_probe TOKENIZER_JSON JOBS_JSON. Prints a line of JSON for each job of the array.
// probe.ts gives the types.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <string>
#include <utility>
#include <vector>

#include "tests/engine/grammar/support.h"
#include "text/tokenizer.h"

namespace offhand::grammar::testing {
namespace {

constexpr int kTimingPasses = 5;

std::string read_file(const char* path) {
  std::FILE* file = std::fopen(path, "rb");
  if (file == nullptr) throw std::runtime_error(std::string("Cannot open ") + path);
  std::fseek(file, 0, SEEK_END);
  std::string text(std::ftell(file), '\0');
  std::fseek(file, 0, SEEK_SET);
  text.resize(std::fread(text.data(), 1, text.size(), file));
  std::fclose(file);
  return text;
}

Vocabulary vocabulary_of(const text::Tokenizer& tokenizer) {
  std::vector<std::string> tokens(tokenizer.size());
  for (TokenId id = 0; id < tokens.size(); ++id) tokens[id] = tokenizer.token_bytes(id);
  return Vocabulary(std::move(tokens));
}

Grammar compile(const Json& job) {
  if (job.contains("regex")) return compile_regex(job["regex"].get<std::string>());
  return compile_schema(job["schema"]).finish();
}

class Probe {
 public:
  explicit Probe(const std::string& tokenizer_json)
      : tokenizer_(tokenizer_json), vocabulary_(vocabulary_of(tokenizer_)) {}

  Json run(const Json& job) const {
    Json result = Json::object();
    for (const char* list : {"accepted", "walks", "timings"}) result[list] = Json::array();
    try {
      const Grammar grammar = compile(job);
      result["compiled"] = true;
      for (const Json& text : job.value("instances", Json::array())) {
        result["accepted"].push_back(accepts(grammar, text.get<std::string>()));
      }
      for (const Json& text : job.value("timed", Json::array())) {
        result["timings"].push_back(median_times(job, text.get<std::string>()));
      }
      for (const Json& walk : job.value("walks", Json::array())) {
        result["walks"].push_back(take_walk(grammar, walk));
      }
    } catch (const Error& error) {
      result["refusal"] = {{"reason", error.reason}, {"message", error.what()}};
      for (const auto& [name, label] : error.labels) result["refusal"][name] = label;
    }
    return result;
  }

 private:
  Json take_walk(const Grammar& grammar, const Json& request) const {
    Random random(request["seed"].get<std::uint32_t>());
    MatcherOptions options = within(request["maxTokens"].get<std::size_t>());
    options.skip_leading_space = tokenizer_.adds_leading_space();
    const Walk walk = random_walk(grammar, vocabulary_, options, random);
    const std::size_t skipped = options.skip_leading_space && walk.text.starts_with(' ') ? 1 : 0;
    Json result = {{"text", walk.text.substr(skipped)}, {"tokens", walk.tokens.size()}};
    if (request.value("bruteForce", false)) {
      result["masksEqual"] = masks_equal_brute_force(grammar, vocabulary_, options, walk.tokens);
    }
    return result;
  }

  // Microseconds from the schema to its first mask, then for each token's `accept` and next mask.
  std::vector<double> times(const Json& job, const std::vector<text::Token>& tokens) const {
    std::vector<double> laps;
    auto last = std::chrono::steady_clock::now();
    const auto lap = [&] {
      const auto now = std::chrono::steady_clock::now();
      laps.push_back(std::chrono::duration<double, std::micro>(now - last).count());
      last = now;
    };
    Matcher matcher(compile(job), vocabulary_, within(4096));
    matcher.mask();
    lap();
    for (const text::Token& token : tokens) {
      if (!matcher.accept(token.id)) break;
      if (!matcher.must_end()) matcher.mask();
      lap();
    }
    return laps;
  }

  // Every pass compiles afresh, so only the processor's and the JIT's caches are warm.
  Json median_times(const Json& job, const std::string& text) const {
    const std::vector<text::Token> tokens = tokenizer_.encode(text);
    std::vector<std::vector<double>> passes(kTimingPasses);
    for (std::vector<double>& pass : passes) pass = times(job, tokens);
    Json medians = Json::array();
    for (std::size_t lap = 0; lap < passes[0].size(); ++lap) {
      std::vector<double> samples(kTimingPasses);
      for (int pass = 0; pass < kTimingPasses; ++pass) samples[pass] = passes[pass][lap];
      std::ranges::sort(samples);
      medians.push_back(samples[kTimingPasses / 2]);
    }
    return medians;
  }

  text::Tokenizer tokenizer_;
  Vocabulary vocabulary_;
};

}  // namespace
}  // namespace offhand::grammar::testing

int main(int argc, char** argv) {
  using namespace offhand::grammar::testing;
  if (argc != 3) return 2;
  const Probe probe(read_file(argv[1]));
  for (const offhand::Json& job : offhand::parse_json(read_file(argv[2]))) {
    std::puts(probe.run(job).dump().c_str());
    std::fflush(stdout);  // After a crash, the lines tell which job it was.
  }
}
