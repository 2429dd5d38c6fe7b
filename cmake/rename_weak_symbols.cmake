# Run with -P: gives the archive LIBRARY its own names for the code that it takes from the headers of
# other libraries. A linker keeps one copy of each inline function, so a program that uses Eigen with
# other flags would otherwise get a mixture of its allocator and ours.
cmake_minimum_required(VERSION 3.25)

# In a mangled name, each namespace follows its length. The type n is that of a COMDAT group's name.
set(namespaces "5Eigen|5boost|3fmt|3hwy|8nlohmann|4toml")
execute_process(
  COMMAND ${NM} --portability --defined-only --no-sort ${LIBRARY}
  COMMAND awk "$2 ~ /^[WVun]$/ && $1 ~ /^_Z.*(${namespaces})/ && !seen[$1]++ { print $1, $1 \".tallywalk\" }"
  OUTPUT_FILE ${LIBRARY}.names COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND ${OBJCOPY} --redefine-syms=${LIBRARY}.names ${LIBRARY} COMMAND_ERROR_IS_FATAL ANY)
file(REMOVE ${LIBRARY}.names)
