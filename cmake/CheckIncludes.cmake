# cmake -DFOLDER=... -DUSES=a,b -DSTAMP=... -P CheckIncludes.cmake, from the project's root.
# Fails if a file of FOLDER includes one of the project's from a folder that it does not declare.
cmake_minimum_required(VERSION 3.22)

string(REPLACE "," ";" allowed "${FOLDER},${USES}")
file(GLOB sources ${FOLDER}/*.cpp ${FOLDER}/*.hpp)
foreach(source ${sources})
  file(STRINGS ${source} lines REGEX "^ *# *include *(\"[^\"]*/|<(analyzer|formats|interposer|tests)/)")
  foreach(line ${lines})
    string(REGEX MATCH "[\"<](([^\">]*)/[^\">]*)" ignored "${line}")
    if(NOT CMAKE_MATCH_2 IN_LIST allowed)
      message(FATAL_ERROR "${source} includes ${CMAKE_MATCH_1}, but ${FOLDER}/CMakeLists.txt does not declare ${CMAKE_MATCH_2}")
    endif()
  endforeach()
endforeach()
file(TOUCH ${STAMP})
