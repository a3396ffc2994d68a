#pragma once

// The definition records as stored, before their references are followed: tools write them in any order.

#include <otf2/otf2.h>

#include <exception>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "formats/otf2/definitions.hpp"

namespace mpiwhy::formats::otf2 {

struct DefinitionRecords {
  using Id = std::uint32_t;
  struct TreeNode {
    Id name, kind, parent;
  };
  struct Thread {
    Location location;
    Id process;
  };
  struct Stream {
    Location location;
    Id name, group;
  };
  struct Region {
    Id name;
    OTF2_Paradigm paradigm;
    OTF2_RegionRole role;
    Id file;
    Id description;
    std::uint32_t line;
  };
  struct FileHandle {
    Id file, paradigm, communicator;
  };
  struct Property {
    Id owner, name, value;
  };

  Definitions& definitions;  // takes what needs no second look: strings, groups, the clock
  std::exception_ptr failure;
  std::map<Id, TreeNode> tree;
  std::set<Id> shared_memory_nodes, device_nodes;
  std::vector<Property> node_properties;
  std::map<Id, Id> tree_node_of_process, creator_of_group;
  std::vector<Thread> threads;
  std::vector<Stream> streams;              // of GPUs
  std::vector<std::uint64_t> main_threads;  // by rank
  std::vector<Property> properties;
  std::map<Id, Region> regions;
  IdMap groups;
  std::map<Id, std::pair<Id, std::optional<Id>>> communicators;
  std::map<Id, Id> windows, attribute_names, metric_member_names, io_paradigm_names, file_names;
  std::map<Id, FileHandle> files;
  std::map<Id, std::pair<Id, std::uint32_t>> sources;  // file, line
  std::map<Id, std::vector<Id>> metric_classes;
  std::map<Id, Id> source_of_context;
  std::map<Id, std::pair<Id, Id>> callers;  // by source: its context's region and parent

  const std::string& text(Id string) const;
};

void read_records(OTF2_Reader* reader, DefinitionRecords& records);
// MPI's functions, and the call paths.
void resolve_code(DefinitionRecords& records, Definitions& definitions);
void resolve_devices(const DefinitionRecords& records, const IdMap& rank_of_process,
                     Definitions& definitions);

}  // namespace mpiwhy::formats::otf2
