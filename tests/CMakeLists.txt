if(PEERGRID_TESTS)
  add_library(pg_test_support STATIC support/test.c)
  target_include_directories(pg_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_compile_definitions(pg_test_support PRIVATE
    PG_SHARED_DIR="${PROJECT_SOURCE_DIR}/../shared")
  target_link_libraries(pg_test_support PUBLIC pg_base PkgConfig::CMOCKA)
endif()

foreach(folder IN LISTS PEERGRID_FOLDERS)
  add_subdirectory(${folder})
endforeach()
