// Loading a model and running its jobs.
#include <list>
#include <map>

#include "calls/pointer/caller.h"
#include "calls/written/methods.h"
#include "decide/evaluate.h"
#include "decide/readouts/methods.h"
#include "kernels/pool.h"
#include "model/model.h"
#include "wasm/diagnostics.h"
#include "wasm/operation.h"

// The host's monotonic clock, in milliseconds: the engine's only import besides its memory.
extern "C" [[clang::import_module("env"), clang::import_name("now_ms")]] double now_ms();

namespace offhand::wasm {
namespace {

constexpr const model::Method<model::Decider>* kDeciders[] = {
    &decide::kBlendedDecisions, &decide::kMarkerDecisions, &decide::kKevDecisions,
    &decide::kLetterDecisions};
constexpr const model::Method<model::Caller>* kCallers[] = {
    &pointer::kPointedCalls, &written::kNeedleCalls, &written::kChatCalls};

// A pool thread only runs kernels, whose largest frames are a few kilobytes.
constexpr std::size_t kThreadStackBytes = 64 << 10;

struct RunningJob {
  model::JobStatus status;
  std::optional<model::Job> job;
};

// In the order of their lifetimes: jobs refer to the model.
std::optional<model::Model> loaded;
std::map<std::uint32_t, RunningJob> jobs;
std::uint32_t last_job = 0;
std::list<kernels::Buffer> thread_stacks;

model::Model& loaded_model() {
  if (loaded) return *loaded;
  throw Error(ErrorCode::ineligible, "unsupported_task", "This backend has no model.");
}

model::Plan read_plan(const Json& args) {
  model::PlanOptions options;
  if (args.contains("tasks")) options.tasks = args["tasks"].get<std::vector<std::string>>();
  options.context_length =
      static_cast<std::size_t>(std::min(args.value("context_length", 0.0), 1e9));
  if (args.contains("max_memory") && args["max_memory"].is_number()) {
    options.max_memory =
        static_cast<std::uint64_t>(std::min(args["max_memory"].get<double>(), 1e15));
  }
  return model::make_plan({kDeciders, kCallers}, args.at("manifest"), options);
}

Json describe(const model::Plan& plan) {
  Json components = Json::array();
  for (const model::ComponentPlan& component : plan.components)
    components.push_back(component.index);
  const model::MemoryEstimate& memory = plan.memory;
  return {{"tasks", plan.tasks},
          {"components", std::move(components)},
          {"context_length", plan.context_length},
          {"memory",
           {{"weights", memory.weights},
            {"kv_cache", memory.kv_cache},
            {"workspace", memory.workspace},
            {"total", memory.total()}}}};
}

Json plan(const Operation& operation) {
  return describe(read_plan(operation.args));
}

Json load(const Operation& operation) {
  model::Plan plan = read_plan(operation.args);
  Json description = describe(plan);
  jobs.clear();
  loaded.emplace(std::move(plan));
  return description;
}

Json feed(const Operation& operation) {
  loaded_model().feed(operation.payload);
  return Json::object();
}

Json ready(const Operation& operation) {
  return loaded_model().finish(operation.args.value("sources", Json()));
}

Json add_thread(const Operation& /*operation*/) {
  const kernels::Buffer& stack = thread_stacks.emplace_back(kThreadStackBytes);
  if (!kernels::reserve_thread()) {
    throw Error(ErrorCode::backend_failed, "no_threads", "This engine cannot take another thread.");
  }
  return {{"stack", reinterpret_cast<std::uintptr_t>(stack.data<char>() + kThreadStackBytes)}};
}

Json preflight(const Operation& operation) {
  const auto request = contract::parse_evaluate(contract::parse_request_text(operation.payload));
  try {
    return loaded_model().decider().preflight(request);
  } catch (const Error& error) {
    if (error.code != ErrorCode::ineligible) throw;
    Json verdict = {{"eligible", false}, {"message", error.what()}};
    verdict.update(error_details(error));
    return verdict;
  }
}

model::JobContext job_context(const Json& args) {
  model::JobContext context;
  context.seed = args.value("seed", std::uint32_t{0});
  context.now_ms = [] { return now_ms(); };
  if (const auto chat = args.find("chat"); chat != args.end()) {
    for (const Json& piece : chat->at("pieces")) {
      context.chat.push_back(
          {piece.at("text").get<std::string>(), piece.at("trusted").get<bool>()});
    }
    context.pinned_pieces = chat->at("pinned_pieces").get<std::size_t>();
    if (chat->contains("call_syntax")) context.call_syntax = chat->at("call_syntax");
  }
  return context;
}

Conventions host_conventions(const Json& args) {
  const std::string order = args.value("date_order", "");
  return {parse_moment(args.value("now", "")).value_or(Moment{}),
          order == "day_first"    ? DateOrder::day_first
          : order == "year_first" ? DateOrder::year_first
                                  : DateOrder::month_first,
          args.value("decimal_mark", "") == "," ? DecimalMark::comma : DecimalMark::point};
}

// Each request is parsed before the model is asked, so that a bad one is invalid everywhere.
model::Job create_job(const Operation& operation, model::JobStatus& status) {
  const auto& task = operation.args.at("task").get_ref<const std::string&>();
  if (task == "call") {
    contract::CallRequest request =
        contract::parse_call(operation.payload, host_conventions(operation.args));
    return loaded_model().caller(task).call(std::move(request), job_context(operation.args),
                                            status);
  }
  if (task == "extract") {
    contract::ExtractRequest request =
        contract::parse_extract(operation.payload, host_conventions(operation.args));
    return loaded_model().caller(task).extract(std::move(request), job_context(operation.args),
                                               status);
  }
  const Json json = contract::parse_request_text(operation.payload);
  if (task == "evaluate") {
    contract::EvaluateRequest request = contract::parse_evaluate(json);
    return loaded_model().decider().evaluate(std::move(request), status);
  }
  if (task == "teach") {
    contract::TeachRequest request = contract::parse_teach(json);
    return loaded_model().decider().teach(std::move(request), status);
  }
  if (task == "embed") {
    contract::EmbedRequest request = contract::parse_embed(json);
    return model::embed(std::move(request), loaded_model().encoder());
  }
  contract::GenerateRequest request = contract::parse_generate(json);
  return loaded_model().text_generator().generate(std::move(request), job_context(operation.args),
                                                  status);
}

Json start(const Operation& operation) {
  RunningJob& running = jobs[++last_job];
  try {
    running.job = create_job(operation, running.status);
  } catch (...) {
    jobs.erase(last_job);
    throw;
  }
  return {{"job", last_job}};
}

Json step(const Operation& operation) {
  const double deadline = now_ms() + operation.args.at("budget_ms").get<double>();
  // Held here while it runs, so that a job that ends or throws is freed.
  auto entry = jobs.extract(operation.args.at("job").get<std::uint32_t>());
  if (entry.empty()) throw Error(ErrorCode::backend_failed, "internal", "There is no such job.");
  auto& [status, job] = entry.mapped();
  bool done = job->step();
  while (!done && !status.is_waiting && now_ms() < deadline) done = job->step();

  Json progress = {{"done", done}};
  if (!status.text.empty()) progress["text"] = std::exchange(status.text, {});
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

Json logits(const Operation& operation) {
  const arch::Floats values =
      next_logits(loaded_model(), operation.args.at("tokens").get<arch::Tokens>(),
                  operation.args.value("exact_cache", false));
  operation.reply_payload.assign(reinterpret_cast<const char*>(values.data()),
                                 values.size() * sizeof(float));
  return Json::object();
}

Json probe(const Operation& operation) {
  return read_probes(loaded_model(), operation.args.at("tokens").get<arch::Tokens>(),
                     operation.args.value("pinned", std::size_t{0}));
}

Json tree(const Operation& operation) {
  return read_tree(loaded_model(), operation.args);
}

Json point(const Operation& operation) {
  if (operation.args.value("extract", false)) {
    return read_extractor(loaded_model(), contract::parse_extract(operation.payload));
  }
  return read_pointer(loaded_model(), contract::parse_call(operation.payload));
}

Json surprisal(const Operation& operation) {
  const Surprisal measured = measure_surprisal(loaded_model(), operation.payload,
                                               operation.args.value("exact_cache", false));
  return {{"tokens", measured.tokens}, {"mean_surprisal", measured.mean}};
}

}  // namespace

std::optional<Json> run_model_operation(const Operation& operation) {
  static constexpr std::pair<std::string_view, Json (*)(const Operation&)> kOperations[] = {
      {"step", step},   {"start", start},   {"cancel", cancel}, {"preflight", preflight},
      {"plan", plan},   {"load", load},     {"feed", feed},     {"add_thread", add_thread},
      {"ready", ready}, {"logits", logits}, {"probe", probe},   {"surprisal", surprisal},
      {"tree", tree},   {"point", point}};
  for (const auto& [name, run] : kOperations) {
    if (name == operation.name) return run(operation);
  }
  return std::nullopt;
}

}  // namespace offhand::wasm
