#pragma once

#include <cstdint>
#include <list>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/json.h"
#include "base/task.h"
#include "base/token.h"

namespace offhand::model {

// What the host adds to a request.
struct JobContext {
  struct ChatPiece {
    std::string text;
    bool trusted;
  };
  std::vector<ChatPiece> chat;  // The request through the model's chat template, if it has one.
  std::size_t pinned_pieces = 0;
  Json call_syntax;        // With `chat`, for `call`: see web/sdk/worker/call-syntax.ts.
  std::uint32_t seed = 0;  // For a request without one.
  double (*now_ms)() = nullptr;
  std::vector<TokenId> chosen;  // By an earlier try at this `generate`, whose text has been sent.
};

// What a running job tells its scheduler between slices.
struct JobStatus {
  std::string text;             // Generated since the scheduler last took it.
  std::vector<TokenId> chosen;  // For that text, and likewise.
  bool is_waiting = false;      // For another job, so more slices now would be wasted.
};

// A job's result is its response, without `id`, `model` and `provenance`.
using Job = Task<Json>;

inline Json usage_json(std::size_t input_tokens, std::size_t output_tokens) {
  return {{"input_tokens", input_tokens}, {"output_tokens", output_tokens}};
}

inline Error numeric_fault() {
  return {ErrorCode::backend_failed, "not_finite",
          "The model gave a result that is not a number. Its weights are probably damaged."};
}

// A queue for something that serves one job at a time.
class Turns {
 public:
  // A place in the queue, given up when it is destroyed, as by an abort.
  class Ticket {
   public:
    explicit Ticket(Turns& turns)
        : queue_(turns.queue_), place_(queue_.insert(queue_.end(), this)) {}
    Ticket(const Ticket&) = delete;
    Ticket& operator=(const Ticket&) = delete;
    ~Ticket() { queue_.erase(place_); }

    [[nodiscard]] bool is_up() const { return queue_.front() == this; }

   private:
    std::list<const Ticket*>& queue_;
    std::list<const Ticket*>::iterator place_;
  };

 private:
  std::list<const Ticket*> queue_;
};

}  // namespace offhand::model
