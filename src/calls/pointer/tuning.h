#pragma once

#include "calls/pointer/input.h"

namespace offhand::pointer {

// How an adapter's scores are weighed, in log-odds. Its config.json has them under "tuning", as
// they were chosen on requests that were held out of its training.
struct Tuning {
  Tuning() = default;
  explicit Tuning(const model::Adapted& adapted);

  // Heads on BERT and T5 were taught less, and rules make up for it.
  bool is_on_reader = false;

  // Training leans toward "the text does not say". These undo some of that.
  float span_boldness = 1.4F;
  float option_boldness = 0.9F;
  float unfit_boldness = 0;
  float required_boldness = 0;
  float named_bonus = 1.5F;  // For an option that the text names outright.
  float keyed_bonus = 0;     // For a value of a record that follows its field's name.
  float call_cost = 0.8F;    // More calls always take up more values.

  // The check's logit under which a tool is not worth pointing for.
  float screen = -2;
  float nearest_screen = -3.5F;

  // Whether a tool is meant: a bias, and the weight of each thing that is known of it.
  float tool_bias = 1.2F;
  float pointed_tool = 1;
  float checked_tool = 0;
  float checked_call = 0;
  float cosine = 20;
  float lag = -30;
  float incomplete = -1;
  float values = 0;  // For each that it finds, up to a few.
  float shared_clause = -8;
  float shared_value = -2;

  float trespass = 0;  // The cost of a value in a clause where it serves another tool.

  float check_weight = 1;  // Of the check's verdict on a call, against the pointer's scores.
  float check_bias = 0;
  // An extractor's check is asked about a value whose lead is less than this. At 0 it never is.
  float doubt = 0;
};

}  // namespace offhand::pointer
