#include "decide/readings.h"

#include <algorithm>

#include "decide/long_reading.h"
#include "model/vectors.h"

namespace offhand::decide {
namespace {

// The reading of a question's tags, from those of their nouls.
Reading gather_tags(const std::vector<Reading>& nouls) {
  Reading tags;
  tags.embedding.resize(nouls[0].embedding.size());
  for (const Reading& noul : nouls) {
    tags.logits.push_back(noul.logits[1] - noul.logits[0]);
    model::add_scaled(tags.embedding, noul.embedding, 1);
    if (tags.text.find(noul.text) == std::string::npos) tags.text += noul.text;
    for (const std::string& passage : noul.passages) {
      if (std::ranges::count(tags.passages, passage) == 0) tags.passages.push_back(passage);
    }
  }
  return tags;
}

}  // namespace

Task<std::vector<Reading>> read_queries(std::span<const Query> queries,
                                        std::span<const Head* const> heads, Scorers scorers) {
  std::vector<Reading> readings = co_await QuestionReader::read(queries, scorers);
  for (std::size_t i = 0; i < queries.size(); ++i) {
    const Query& query = queries[i];
    const Head* head = heads.empty() ? nullptr : heads[i];
    if (query.is_long) {
      readings[i] = co_await read_long(query, head, scorers);
      continue;
    }
    if (!query.nouls.empty()) {
      readings[i] = gather_tags(co_await read_queries(query.nouls, {}, scorers));
    }
    if (head == nullptr) continue;
    readings[i].logits = head->logits(features_of(readings[i], scorers));
    co_await Pause{};
  }
  co_return readings;
}

}  // namespace offhand::decide
