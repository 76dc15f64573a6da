// Loading a model and running its jobs.
#include <list>

#include "calls/pointer/caller.h"
#include "calls/written/methods.h"
#include "decide/evaluate.h"
#include "decide/readouts/methods.h"
#include "kernels/pool.h"
#include "model/embed.h"
#include "model/model.h"
#include "model/rehearsal.h"
#include "wasm/diagnostics.h"
#include "wasm/gpu.h"
#include "wasm/jobs.h"

namespace offhand::wasm {
namespace {

constexpr const model::Method<model::Decider>* kDeciders[] = {
    &decide::kBlendedDecisions, &decide::kMarkerDecisions, &decide::kKevDecisions,
    &decide::kLetterDecisions};
constexpr const model::Method<model::Caller>* kCallers[] = {
    &pointer::kPointedCalls, &written::kNeedleCalls, &written::kChatCalls};

// A pool thread only runs kernels, whose largest frames are a few kilobytes.
constexpr std::size_t kThreadStackBytes = 64 << 10;

std::optional<model::Model> loaded;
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
          {"gpu_problem", plan.gpu_problem()},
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
  cancel_all();  // They refer to the model.
  loaded.emplace(std::move(plan), operation.args.value("gpu", false) ? &host_gpu() : nullptr);
  return description;
}

Json check_gpu(const Operation& operation) {
  return start_job(operation, [](JobInput& input) {
    return model::check_device(read_plan(input.args), host_gpu());
  });
}

Json race_gpu(const Operation& operation) {
  return start_job(operation, [](JobInput& input) {
    return model::race_device(read_plan(input.args), host_gpu(), [] { return now_ms(); });
  });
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

model::Job judge_eligibility(JobInput& input) {
  const auto request = co_await contract::parse_evaluate(input.request);
  try {
    co_return co_await loaded_model().decider().preflight(request);
  } catch (const Error& error) {
    if (error.code != ErrorCode::ineligible) throw;
    Json verdict = {{"eligible", false}, {"message", error.what()}};
    verdict.update(error_details(error));
    co_return verdict;
  }
}

Json preflight(const Operation& operation) {
  return start_job(operation, judge_eligibility);
}

model::JobContext job_context(const Json& args) {
  model::JobContext context;
  context.seed = args.value("seed", std::uint32_t{0});
  context.now_ms = [] { return now_ms(); };
  if (args.contains("chosen")) context.chosen = args["chosen"].get<arch::Tokens>();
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
model::Job answer_request(JobInput& input) {
  const auto& task = input.args.at("task").get_ref<const std::string&>();
  const model::JobContext context = job_context(input.args);
  const Conventions host = host_conventions(input.args);
  model::JobStatus& status = input.status;
  std::optional<model::Job> job;
  if (task == "call") {
    auto request = co_await contract::parse_call(input.request, host);
    job = loaded_model().caller(task).call(std::move(request), context, status);
  } else if (task == "extract") {
    auto request = co_await contract::parse_extract(input.request, host);
    job = loaded_model().caller(task).extract(std::move(request), context, status);
  } else if (task == "evaluate") {
    auto request = co_await contract::parse_evaluate(input.request);
    job = loaded_model().decider().evaluate(std::move(request), status);
  } else if (task == "teach") {
    auto request = co_await contract::parse_teach(input.request);
    job = loaded_model().decider().teach(std::move(request), status);
  } else if (task == "embed") {
    auto request = co_await contract::parse_embed(input.request);
    job = model::embed(std::move(request), loaded_model().encoder());
  } else {
    auto request = co_await contract::parse_generate(input.request);
    job = loaded_model().text_generator().generate(std::move(request), context, status);
  }
  co_return co_await std::move(*job);
}

Json start(const Operation& operation) {
  return start_job(operation, answer_request);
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
    return read_extractor(loaded_model(), contract::parse_extract(operation.payload).finish());
  }
  return read_pointer(loaded_model(), contract::parse_call(operation.payload).finish());
}

Json surprisal(const Operation& operation) {
  const Surprisal measured = measure_surprisal(loaded_model(), operation.payload,
                                               operation.args.value("exact_cache", false));
  return {{"tokens", measured.tokens}, {"mean_surprisal", measured.mean}};
}

}  // namespace

std::optional<Json> run_model_operation(const Operation& operation) {
  static constexpr std::pair<std::string_view, Json (*)(const Operation&)> kOperations[] = {
      {"step", step},   {"start", start},   {"cancel", cancel},       {"preflight", preflight},
      {"plan", plan},   {"load", load},     {"feed", feed},           {"add_thread", add_thread},
      {"ready", ready}, {"logits", logits}, {"probe", probe},         {"surprisal", surprisal},
      {"tree", tree},   {"point", point},   {"check_gpu", check_gpu}, {"race_gpu", race_gpu}};
  for (const auto& [name, run] : kOperations) {
    if (name == operation.name) return run(operation);
  }
  return std::nullopt;
}

}  // namespace offhand::wasm
