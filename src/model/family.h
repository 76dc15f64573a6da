#pragma once

#include <cstddef>
#include <span>
#include <string_view>

namespace offhand::arch {
struct Architecture;
}

namespace offhand::tasks {

class Decider;
class Caller;
template <class Service>
struct Method;

// The models that one wasm runs. The linker leaves out whatever its family does not name.
struct Family {
  struct Member {
    std::string_view model_type;
    const arch::Architecture* architecture;
  };

  std::span<const Member> members;
  // Of each list, a model gets the first that fits it.
  std::span<const Method<Decider>* const> deciders;
  std::span<const Method<Caller>* const> callers;
  bool combines;  // Whether a pack may hold several networks, and adapters.
};

// web/sdk/engine/family.ts chooses between them.
extern const Family kCoreFamily, kExtendedFamily;

}  // namespace offhand::tasks
