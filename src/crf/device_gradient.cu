// The backward pass of mean field on the GPU. field_gradient.cpp gives the equations.
#include <algorithm>

#include "crf/device_softmax.h"
#include "crf/device_terms.h"

namespace mendfield::crf {
namespace {

/// Rows that own their memory.
struct Table {
  Table(int count, int quads) : rows(make_rows(buffer, count, quads)) {}

  DeviceBuffer<Quad> buffer;
  Rows rows;
};

/// Every Q, and G Q of each kernel for all but the last.
struct Recording {
  std::vector<Table> marginals;
  std::vector<std::vector<Table>> messages;
};

Recording record(const DeviceUnary& unary, std::span<const DeviceTerm> terms, int iterations) {
  const int quads = unary.logits.quads;
  const Table sums(unary.count, quads);
  Recording recording;
  ConstRows logits = unary.logits;
  for (int step = 0;; ++step) {
    const Rows marginals = recording.marginals.emplace_back(unary.count, quads).rows;
    softmax_on_device({unary.count, logits, marginals, unary.clamped, {}});
    if (step == iterations) return recording;
    logits = unary.logits;
    std::vector<Table>& messages = recording.messages.emplace_back();
    for (const DeviceTerm& term : terms) {
      const Rows filtered = messages.emplace_back(unary.count, quads).rows;
      term.filters[0]->apply(marginals, 1, {}, filtered);
      term.add_messages(unary.count, unary.labels, filtered, logits, sums.rows);
      logits = sums.rows;
    }
  }
}

/// From dQ' to dz and dU. It leaves dQ at 0.
void through_softmax(int count, ConstRows marginals, Rows by_marginals, Rows by_logits, Rows by_unary) {
  launch_table(count, marginals.quads, [=] MENDFIELD_LAMBDA(int point, int quad) {
    float mean = 0;
    for (int other = 0; other < marginals.quads; ++other)
      mean += marginals(point, other).dot(by_marginals(point, other));
    Quad values = marginals(point, quad);
    const Quad by_values = by_marginals(point, quad);
    for (int lane = 0; lane < 4; ++lane) values[lane] *= by_values[lane] - mean;
    by_logits(point, quad) = values;
    by_unary(point, quad).add(-1, values);
  });
  zero_bytes(Device::cuda, by_marginals.data.opaque(), sizeof(Quad) * count * marginals.quads);
}

/// pulled = -mu^T dz.
void pull_back(int count, int labels, ConstRows costs, ConstRows by_logits, Rows pulled) {
  launch_table(count, 4 * costs.quads, [=] MENDFIELD_LAMBDA(int point, int sender) {
    float sum = 0;
    for (int quad = 0; sender < labels && quad < costs.quads; ++quad)
      sum -= by_logits(point, quad).dot(costs(sender, quad));
    pulled.channel(point, sender) = sum;
  });
}

/// The sum over points of M(sender) dz(label), from which dw and dmu follow. The Potts model needs only the
/// entries with sender = label. Each part of the points has its own sums, so their order is fixed.
class Correlation {
 public:
  Correlation(const DeviceUnary& unary, const DeviceTerm& term)
      : term_(term),
        count_(unary.count),
        labels_(unary.labels),
        senders_(term.compatibility.address() ? labels_ : 1),
        parts_(std::clamp(kThreads / (senders_ * unary.logits.quads), 1, count_)),
        sums_{buffer_.zeroed(Device::cuda, std::size_t{1} * parts_ * senders_ * unary.logits.quads),
              unary.logits.quads} {}

  void add(ConstRows messages, ConstRows by_logits) const {
    launch_table(parts_ * senders_, sums_.quads,
                 [count = count_, parts = parts_, senders = senders_, sums = sums_, messages,
                  by_logits] MENDFIELD_LAMBDA(int row, int quad) {
                   Quad sum = sums(row, quad);
                   for (int point = row / senders; point < count; point += parts) {
                     if (senders == 1) {
                       sum[0] += messages(point, quad).dot(by_logits(point, quad));
                     } else {
                       sum.add(messages.channel(point, row % senders), by_logits(point, quad));
                     }
                   }
                   sums(row, quad) = sum;
                 });
  }

  /// Appends dw and dmu.
  void report(CrfGradient& gradient) const {
    const std::size_t cells = std::size_t{1} * senders_ * sums_.quads;
    const std::vector<Quad> sums = fetch(sums_.data, parts_ * cells);
    std::vector<double> total(4 * cells);
    for (std::size_t i = 0; i < sums.size(); ++i) {
      for (int lane = 0; lane < 4; ++lane) total[4 * (i % cells) + lane] += sums[i][lane];
    }
    double& by_weight = gradient.weights.emplace_back();
    std::vector<double>& by_costs = gradient.compatibilities.emplace_back();
    if (!term_.compatibility.address()) {
      for (const double sum : total) by_weight += sum;
      return;
    }
    const std::vector<Quad> costs = fetch(term_.compatibility.address(), cells);
    for (int label = 0; label < labels_; ++label) {
      for (int sender = 0; sender < labels_; ++sender) {
        const std::size_t at = std::size_t{4} * sender * sums_.quads + label;
        by_weight -= costs[at / 4][label % 4] * total[at];
        by_costs.push_back(-term_.weight * total[at]);
      }
    }
  }

 private:
  static constexpr int kThreads = 1 << 15;

  const DeviceTerm& term_;
  int count_;
  int labels_;
  int senders_;
  int parts_;
  DeviceBuffer<Quad> buffer_;
  Rows sums_;  ///< A row for each part and sender.
};

}  // namespace

CrfGradient pass_back(const DeviceUnary& unary, std::span<const DeviceTerm> terms, int iterations,
                      Rows by_marginals, Rows by_unary) {
  const int count = unary.count;
  const int quads = by_unary.quads;
  const Recording recording = record(unary, terms, iterations);
  const Table by_logits(count, quads);
  const Table pulled(count, quads);
  std::vector<Correlation> correlations;
  for (const DeviceTerm& term : terms) correlations.emplace_back(unary, term);
  zero_bytes(Device::cuda, by_unary.data.opaque(), sizeof(Quad) * count * quads);
  for (int step = iterations; step >= 0; --step) {
    through_softmax(count, recording.marginals[step].rows, by_marginals, by_logits.rows, by_unary);
    for (std::size_t k = 0; step > 0 && k < terms.size(); ++k) {
      correlations[k].add(recording.messages[step - 1][k].rows, by_logits.rows);
      const ConstRows costs{terms[k].compatibility.address(), quads};
      if (costs.data) pull_back(count, unary.labels, costs, by_logits.rows, pulled.rows);
      terms[k].filters[0]->apply(costs.data ? pulled.rows : by_logits.rows, terms[k].weight, by_marginals,
                                 by_marginals);
    }
  }
  CrfGradient gradient;
  for (const Correlation& correlation : correlations) correlation.report(gradient);
  return gradient;
}

}  // namespace mendfield::crf
