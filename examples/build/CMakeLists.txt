# C through clang, dynpass and clang. Make the plugin that area.toml names, then build:
#   dynpass plugin new my-pass --lang c && make -C my-pass && CC=clang cmake -B build && cmake --build build
cmake_minimum_required(VERSION 3.20)
project(example C)
find_program(DYNPASS dynpass REQUIRED)

# Compiles NAME.c into NAME.o by way of a pipeline.
function(add_dynpass_object name pipeline)
  set(stem ${CMAKE_CURRENT_BINARY_DIR}/${name})
  add_custom_command(
    OUTPUT ${stem}.ll
    COMMAND ${CMAKE_C_COMPILER} -O1 -fPIC -Xclang -disable-llvm-passes -S -emit-llvm ${CMAKE_CURRENT_SOURCE_DIR}/${name}.c -o ${stem}.ll
    DEPENDS ${name}.c
    VERBATIM)
  add_custom_command(
    OUTPUT ${stem}.opt.ll
    COMMAND ${DYNPASS} run ${stem}.ll -p ${pipeline} -o ${stem}.opt.ll --depfile ${stem}.d
    DEPENDS ${stem}.ll
    DEPFILE ${stem}.d
    VERBATIM)
  add_custom_command(
    OUTPUT ${stem}.o
    COMMAND ${CMAKE_C_COMPILER} -fPIC -c ${stem}.opt.ll -o ${stem}.o
    DEPENDS ${stem}.opt.ll
    VERBATIM)
endfunction()

add_dynpass_object(main default)
add_dynpass_object(area ${CMAKE_CURRENT_SOURCE_DIR}/area.toml)
add_executable(program main.o area.o)
set_target_properties(program PROPERTIES LINKER_LANGUAGE C)
