#include "labels/contests.h"

#include "compute/parallel.h"

namespace mendfield::labels {
namespace {

/// Added to the given probabilities, so that their logarithms are finite.
constexpr float kLeastGiven = 2e-3F;

/// Two labels need one channel, which is several times faster than two.
Image<float> first_message(const LabelProblem& problem, const crf::Field& field, const Kernel& kernel) {
  if (problem.labels() != 2) return field.filter(kernel.number, problem.probabilities);
  const auto given = problem.probabilities.elements();
  Image<float> leads(problem.probabilities.height(), problem.probabilities.width());
  for (std::size_t i = 0; i < given.size() / 2; ++i) leads.elements()[i] = given[2 * i + 1] - given[2 * i];
  leads = field.filter(kernel.number, leads);
  Image<float> message(leads.height(), leads.width(), 2);
  for (std::size_t i = 0; i < given.size() / 2; ++i) {
    message.elements()[2 * i] = (1 - leads.elements()[i]) / 2;
    message.elements()[2 * i + 1] = (1 + leads.elements()[i]) / 2;
  }
  return message;
}

/// The first message of the guided kernels. Of colour's and depth's, each pixel takes the more decisive.
Image<float> mean_among_alike(const LabelProblem& problem, const crf::Field& field, const Kernels& kernels) {
  if (kernels.guided.empty()) return {};
  Image<float> means = first_message(problem, field, kernels.guided[0]);
  for (const Kernel& kernel : std::span(kernels.guided).subspan(1)) {
    const Image<float> others = first_message(problem, field, kernel);
    const std::size_t labels = problem.labels();
    for (std::size_t i = 0; i < means.elements().size(); i += labels) {
      const auto mine = means.elements().subspan(i, labels);
      const auto other = others.elements().subspan(i, labels);
      if (std::ranges::max(other) > std::ranges::max(mine)) std::ranges::copy(other, mine.begin());
    }
  }
  return means;
}

}  // namespace

ContestFinder::ContestFinder(const LabelProblem& problem, const LabelSettings& settings,
                             const crf::Field& field, const Kernels& kernels)
    : problem_(problem),
      unary_(problem, settings),
      contrast_weight_(
          problem.guide.values.empty() ? 0 : static_cast<float>(settings.contrast * settings.color_weight)),
      labels_(most_probable_labels(problem.probabilities)),
      near_(wide_blur(problem.space, settings.softness, problem.probabilities)),
      around_(wide_blur(problem.space, 3 * std::max(settings.softness, 2.0), problem.probabilities)),
      far_(wide_blur(problem.space, settings.position_width, problem.probabilities)),
      among_alike_(mean_among_alike(problem, field, kernels)),
      borders_(describe_borders(problem, labels_, near_, among_alike_)) {}

class ContestFinder::Reader {
 public:
  Reader(const ContestFinder& finder, const GridBox& box, Contests& contests)
      : finder_(finder),
        problem_(finder.problem_),
        box_(box),
        contests_(contests),
        labels_(problem_.labels()),
        near_(finder.near_, box),
        around_(finder.around_, box),
        far_(finder.far_, box),
        near_borders_(finder.borders_.near, box),
        wide_borders_(finder.borders_.wide, box) {}

  void read_row(int box_row) {
    for (Enlarger* enlarger : {&near_, &around_, &far_, &near_borders_, &wide_borders_})
      enlarger->seek(box_row);
    const int row = box_.row_in(problem_.space.grid(), box_row);
    find_rows_beside(box_.z_of(box_row), box_.y_of(box_row));
    for (int column = 0; column < box_.width(); ++column) {
      const int x = box_.first[2] + column;
      const int point = box_row * box_.width() + column;
      const float* probabilities = &problem_.probabilities(row, x);
      write_given(probabilities, &contests_.given[std::size_t{1} * point * labels_]);
      const std::int16_t own = finder_.labels_(row, x);
      const bool unlabelled = !problem_.given.empty() && problem_.given(row, x) < 0;
      const int rival = rival_of(own, probabilities, column, unlabelled);
      if (rival < 0) continue;
      const Contests::Contest contest = {point, own, static_cast<std::int16_t>(rival), unlabelled};
      write_terms(probabilities, column);
      write_features(contest, row, column);
      contests_.list.push_back(contest);
    }
  }

 private:
  /// Slices that are far apart say little about each other, so they are no neighbours.
  void find_rows_beside(int z, int y) {
    const PointGrid& grid = problem_.space.grid();
    const std::ptrdiff_t row = std::ptrdiff_t{grid.width} * labels_;
    beside_.assign({y > 0 ? -row : 0, y + 1 < grid.height ? row : 0});
    if (grid.slices == 1 || problem_.space.spacing_along(0) > 2) return;
    beside_.push_back(z > 0 ? -row * grid.height : 0);
    beside_.push_back(z + 1 < grid.slices ? row * grid.height : 0);
  }

