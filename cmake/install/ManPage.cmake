# Writes the man page OUTPUT from the help of the program MPIWHY, so that the two cannot disagree.

execute_process(COMMAND ${MPIWHY} --help OUTPUT_VARIABLE overview COMMAND_ERROR_IS_FATAL ANY)
string(REGEX REPLACE "\nExample.*" "" overview "${overview}")
string(REGEX MATCHALL "\n  [a-z]+" commands "${overview}")

foreach(command ${commands})
  string(STRIP ${command} command)
  execute_process(COMMAND ${MPIWHY} ${command} --help OUTPUT_VARIABLE help COMMAND_ERROR_IS_FATAL ANY)
  string(REPLACE "\\" "\\e" help "${help}")
  string(REPLACE "-" "\\-" help "${help}")
  string(REPLACE "'" "\\(aq" help "${help}")
  string(REPLACE "\n." "\n\\&." help "${help}")
  string(APPEND COMMANDS ".SS ${command}\n.nf\n${help}.fi\n")
endforeach()

configure_file(${CMAKE_CURRENT_LIST_DIR}/mpiwhy.1.in ${OUTPUT} @ONLY)
file(TOUCH ${OUTPUT})
