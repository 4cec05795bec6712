// Matrix factorisation with biases, trained by gradient descent on mini-batches.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "../common/platform.hpp"
#include "../common/portable_random.hpp"
#include "ratings.hpp"

namespace example {

/// Some ratings R, and their pattern S, which has a one for each.
struct Sample {
  Csr R, S;
};

/// Every `stride`-th rating of the list, from number `first` on.
inline Sample sample(int users, int items, const std::vector<Rating>& list, int first = 0, int stride = 1) {
  std::vector<int> i, j;
  std::vector<double> values;
  for (std::size_t k = first; k < list.size(); k += stride) {
    i.push_back(list[k].user);
    j.push_back(list[k].item);
    values.push_back(list[k].value);
  }
  const Csr R = weft::from_triplets<Csr>(users, items, i, j, values);
  return {R, pow(R, 0)};
}

/// A sample to learn from, with the step of each user and of each item on a diagonal.
struct Batch {
  Sample ratings;
  Csr user_steps, item_steps;
};

inline Batch make_batch(const Sample& ratings, double step) {
  // A gradient is a sum over ratings, so the full step would overshoot for a busy user or a popular item.
  const auto steps = [&](int axis) {
    const Vec counts = sum(ratings.S, axis);
    return weft::diags<Csr>(minimum(step, divide(0.75, counts)));
  };
  return {ratings, steps(1), steps(0)};
}

/// Predicts mean + a[i] + b[j] + P[i, :] . Q[j, :] for user i and item j.
class Model {
 public:
  Model(const Sample& training, int rank)
      : mean(sum(training.R) / sum(training.S)),
        a(training.R.range()),
        b(training.R.domain()),
        P(small_random(16, a.size(), rank)),
        Q(small_random(17, b.size(), rank)) {}

  /// Ratings less predictions. P Q^T is computed only where S has entries.
  Csr errors(const Sample& ratings) const {
    const auto& [R, S] = ratings;
    return R - scale_rows(S, mean + a) - scale_columns(S, b) - multiply(S, P * transpose(Q));
  }

  double rmse(const Sample& ratings) const {
    return norm(errors(ratings)).value() / std::sqrt(static_cast<double>(ratings.R.nnz()));
  }

  void learn(const Batch& batch, double shrinkage) {
    const Csr E = errors(batch.ratings);
    const Mat user_descent = E * Q - shrinkage * P;
    const Mat item_descent = transpose(E) * P - shrinkage * Q;
    P += batch.user_steps * user_descent;
    Q += batch.item_steps * item_descent;
    a += batch.user_steps * (sum(E, 1) - shrinkage * a);
    b += batch.item_steps * (sum(E, 0) - shrinkage * b);
  }

  double mean;
  Vec a, b;
  Mat P, Q;

 private:
  static Mat small_random(std::uint64_t stream, std::int64_t rows, int rank) {
    const Vec values = 0.2 * (portable_uniform(stream, rows * rank) - 0.5);
    return Mat(rows, rank, to_host(values));
  }
};

}  // namespace example
