#include <algorithm>
#include <array>

#include "tests/synthetic/trace.hpp"

namespace mpiwhy::synthetic {
namespace {

// Each record goes just after its call's Enter or just before its Leave, where Score-P puts it.
struct AtEnter {
  OTF2_EvtWriter* out;
  OTF2_TimeStamp time;

  OTF2_ErrorCode operator()(const Send& send) const {
    return send.request ? OTF2_EvtWriter_MpiIsend(out, nullptr, time, send.peer, send.communicator, send.tag,
                                                  send.bytes, *send.request)
                        : OTF2_EvtWriter_MpiSend(out, nullptr, time, send.peer, send.communicator, send.tag,
                                                 send.bytes);
  }
  OTF2_ErrorCode operator()(const ReceivePosted& posted) const {
    return OTF2_EvtWriter_MpiIrecvRequest(out, nullptr, time, posted.request);
  }
  OTF2_ErrorCode operator()(const CollectivePosted& posted) const {
    return OTF2_EvtWriter_NonBlockingCollectiveRequest(out, nullptr, time, posted.request);
  }
  OTF2_ErrorCode operator()(const Collective& collective) const {
    return collective.request ? OTF2_SUCCESS : OTF2_EvtWriter_MpiCollectiveBegin(out, nullptr, time);
  }
  OTF2_ErrorCode operator()(const auto& /*other*/) const { return OTF2_SUCCESS; }
};

struct AtLeave {
  OTF2_EvtWriter* out;
  OTF2_TimeStamp time;

