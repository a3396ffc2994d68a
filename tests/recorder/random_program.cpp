// `scenarios random SEED`: a random legal program. All ranks draw the same script and each plays its part.

#include <algorithm>
#include <cstring>
#include <random>
#include <vector>

#include "tests/recorder/scenario.hpp"

namespace random_program {

constexpr int longest = 3000;

class Player {
 public:
  explicit Player(unsigned seed) : script_(seed), whim_(seed * 1000 + rank + 1) {}

  void play() {
    for (int step = 0; step < 60; ++step) {
      const std::size_t which = draw(script_, comms_.size());
      const int action = draw(script_, 10);
      std::mt19937 scene(script_());
      if (action < 6) exchange(comms_[which], scene);
      if (action == 6 || action == 7) collective(comms_[which], scene);
      if (action == 8) derive(comms_[which], scene);
      if (action == 9 && which > 0) release(which);
    }
    while (comms_.size() > 1) release(1);
  }

 private:
  static int draw(std::mt19937& source, std::size_t choices) { return static_cast<int>(source() % choices); }

  void derive(MPI_Comm parent, std::mt19937& scene) {
    const bool duplicate = draw(scene, 3) == 0;
    MPI_Comm& made = comms_.emplace_back();
    if (duplicate)
      M(Comm_dup, parent, &made);
    else
      M(Comm_split, parent, draw(whim_, 4) == 0, draw(whim_, 100), &made);
  }

  void release(std::size_t which) {
    M(Comm_free, &comms_[which]);
    comms_.erase(comms_.begin() + static_cast<std::ptrdiff_t>(which));
  }

  void collective(MPI_Comm comm, std::mt19937& scene) {
    int size = 0;
    M(Comm_size, comm, &size);
    const int count = draw(scene, 50);
    const int root = draw(scene, size);
    char* in = buffer();
    switch (draw(scene, 6)) {
      case 0: M(Barrier, comm); break;
      case 1: M(Bcast, in, count, MPI_INT, root, comm); break;
      case 2: M(Allreduce, MPI_IN_PLACE, in, count, MPI_INT, MPI_BOR, comm); break;
      case 3: M(Alltoall, out_.data(), count, MPI_CHAR, in, count, MPI_CHAR, comm); break;
      case 4: M(Ibarrier, comm, &requests_.emplace_back()); break;
      default: M(Ireduce, out_.data(), in, count, MPI_INT, MPI_BOR, root, comm, &requests_.emplace_back());
    }
    finish_requests();
  }

  // Every send is started before any receive can block, so no script deadlocks. Tags are never reused, so a
  // wildcard source cannot take a message that is meant for another receive.
  void exchange(MPI_Comm comm, std::mt19937& scene) {
    int own = 0;
    int size = 0;
    M(Comm_rank, comm, &own);
    M(Comm_size, comm, &size);
    std::vector<std::pair<int, int>> expected;
    for (int message = 0; message < 12; ++message) {
      const int from = draw(scene, size);
      const int to = draw(scene, 8) == 0 ? MPI_PROC_NULL : draw(scene, size);
      ++tag_;
      if (own == from) send(comm, to, tag_);
      if (own == to) expected.emplace_back(draw(whim_, 2) ? from : MPI_ANY_SOURCE, tag_);
    }
    std::shuffle(expected.begin(), expected.end(), whim_);
    for (const auto& [from, tag] : expected) receive(comm, from, tag);
    finish_requests();
  }

  void send(MPI_Comm comm, int to, int tag) {
    const int count = draw(whim_, 2) ? draw(whim_, 4) : draw(whim_, longest);
    MPI_Request* request = &requests_.emplace_back();
    if (to != MPI_PROC_NULL) count_message(count * sizeof(double));
    switch (draw(whim_, 3)) {
      case 0: M(Isend, out_.data(), count, MPI_DOUBLE, to, tag, comm, request); break;
      case 1: M(Issend, out_.data(), count, MPI_DOUBLE, to, tag, comm, request); break;
      default: M(Send_init, out_.data(), count, MPI_DOUBLE, to, tag, comm, request); M(Start, request);
    }
  }

  void receive(MPI_Comm comm, int from, int tag) {
    MPI_Message message;
    char* in = buffer();
    switch (draw(whim_, 5)) {
      case 0: M(Recv, in, longest, MPI_DOUBLE, from, tag, comm, MPI_STATUS_IGNORE); break;
      case 1: M(Irecv, in, longest, MPI_DOUBLE, from, tag, comm, &requests_.emplace_back()); break;
      case 2:
        M(Recv_init, in, longest, MPI_DOUBLE, from, tag, comm, &requests_.emplace_back());
        M(Start, &requests_.back());
        break;
      case 3:
        M(Mprobe, from, tag, comm, &message, MPI_STATUS_IGNORE);
        M(Mrecv, in, longest, MPI_DOUBLE, &message, MPI_STATUS_IGNORE);
        break;
      default:
        M(Mprobe, from, tag, comm, &message, MPI_STATUS_IGNORE);
        M(Imrecv, in, longest, MPI_DOUBLE, &message, &requests_.emplace_back());
    }
  }

  void finish_requests() {
    requests_.push_back(MPI_REQUEST_NULL);
    std::shuffle(requests_.begin(), requests_.end(), whim_);
    const int count = static_cast<int>(requests_.size());
    MPI_Request* all = requests_.data();
    std::vector<MPI_Status> kept(count);
    std::memset(kept.data(), 0xff, count * sizeof(MPI_Status));  // what MPI leaves unset is garbage
    std::vector<int> indices(count);
    int index = 0;
    int done = 0;
    for (int tries = draw(whim_, 12); tries > 0; --tries) {
      MPI_Status* statuses = draw(whim_, 2) ? kept.data() : no_statuses;
      switch (draw(whim_, 7)) {
        case 0: M(Test, all + draw(whim_, count), &done, kept.data()); break;
        case 1: M(Testany, count, all, &index, &done, MPI_STATUS_IGNORE); break;
        case 2: M(Testall, count, all, &done, statuses); break;
        case 3: M(Testsome, count, all, &done, indices.data(), statuses); break;
        case 4: M(Wait, all + draw(whim_, count), MPI_STATUS_IGNORE); break;
        case 5: M(Waitany, count, all, &index, kept.data()); break;
        default: M(Waitsome, count, all, &done, indices.data(), statuses);
      }
    }
    M(Waitall, count, all, no_statuses);
    for (MPI_Request& request : requests_) {
      if (request != MPI_REQUEST_NULL) M(Request_free, &request);
    }
    requests_.clear();
    buffers_.clear();
  }

  char* buffer() { return buffers_.emplace_back(longest * sizeof(double)).data(); }

  std::mt19937 script_;
  std::mt19937 whim_;  // this rank's own choices
  std::vector<MPI_Comm> comms_{MPI_COMM_WORLD};
  std::vector<MPI_Request> requests_;
  std::vector<std::vector<char>> buffers_;
  std::vector<double> out_ = std::vector<double>(longest);
  int tag_ = 0;
};

const Scenario scenario("random", [] { Player(std::stoi(argument)).play(); });

}  // namespace random_program
