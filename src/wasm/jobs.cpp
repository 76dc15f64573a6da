#include "wasm/jobs.h"

#include <map>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "wasm/gpu.h"

namespace offhand::wasm {
namespace {

// About as many JSON values as can be written and read again in one slice.
constexpr std::size_t kValuesAPart = 20'000;

struct RunningJob {
  JobInput input;
  Json part{};  // For the host to take before the next slice.
  std::optional<model::Job> job{};
};

std::map<std::uint32_t, RunningJob> jobs;
std::uint32_t last_job = 0;

// Empties what is large, from the inside out. `path` leads to `container` in the result.
Task<> hand_over(Json& container, Json& path, Json& part) {
  std::vector<std::size_t> counts;
  for (auto item = container.begin(); item != container.end(); ++item) {
    counts.push_back(count_values(*item));
    if (counts.back() <= kValuesAPart) continue;
    path.push_back(container.is_array() ? Json(counts.size() - 1) : Json(item.key()));
    co_await hand_over(*item, path, part);
    path.erase(path.size() - 1);
    counts.back() = count_values(*item);
  }
  if (std::reduce(counts.begin(), counts.end()) <= kValuesAPart) co_return;

  Json items = Json::array();
  std::size_t values = 0;
  auto count = counts.begin();
  for (auto item = container.begin(); item != container.end();) {
    values += *count++;
    Json& entry = container.is_array() ? items : items.emplace_back(Json::array_t{item.key()});
    entry.push_back(std::move(*item));
    if (++item != container.end() && values < kValuesAPart) continue;
    part = Json::object();
    append_member(part, "path", path);
    append_member(part, "items", std::exchange(items, Json::array()));
    values = 0;
    co_await Pause{};
  }
  container.clear();
}

model::Job run_and_hand_over(RunningJob& running, model::Job (*work)(JobInput&)) {
  Json result = co_await work(running.input);
  Json path = Json::array();
  co_await hand_over(result, path, running.part);
  co_return result;
}

}  // namespace

Json start_job(const Operation& operation, model::Job (*work)(JobInput&)) {
  Json started = Json::object();
  append_member(started, "job", ++last_job);
  // It joins the others only once it is whole.
  decltype(jobs) fresh;
  RunningJob& running = fresh[last_job];
  running.input.args = operation.args;
  running.input.request = operation.payload;
  running.job = run_and_hand_over(running, work);
  jobs.merge(fresh);
  return started;
}

Json step(const Operation& operation) {
  const double deadline = now_ms() + operation.args.at("budget_ms").get<double>();
  // Held here while it runs, so that a job that ends or throws is freed.
  auto entry = jobs.extract(operation.args.at("job").get<std::uint32_t>());
  if (entry.empty()) throw Error(ErrorCode::backend_failed, "internal", "There is no such job.");
  auto& [input, part, job] = entry.mapped();
  model::JobStatus& status = input.status;
  bool done = false;
  bool waits = false;
  do {
    done = job->step();
    waits = gpu_is_awaited() || status.is_waiting;
  } while (!done && !waits && part.is_null() && now_ms() < deadline);

  Json progress = {{"done", done}};
  if (waits) progress["waits"] = true;
  if (!status.chosen.empty()) progress["chosen"] = std::exchange(status.chosen, {});
  if (!status.text.empty()) progress["text"] = std::exchange(status.text, {});
  if (!part.is_null()) append_member(progress, "part", std::exchange(part, nullptr));
  if (done) {
    append_member(progress, "result", job->result());
  } else {
    jobs.insert(std::move(entry));
  }
  return progress;
}

Json cancel(const Operation& operation) {
  jobs.erase(operation.args.at("job").get<std::uint32_t>());
  return Json::object();
}

void cancel_all() {
  jobs.clear();
}

}  // namespace offhand::wasm
