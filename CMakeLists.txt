cmake_minimum_required(VERSION 3.25)
project(muster VERSION 0.2.0 DESCRIPTION "A Kubernetes scheduler for machine-learning work" LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

option(MUSTER_TESTS "Build the tests and benchmarks" OFF)
set(MUSTER_TEST_LABELS "unit;e2e" CACHE STRING "Which tests `all` builds and ctest runs")
option(MUSTER_WERROR "Treat warnings as errors" OFF)
set(MUSTER_SANITIZE "" CACHE STRING "Sanitizers, as for -fsanitize")

include(cmake/targets.cmake)

# Listed so that a folder comes after those it uses.
set(MUSTER_FOLDERS model formats cel health engine objects kube server web scheduler simulator agent cli)
foreach(folder IN LISTS MUSTER_FOLDERS)
  add_subdirectory(src/${folder})
endforeach()

include(cmake/packaging.cmake)

add_subdirectory(tests/support EXCLUDE_FROM_ALL)

if(MUSTER_TESTS)
  enable_testing()
  find_package(GTest REQUIRED)
  foreach(folder ${MUSTER_FOLDERS} scenarios e2e node docs tutorial)
    add_subdirectory(tests/${folder})
  endforeach()
  add_subdirectory(bench)
endif()
