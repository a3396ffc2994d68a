#include "formats/convert/summary.hpp"

#include <cerrno>
#include <cstdio>
#include <type_traits>

#include "formats/base/input_error.hpp"

namespace mpiwhy::formats::convert {
namespace {

// Writes or reads, so that each type lists its fields once.
class SummaryFile {
 public:
  SummaryFile(std::string path, bool writing)
      : path_(std::move(path)),
        writing_(writing),
        file_(std::fopen(path_.c_str(), writing ? "wb" : "rb"), &std::fclose) {
    require(file_ != nullptr);
  }

  template <class... Values>
  void operator()(Values&... values) {
    (pass(values), ...);
  }
  void close() { require(std::fclose(file_.release()) == 0); }

 private:
  void require(bool success) const {
    if (!success) throw InputError(path_, errno != 0 ? std::strerror(errno) : "the file is cut short");
  }
  void pass_bytes(void* data, std::size_t bytes) {
    if (bytes > 0)
      require((writing_ ? std::fwrite(data, bytes, 1, file_.get())
                        : std::fread(data, bytes, 1, file_.get())) == 1);
  }

  template <class Value>
  void pass(Value& value) {
    if constexpr (std::is_trivially_copyable_v<Value>) {
      pass_bytes(&value, sizeof value);
    } else {
      std::uint64_t size = value.size();
      pass(size);
      value.resize(size);
      if constexpr (std::is_trivially_copyable_v<typename Value::value_type>) {
        pass_bytes(value.data(), size * sizeof value[0]);
      } else {
        for (auto& element : value) pass(element);
      }
    }
  }
  void pass(std::pair<std::string, std::string>& pair) { (*this)(pair.first, pair.second); }
  void pass(journal::Module& module) { (*this)(module.path, module.file); }
  void pass(Place& place) { (*this)(place.caller, place.file, place.line, place.library); }
  void pass(RankRegion& region) { (*this)(region.name, region.role); }
  void pass(RankResource& resource) { (*this)(resource.identity, resource.communicator, resource.name); }
  void pass(RankCommunicator& c) {
    (*this)(c.identity, c.parent, c.origin, c.rank, c.size, c.remote_size, c.in_second_group, c.members,
            c.name);
  }
  void pass(RankSummary& s) {
    (*this)(s.job, s.rank, s.ranks, s.host, s.program, s.ending, s.stop, s.paused, s.damage, s.properties,
            s.clock, s.locations, s.regions, s.modules, s.named_places, s.paths, s.lists_all_modules,
            s.communicators, s.windows, s.files, s.groups, s.awaited, s.collective_peers, s.marks,
            s.sample_layouts, s.is_long, s.is_thinned, s.unsampled, s.totals);
  }

  std::string path_;
  bool writing_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

}  // namespace

double RankClock::ticks_per_ns() const {
  const double nanoseconds = static_cast<double>(last.monotonic_ns) - static_cast<double>(first.monotonic_ns);
  if (nanoseconds <= 0 || last.ticks <= first.ticks) return 1;
  return std::clamp(static_cast<double>(last.ticks - first.ticks) / nanoseconds, 1e-3, 1e3);
}

std::uint64_t RankClock::nanoseconds_in(double ticks) const {
  return static_cast<std::uint64_t>(std::clamp(ticks / ticks_per_ns(), 0.0, 1e18));
}

void save_summary(RankSummary& summary, const std::string& path) {
  const std::string draft = path + ".draft";
  SummaryFile file(draft, true);
  file(summary);
  file.close();
  if (std::rename(draft.c_str(), path.c_str()) != 0) throw InputError(path, std::strerror(errno));
}

RankSummary load_summary(const std::string& path) {
  RankSummary summary;
  errno = 0;
  SummaryFile(path, false)(summary);
  return summary;
}

}  // namespace mpiwhy::formats::convert
