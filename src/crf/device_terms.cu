#include "crf/device_terms.h"

namespace mendfield::crf {
namespace {

/// filtered = G Q, where each label has a filter of its own.
void filter_each_label(const DeviceTerm& term, int count, ConstRows probabilities, Rows filtered) {
  DeviceBuffer<Quad> in_buffer;
  DeviceBuffer<Quad> out_buffer;
  const Rows in = make_rows(in_buffer, count, 1);
  const Rows out = make_rows(out_buffer, count, 1);
  zero_bytes(Device::cuda, filtered.data.opaque(), sizeof(Quad) * count * filtered.quads);
  for (int label = 0; label < std::ssize(term.filters); ++label) {
    launch(count,
           [=] MENDFIELD_LAMBDA(int point) { in(point, 0) = {{probabilities.channel(point, label)}}; });
    term.filters[label]->apply(in, 1, {}, out);
    launch(count, [=] MENDFIELD_LAMBDA(int point) { filtered.channel(point, label) = out(point, 0)[0]; });
  }
}

}  // namespace

void DeviceTerm::receive(int count, int labels, ConstRows probabilities, ConstRows base, Rows logits) const {
  if (filters.size() == 1 && !compatibility.address() && !gains.address())
    return filters[0]->apply(probabilities, weight, base, logits);
  DeviceBuffer<Quad> buffer;
  const Rows messages = make_rows(buffer, count, logits.quads);
  if (filters.size() == 1) {
    filters[0]->apply(probabilities, 1, {}, messages);
  } else {
    filter_each_label(*this, count, probabilities, messages);
  }
  add_messages(count, labels, messages, base, logits);
}

void DeviceTerm::add_messages(int count, int labels, ConstRows messages, ConstRows base, Rows logits) const {
  const ConstRows costs{compatibility.address(), logits.quads};
  const float factor = weight;
  const Address<const float> gain = gains.address();
  launch_table(count, logits.quads, [=] MENDFIELD_LAMBDA(int point, int quad) {
    Quad sum = costs.data ? Quad{} : messages(point, quad);
    for (int sender = 0; costs.data && sender < labels; ++sender) {
      sum.add(-messages.channel(point, sender), costs(sender, quad));
    }
    Quad result = base(point, quad);
    logits(point, quad) = result.add(gain ? factor * gain[point] : factor, sum);
  });
}

}  // namespace mendfield::crf