  void write_given(const float* probabilities, float* given) const {
    // Most probabilities of a label map are 0, and the rest 1.
    for (int l = 0; l < labels_; ++l) {
      const float share = probabilities[l];
      given[l] = share == 0   ? std::log(kLeastGiven)
                 : share == 1 ? std::log(1 + kLeastGiven)
                              : std::log(share + kLeastGiven);
    }
  }

  /// -1 if no other label is near enough to matter.
  [[nodiscard]] int rival_of(int own, const float* probabilities, int column, bool unlabelled) const {
    constexpr float kLeastRival = 0.03F;
    float strongest = unlabelled ? -1 : kLeastRival;
    if (2 - probabilities[own] - around_(column, own) < strongest) return -1;
    int rival = -1;
    for (int l = 0; l < labels_; ++l) {
      if (l == own) continue;
      const float strength = probabilities[l] + near_(column, l) + around_(column, l);
      if (strength <= strongest) continue;
      strongest = strength;
      rival = l;
    }
    return rival;
  }

  void write_terms(const float* probabilities, int column) {
    const std::size_t first = contests_.list.size() * labels_;
    for (int l = 0; l < labels_; ++l) {
      const float mixture = PlainUnary::kKept * probabilities[l] + (1 - PlainUnary::kKept) * near_(column, l);
      contests_.plain[first + l] = finder_.unary_.logit(l, mixture);
      contests_.pulls[first + l] = -finder_.contrast_weight_ * far_(column, l);
    }
  }

  void write_features(const Contests::Contest& contest, int row, int column) {
    const int x = box_.first[2] + column;
    const auto lead_in = [&](const float* shares) { return shares[contest.own] - shares[contest.rival]; };
    const auto lead_under = [&](const Enlarger& blur) {
      return blur(column, contest.own) - blur(column, contest.rival);
    };
    const auto feature = [first = &contests_.features[contests_.list.size()],
                          pitch = contests_.pitch](int number) -> float& { return first[number * pitch]; };
    const float* probabilities = &problem_.probabilities(row, x);
    float beside = lead_in(probabilities - (x > 0 ? labels_ : 0)) +
                   lead_in(probabilities + (x + 1 < problem_.probabilities.width() ? labels_ : 0));
    for (const std::ptrdiff_t offset : beside_) beside += lead_in(probabilities + offset);

    feature(kLogOdds) = lead_in(&contests_.given[std::size_t{1} * contest.point * labels_]) / 3 - 1;
    feature(kLead) = 2 * lead_in(probabilities) - 1;
    feature(kLeadBeside) = 2 * beside / static_cast<float>(beside_.size() + 2) - 1;
    feature(kLeadNear) = lead_under(near_);
    feature(kLeadAround) = lead_under(around_);
    feature(kLeadFar) = lead_under(far_);
    const float* alike = finder_.among_alike_.empty() ? nullptr : &finder_.among_alike_(row, x);
    feature(kLeadAmongAlike) = alike != nullptr ? lead_in(alike) : feature(kLeadFar);
    feature(kOwnAmongAlike) = 2 * (alike != nullptr ? alike[contest.own] : far_(column, contest.own)) - 1;
    int next = kPixelFeatures;
    for (int k = 0; k < kBorderFeatures; ++k) feature(next++) = near_borders_(column, k);
    for (int k = 0; k < kBorderFeatures; ++k) feature(next++) = wide_borders_(column, k);
    for (const float value : finder_.borders_.overall) feature(next++) = value;
  }

  const ContestFinder& finder_;
  const LabelProblem& problem_;
  GridBox box_;
  Contests& contests_;
  int labels_;
  Enlarger near_;
  Enlarger around_;
  Enlarger far_;
  Enlarger near_borders_;
  Enlarger wide_borders_;
  std::vector<std::ptrdiff_t> beside_;  ///< From a pixel's probabilities to its neighbours' in other rows.
};

void ContestFinder::find(const GridBox& box, Contests& contests) const {
  contests.labels = problem_.labels();
  contests.points = box.grid().point_count();
  contests.pitch = round_up_to_lanes(contests.points) | kMaxLanes;
  contests.list.clear();
  contests.features.uninitialised(kGateInputs * contests.pitch);
  for (Buffer<float>* terms : {&contests.given, &contests.plain, &contests.pulls}) {
    terms->uninitialised(contests.points * contests.labels);
  }
  Reader reader(*this, box, contests);
  for (int row = 0; row < box.rows(); ++row) reader.read_row(row);
}

}  // namespace mendfield::labels
