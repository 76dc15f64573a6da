#pragma once

// Whatever reads a request is a job, which the host works through in slices.

#include <string>

#include "model/job.h"
#include "wasm/operation.h"

namespace offhand::wasm {

// An operation's arguments and payload, which its job keeps.
struct JobInput {
  Json args;
  std::string request;
  model::JobStatus status{};
};

// Does none of the work yet. The result is `{job}`, for `step` and `cancel`.
Json start_job(const Operation& operation, model::Job (*work)(JobInput&));

// `{done, waits?, text?, chosen?, part?, result?}`. It `waits` for the GPU or for another job.
// A large array or object of the result is left empty in it, and
// comes first in parts, as `{path, items}`, before those that hold it. An object's items are pairs
// of a key and a value.
Json step(const Operation& operation);
Json cancel(const Operation& operation);
void cancel_all();

// The host's monotonic clock, in milliseconds: the engine's only import besides its memory and GPU.
extern "C" [[clang::import_module("env"), clang::import_name("now_ms")]] double now_ms();

}  // namespace offhand::wasm