  OTF2_ErrorCode operator()(const Receive& receive) const {
    const auto& [peer, bytes, tag, communicator, request] = receive;
    return request ? OTF2_EvtWriter_MpiIrecv(out, nullptr, time, peer, communicator, tag, bytes, *request)
                   : OTF2_EvtWriter_MpiRecv(out, nullptr, time, peer, communicator, tag, bytes);
  }
  OTF2_ErrorCode operator()(const Collective& collective) const {
    const auto& [operation, sent, received, root, communicator, request] = collective;
    return request ? OTF2_EvtWriter_NonBlockingCollectiveComplete(out, nullptr, time, operation, communicator,
                                                                  root, sent, received, *request)
                   : OTF2_EvtWriter_MpiCollectiveEnd(out, nullptr, time, operation, communicator, root, sent,
                                                     received);
  }
  OTF2_ErrorCode operator()(const SendDone& done) const {
    return OTF2_EvtWriter_MpiIsendComplete(out, nullptr, time, done.request);
  }
  OTF2_ErrorCode operator()(const Cancelled& cancelled) const {
    return OTF2_EvtWriter_MpiRequestCancelled(out, nullptr, time, cancelled.request);
  }
  OTF2_ErrorCode operator()(const auto& /*other*/) const { return OTF2_SUCCESS; }
};

}  // namespace

OTF2_TimeStamp ThreadWriter::stamp(Time time) {
  trace_.end_ = std::max(trace_.end_, time);
  return time.count();
}

ThreadWriter& ThreadWriter::call(std::string_view function, Time enter, Time leave,
                                 const std::vector<Record>& records) {
  return this->enter(function, enter, records).leave(function, leave, records);
}

ThreadWriter& ThreadWriter::enter(std::string_view region, Time time, const std::vector<Record>& records) {
  for (const Record& record : records) {
    if (const auto* site = std::get_if<CalledFrom>(&record))
      require(OTF2_AttributeList_AddSourceCodeLocationRef(attributes_.get(), Trace::call_site,
                                                          trace_.site_id({*site})));
    if (const auto* stack = std::get_if<Stack>(&record))
      require(OTF2_AttributeList_AddSourceCodeLocationRef(attributes_.get(), Trace::call_site,
                                                          trace_.site_id(*stack)));
    if (const auto* folded = std::get_if<Folded>(&record)) {
      require(OTF2_AttributeList_AddUint64(attributes_.get(), Trace::folded_calls, folded->calls));
      require(OTF2_AttributeList_AddUint64(attributes_.get(), Trace::folded_ticks, folded->inside.count()));
    }
  }
  require(
      OTF2_EvtWriter_Enter(events_, attributes_.get(), stamp(time), Trace::id_in(trace_.regions_, region)));
  for (const Record& record : records) require(std::visit(AtEnter{events_, stamp(time)}, record));
  return *this;
}

ThreadWriter& ThreadWriter::leave(std::string_view region, Time time, const std::vector<Record>& records) {
  for (const Record& record : records) {
    require(std::visit(AtLeave{events_, stamp(time)}, record));
    if (const auto* stuck = std::get_if<NeverReturned>(&record))
      require(OTF2_AttributeList_AddStringRef(attributes_.get(), Trace::unfinished,
                                              Trace::id_in(trace_.strings_, stuck->awaited)));
  }
  if (sample_at_leave_) sample(time, *sample_at_leave_);
  sample_at_leave_.reset();
  require(
      OTF2_EvtWriter_Leave(events_, attributes_.get(), stamp(time), Trace::id_in(trace_.regions_, region)));
  return *this;
}

ThreadWriter& ThreadWriter::sample(Time time, const Sample& values) {
  std::vector<OTF2_MetricValue> members;
  for (const std::string_view name : trace_.metrics_) {
    const auto& known = formats::archive::sample_metrics;
    const std::size_t field = std::ranges::find(known, name) - known.begin();
    members.push_back({.unsigned_int = field < known.size() ? values.values[field] : UINT64_MAX / 3});
  }
  const std::vector<OTF2_Type> types(members.size(), OTF2_TYPE_UINT64);
  require(OTF2_EvtWriter_Metric(events_, nullptr, stamp(time), Trace::scheduler_metric, members.size(),
                                types.data(), members.data()));
  return *this;
}

ThreadWriter& ThreadWriter::sample_at_next_leave(const Sample& values) {
  sample_at_leave_ = values;
  return *this;
}

ThreadWriter& ThreadWriter::code(Time time, Time weight, const Stack& stack, Doing doing,
                                 std::uint64_t thread, Inspection inspection) {
  trace_.has_code_samples_ = true;
  OTF2_AttributeRef id = Trace::first_inspection;
  for (const std::uint64_t number : inspection.numbers()) {
    if (number != 0) require(OTF2_AttributeList_AddUint64(attributes_.get(), id, number));
    ++id;
  }
  const std::array<OTF2_MetricValue, 3> values = {{{.signed_int = weight.count()},
                                                   {.unsigned_int = thread},
                                                   {.unsigned_int = static_cast<std::uint64_t>(doing)}}};
  const std::vector<OTF2_Type> types(values.size(), OTF2_TYPE_UINT64);
  require(OTF2_AttributeList_AddSourceCodeLocationRef(attributes_.get(), Trace::call_site,
                                                      trace_.site_id(stack)));
  require(OTF2_EvtWriter_Metric(events_, attributes_.get(), stamp(time), Trace::code_metric, values.size(),
                                types.data(), values.data()));
  return *this;
}

ThreadWriter& ThreadWriter::copy(Time begin, Time end) {
  require(OTF2_EvtWriter_RmaGet(events_, nullptr, stamp(begin), 0, 0, 1, 42));
  require(OTF2_EvtWriter_RmaOpCompleteBlocking(events_, nullptr, stamp(end), 0, 42));
  return *this;
}

ThreadWriter& ThreadWriter::recording(Time time, bool on) {
  require(OTF2_EvtWriter_MeasurementOnOff(events_, nullptr, stamp(time),
                                          on ? OTF2_MEASUREMENT_ON : OTF2_MEASUREMENT_OFF));
  return *this;
}

}  // namespace mpiwhy::synthetic
