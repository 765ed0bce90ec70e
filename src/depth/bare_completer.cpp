#include "depth/bare_completer.h"

namespace mendfield::depth {

const DepthResult& BareCompleter::complete(const ImageView& depth, const ImageView& color,
                                           const ImageView& prior) {
  Job::run_anywhere(options_.run, result_.summary, [&](Job& job) {
    const Frame frame = reader_.read(depth, color, {}, options_, job);
    require(frame.known > 0, "depth has no measured pixel: every value is unknown");
    grounds_ = estimator_.run(frame, prior,
                              {depth_.lay_out(frame.device, frame.size, result_.depth),
                               stddev_.lay_out(frame.device, frame.size, result_.stddev)},
                              rejected_.lay_out(frame.device, frame.map.size, result_.rejected), job);
    depth_.fetch();
    stddev_.fetch();
    rejected_.fetch();
  });
  return result_;
}

}  // namespace mendfield::depth
