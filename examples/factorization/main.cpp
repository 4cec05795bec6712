// Predicts ratings by matrix factorisation. model.hpp has the formulas.

#include <cmath>
#include <iostream>
#include <stdexcept>
#include <string>
#include <vector>

#include "../common/report.hpp"
#include "../common/run.hpp"
#include "model.hpp"
#include "planted_ratings.hpp"
#include "ratings_file.hpp"

namespace example {
namespace {

constexpr const char* help = R"(Usage: example_factorization [OPTION...] [FILE]

Fits factors and biases to ratings, and prints the root mean square error (RMSE).
FILE has a user, an item and a rating on each line, as MovieLens's files do. Without it, the ratings
come from a model of rank 4; without any argument, the errors are checked against reference values.

  --rank N            factors for each user and item (default: 4)
  --epochs N          rounds over the training ratings (default: 100, or 30 for a file)
  --batches N         mini-batches in a round (default: 10)
  --step NUMBER       the learning rate (default: 0.05)
  --shrinkage NUMBER  the weight of regularisation in each batch (default: 0.002, or 0.5 for a file)
  --held-out SHARE    the share of a file's ratings that is kept from training (default: 0.2)
)";

struct Settings {
  int rank = 4, epochs = 100, batches = 10;
  double step = 0.05, shrinkage = 0.002;
};

// Real ratings are noisy, and would be learnt by heart with the settings that suit exact ones.
constexpr Settings settings_for_files{.epochs = 30, .shrinkage = 0.5};

class Training {
 public:
  Training(const Ratings& ratings, const Settings& settings)
      : seen_(sample(ratings.users, ratings.items, ratings.training)),
        held_out_(sample(ratings.users, ratings.items, ratings.held_out)),
        model_(seen_, settings.rank),
        shrinkage_(settings.shrinkage) {
    for (int t = 0; t < settings.batches; ++t) {
      const Sample part = sample(ratings.users, ratings.items, ratings.training, t, settings.batches);
      batches_.push_back(make_batch(part, settings.step));
    }
  }

  void run_until(int epoch) {
    for (; epoch_ < epoch; ++epoch_) {
      for (const Batch& batch : batches_) model_.learn(batch, shrinkage_);
    }
  }

  double mean_rating() const { return model_.mean; }
  double training_rmse() const { return model_.rmse(seen_); }
  double held_out_rmse() const { return model_.rmse(held_out_); }

 private:
  Sample seen_, held_out_;
  Model model_;
  std::vector<Batch> batches_;
  double shrinkage_;
  int epoch_ = 0;
};

std::string after(int epochs) { return " RMSE after " + std::to_string(epochs) + " epochs"; }

int check_reference() {
  const Ratings ratings = planted_ratings();
  Training training(ratings, Settings{});
  Checks checks;
  checks.expect("training ratings", static_cast<double>(ratings.training.size()), 6090);
  checks.expect("mean rating", training.mean_rating(), 3.01189705);
  const auto check = [&](int epochs, double training_rmse, double held_out_rmse) {
    training.run_until(epochs);
    checks.expect("training" + after(epochs), training.training_rmse(), training_rmse);
    checks.expect("held-out" + after(epochs), training.held_out_rmse(), held_out_rmse);
  };
  check(0, 0.523037701, 0.523582011);
  check(10, 0.295446088, 0.330445004);
  check(100, 0.00130623682, 0.00201099613);
  return checks.conclude();
}

void fit(const Ratings& ratings, const Settings& settings) {
  std::cout << ratings.users << " users, " << ratings.items << " items, " << ratings.training.size()
            << " ratings for training, " << ratings.held_out.size() << " held out\n";
  Training training(ratings, settings);
  print("mean rating", training.mean_rating());
  for (const int epochs : {0, settings.epochs}) {
    training.run_until(epochs);
    const double rmse = training.training_rmse();
    if (!std::isfinite(rmse)) throw std::runtime_error("the training diverged; lower --step, or rescale the ratings");
    print("training" + after(epochs), rmse);
    if (!ratings.held_out.empty()) print("held-out" + after(epochs), training.held_out_rmse());
  }
}

int run_command(Arguments& arguments) {
  if (arguments.empty()) return check_reference();
  const auto rank = arguments.number("--rank", 1), epochs = arguments.number("--epochs", 1);
  const auto batches = arguments.number("--batches", 1);
  const auto step = arguments.number("--step", 0.0), shrinkage = arguments.number("--shrinkage", 0.0);
  const auto held_out = arguments.number("--held-out", 0.0, 1.0);
  const auto file = arguments.file();
  arguments.finish();
  if (held_out && !file) throw UsageError("--held-out needs a file");

  const Settings usual = file ? settings_for_files : Settings{};
  fit(file ? read_ratings(*file, held_out.value_or(0.2)) : planted_ratings(),
      {rank.value_or(usual.rank), epochs.value_or(usual.epochs), batches.value_or(usual.batches),
       step.value_or(usual.step), shrinkage.value_or(usual.shrinkage)});
  return 0;
}

}  // namespace
}  // namespace example

int main(int argc, char** argv) { return example::run(argc, argv, example::help, example::run_command); }
