# Finds the system's libraries. A missing one stops the build with the package to install.

function(mpiwhy_require found what package)
  if(NOT ${found})
    message(FATAL_ERROR "mpiwhy needs ${what}. On Debian: apt-get install ${package}\n"
                        "If it is installed elsewhere, add its prefix to CMAKE_PREFIX_PATH.")
  endif()
endfunction()

# Defines the target system::NAME from a header and a library. NAME_FOUND tells whether it did.
function(mpiwhy_find_library name header)
  find_path(${name}_INCLUDE_DIR ${header})
  find_library(${name}_LIBRARY NAMES ${ARGN})
  if(${name}_INCLUDE_DIR AND ${name}_LIBRARY)
    add_library(system::${name} UNKNOWN IMPORTED GLOBAL)
    set_target_properties(system::${name} PROPERTIES
      IMPORTED_LOCATION ${${name}_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDE_DIR})
    set(${name}_FOUND TRUE PARENT_SCOPE)
  endif()
endfunction()

find_package(Threads REQUIRED)

# Debian renames the library.
mpiwhy_find_library(otf2 otf2/otf2.h open-trace-format2 otf2)
mpiwhy_require(otf2_FOUND "OTF2 3.0 or later" libotf2-trace-dev)
mpiwhy_find_library(dw elfutils/libdwfl.h dw)
mpiwhy_require(dw_FOUND "elfutils' libdw" libdw-dev)
mpiwhy_find_library(elf gelf.h elf)
mpiwhy_require(elf_FOUND "elfutils' libelf" libelf-dev)
mpiwhy_find_library(csv csv.h csv)
mpiwhy_require(csv_FOUND libcsv libcsv-dev)
mpiwhy_find_library(unistring uniconv.h unistring)
mpiwhy_require(unistring_FOUND libunistring libunistring-dev)
mpiwhy_find_library(metis metis.h metis)
if(NOT metis_FOUND)
  message(STATUS "METIS (libmetis-dev) not found: predict will not propose a rank map")
endif()

find_package(Boost 1.74 QUIET COMPONENTS program_options)
mpiwhy_require(Boost_FOUND Boost.Program_options libboost-program-options-dev)
find_package(fmt 9 QUIET)
mpiwhy_require(fmt_FOUND "fmt 9 or later" libfmt-dev)
find_package(nlohmann_json 3.11 QUIET)
mpiwhy_require(nlohmann_json_FOUND "nlohmann-json 3.11 or later" nlohmann-json3-dev)
find_package(TBB QUIET)
mpiwhy_require(TBB_FOUND oneTBB libtbb-dev)

if(MPIWHY_TESTS)
  find_package(GTest QUIET CONFIG)
  mpiwhy_require(GTest_FOUND "GoogleTest and GoogleMock" "libgtest-dev libgmock-dev")
  mpiwhy_find_library(rapidcheck rapidcheck.h rapidcheck)
  mpiwhy_require(rapidcheck_FOUND RapidCheck librapidcheck-dev)
  include(GoogleTest)
endif()
