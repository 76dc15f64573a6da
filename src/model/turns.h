#pragma once

#include <list>

namespace offhand::tasks {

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

}  // namespace offhand::tasks
