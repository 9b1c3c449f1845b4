add_library(pg_test_support STATIC support/test.c)
target_include_directories(pg_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(pg_test_support PRIVATE PG_SHARED_DIR="${PROJECT_SOURCE_DIR}/../shared")
target_link_libraries(pg_test_support PUBLIC pg_base PkgConfig::CMOCKA)

foreach(folder IN LISTS PEERGRID_FOLDERS)
  add_subdirectory(${folder})
endforeach()

# The first python3 on PATH is often not the one that the system's pytest was installed for.
foreach(candidate IN ITEMS python3 /usr/bin/python3)
  execute_process(COMMAND ${candidate} -c "import pytest, sys; print(sys.executable, end='')"
    OUTPUT_VARIABLE python ERROR_QUIET)
  if(python)
    break()
  endif()
endforeach()
if(NOT python)
  message(FATAL_ERROR "The tests need a python3 with pytest (Debian: python3-pytest)")
endif()

# Each pytest file FOLDER/test_NAME.py is run by ctest as FOLDER/NAME.
file(GLOB scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */test_*.py)
foreach(script IN LISTS scripts)
  string(REGEX REPLACE "/test_(.*)\\.py$" "/\\1" name ${script})
  add_test(NAME ${name} COMMAND ${python} -B -m pytest -q ${CMAKE_CURRENT_SOURCE_DIR}/${script})
  set_tests_properties(${name} PROPERTIES
    TIMEOUT 900 SKIP_RETURN_CODE 77 ENVIRONMENT PEERGRID=${PROJECT_BINARY_DIR}/peergrid)
endforeach()

# Libraries that the end-to-end tests have the executable load, and find beside it.
foreach(mock IN ITEMS driver nvml)
  add_library(mock_${mock} MODULE e2e/mocks/${mock}.c)
  target_include_directories(mock_${mock} SYSTEM PRIVATE ${OPENCL_INCLUDE_DIR})
  target_link_libraries(mock_${mock} PRIVATE ${CMAKE_DL_LIBS})
  set_target_properties(mock_${mock} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/mocks)
endforeach()
target_sources(mock_driver PRIVATE e2e/mocks/discrete.c e2e/mocks/queues.c)

# The mock CUDA driver is built with NVIDIA's own headers, and compiles with the real NVRTC.
find_path(CUDA_INCLUDE_DIR nvrtc.h PATHS /usr/local/cuda/include)
find_library(NVRTC_LIBRARY nvrtc PATHS /usr/local/cuda/lib64)
if(CUDA_INCLUDE_DIR AND NVRTC_LIBRARY)
  add_library(mock_cuda MODULE e2e/mocks/cuda.c e2e/mocks/nvrtc.c e2e/mocks/queues.c)
  target_include_directories(mock_cuda SYSTEM PRIVATE ${CUDA_INCLUDE_DIR})
  target_link_libraries(mock_cuda PRIVATE -Wl,--no-as-needed ${NVRTC_LIBRARY} ${CMAKE_DL_LIBS})
  set_target_properties(mock_cuda PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/mocks)
endif()
