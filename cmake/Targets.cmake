# pg_library(NAME SOURCES file... [USES target...])
# One folder of src/ as the static library pg_NAME. A .proto among the sources is compiled, and
# its header is included as "FOLDER/FILE.pb-c.h".
function(pg_library name)
  cmake_parse_arguments(ARG "" "" "SOURCES;USES" ${ARGN})
  set(generated ${PROJECT_BINARY_DIR}/generated)
  file(MAKE_DIRECTORY ${generated})
  add_library(pg_${name} STATIC)
  foreach(source IN LISTS ARG_SOURCES)
    if(source MATCHES "\\.proto$")
      file(RELATIVE_PATH schema ${PROJECT_SOURCE_DIR}/src ${CMAKE_CURRENT_SOURCE_DIR}/${source})
      string(REGEX REPLACE "\\.proto$" ".pb-c" stem ${generated}/${schema})
      add_custom_command(
        OUTPUT ${stem}.c ${stem}.h
        COMMAND ${PROTOC_C} -I ${PROJECT_SOURCE_DIR}/src --c_out=${generated} ${schema}
        DEPENDS ${source})
      set_source_files_properties(${stem}.c PROPERTIES COMPILE_OPTIONS -w)
      target_sources(pg_${name} PRIVATE ${stem}.c)
      target_link_libraries(pg_${name} PUBLIC PkgConfig::PROTOBUF_C)
    else()
      target_sources(pg_${name} PRIVATE ${source})
    endif()
  endforeach()
  target_include_directories(pg_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_include_directories(pg_${name} SYSTEM PUBLIC ${generated})
  target_link_libraries(pg_${name} PUBLIC ${ARG_USES})
endfunction()

# pg_test(NAME [SOURCES file...] USES target...)
# The cmocka program test_NAME.c of the current folder of tests/, run by ctest as FOLDER/NAME.
function(pg_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;USES" ${ARGN})
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR}/tests ${CMAKE_CURRENT_SOURCE_DIR})
  string(REPLACE "/" "_" target test_${folder}_${name})
  add_executable(${target} test_${name}.c ${ARG_SOURCES})
  target_link_libraries(${target} PRIVATE pg_test_support ${ARG_USES})
  add_test(NAME ${folder}/${name} COMMAND ${target})
  set_tests_properties(${folder}/${name} PROPERTIES TIMEOUT 600 SKIP_RETURN_CODE 77)
endfunction()

# pg_fuzzer(NAME [SOURCES file...] USES target...)
# The libFuzzer program fuzz_NAME.c of the current folder, built as fuzz/NAME. Any seeds are in
# seeds/NAME/ beside it.
function(pg_fuzzer name)
  if(NOT PEERGRID_FUZZ)
    return()
  endif()
  cmake_parse_arguments(ARG "" "" "SOURCES;USES" ${ARGN})
  add_executable(fuzz_${name} fuzz_${name}.c ${ARG_SOURCES})
  target_compile_options(fuzz_${name} PRIVATE -Wno-missing-prototypes)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  target_link_libraries(fuzz_${name} PRIVATE ${ARG_USES})
  set_target_properties(fuzz_${name} PROPERTIES
    OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fuzz)
endfunction()
