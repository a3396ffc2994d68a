#include "analyzer/views/render.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>

#include "analyzer/views/export/calls.hpp"

namespace mpiwhy::exporting {
namespace {

std::vector<std::string> as_fields(const std::vector<std::string>& names) {
  std::vector<std::string> fields;
  fields.reserve(names.size());
  for (const std::string& name : names) fields.push_back(views::csv_field(name));
  return fields;
}

void append_seconds(fmt::memory_buffer& row, Time time) {
  const std::int64_t size = std::abs(time.count());
  fmt::format_to(fmt::appender(row), FMT_COMPILE("{}{}.{:09},"), time.count() < 0 ? "-" : "",
                 size / 1'000'000'000, size % 1'000'000'000);
}

void append_if_known(fmt::memory_buffer& row, std::optional<std::uint32_t> value) {
  if (value) fmt::format_to(fmt::appender(row), FMT_COMPILE("{}"), *value);
  row.push_back(',');
}

}  // namespace

std::uint64_t write_csv(const formats::otf2::Definitions& trace, const Selection& selection,
                        const Destination& destination) {
  const std::vector<std::string> hosts = as_fields(trace.hosts), functions = as_fields(trace.functions);
  std::vector<std::string> places;
  places.reserve(trace.paths.places.size());
  for (const auto& place : trace.paths.places) {
    places.push_back(fmt::format("{},{},{}", views::csv_field(place.caller), views::csv_field(place.file),
                                 place.line == 0 ? "" : std::to_string(place.line)));
  }
  destination.write(
      "rank,thread,host,function,start_s,end_s,duration_s,calls,bytes_sent,bytes_received,peer,tag,root,"
      "caller,file,line\n");
  fmt::memory_buffer row;
  const auto write_row = [&](const Call& call) {
    row.clear();
    fmt::format_to(fmt::appender(row), FMT_COMPILE("{},{},{},{},"), call.rank, call.thread,
                   trace.hosts_known ? std::string_view(hosts[trace.host_of(call.rank)]) : "",
                   functions[call.entry.function]);
    append_seconds(row, call.entry.time);
    append_seconds(row, call.leave);
    append_seconds(row, call.entry.inside.value_or(call.leave - call.entry.time));
    fmt::format_to(fmt::appender(row), FMT_COMPILE("{},{},{},"), call.entry.calls, call.bytes_sent,
                   call.bytes_received);
    append_if_known(row, call.envelope ? std::optional(call.envelope->peer) : std::nullopt);
    append_if_known(row, call.envelope ? std::optional(call.envelope->tag) : std::nullopt);
    append_if_known(row, call.root);
    row.append(places[call.place]);
    row.push_back('\n');
    destination.write({row.data(), row.size()});
  };
  return read_calls(trace, selection, {write_row, {}}, destination);
}

}  // namespace mpiwhy::exporting
