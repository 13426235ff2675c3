# How a folder becomes a library or a test program.

# Designated initialisers leave fields at their defaults on purpose. Fused multiply-add would make scores, and so
# placements, differ between processors.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off)
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  # Clang 19 reports libstdc++ 12's own use of a deprecated function in std::stable_sort.
  add_compile_options(-Wno-deprecated-declarations)
endif()
if(MUSTER_WERROR)
  add_compile_options(-Werror)
endif()
if(MUSTER_SANITIZE)
  add_compile_options(-fsanitize=${MUSTER_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${MUSTER_SANITIZE})
endif()

find_package(fmt REQUIRED)
find_package(Boost 1.81 REQUIRED COMPONENTS json)

# muster_library(FOLDER [NOT_RECURSIVE] [USES folder...] [LIBRARIES target...])
# Builds src/FOLDER as muster_FOLDER. Its include path holds a link to that folder alone, so an #include of a folder
# that it does not use, directly or through another, fails to compile.
function(muster_library folder)
  cmake_parse_arguments(ARG "NOT_RECURSIVE" "" "USES;LIBRARIES" ${ARGN})
  if(ARG_NOT_RECURSIVE)
    file(GLOB sources CONFIGURE_DEPENDS *.cc)
  else()
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
  endif()
  list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
  set(include_root ${PROJECT_BINARY_DIR}/include/${folder}/src)
  file(MAKE_DIRECTORY ${include_root})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${include_root}/${folder} SYMBOLIC)
  list(TRANSFORM ARG_USES PREPEND muster_)
  add_library(muster_${folder} STATIC ${sources})
  target_include_directories(muster_${folder} PUBLIC ${include_root})
  target_link_libraries(muster_${folder} PUBLIC ${ARG_USES} fmt::fmt ${ARG_LIBRARIES})
endfunction()

# muster_quick_to_compile(TARGET...)
# For code that drives the product: optimising it takes longer than it saves.
function(muster_quick_to_compile)
  foreach(target IN LISTS ARGN)
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O0>)
  endforeach()
endfunction()

# muster_test(NAME [LABEL label] [SHARDS count] [LIBRARIES target...])
# Builds every source in the current folder as NAME_test. The label is `unit` unless given. Shards run side by side.
function(muster_test name)
  cmake_parse_arguments(ARG "" "LABEL;SHARDS" "LIBRARIES" ${ARGN})
  if(NOT ARG_LABEL)
    set(ARG_LABEL unit)
  endif()
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
  add_executable(${name}_test ${sources})
  target_include_directories(${name}_test PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name}_test PRIVATE ${ARG_LIBRARIES} GTest::gmock GTest::gtest_main)
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  muster_quick_to_compile(${name}_test)
  if(NOT TARGET ${ARG_LABEL}_tests)
    add_custom_target(${ARG_LABEL}_tests)
  endif()
  add_dependencies(${ARG_LABEL}_tests ${name}_test)
  if(NOT ARG_LABEL IN_LIST MUSTER_TEST_LABELS)
    set_target_properties(${name}_test PROPERTIES EXCLUDE_FROM_ALL ON)
    return()
  endif()

  if(NOT ARG_SHARDS)
    set(ARG_SHARDS 1)
  endif()
  math(EXPR last "${ARG_SHARDS} - 1")
  foreach(shard RANGE ${last})
    set(test ${name})
    if(ARG_SHARDS GREATER 1)
      string(APPEND test .${shard})
    endif()
    # Tests name their data relative to the repository's root.
    add_test(NAME ${test} COMMAND ${name}_test --gtest_brief=1 WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    # `./dev test` builds the unit tests in a fixture, while others run.
    set_tests_properties(${test} PROPERTIES LABELS ${ARG_LABEL} TIMEOUT 900 FIXTURES_REQUIRED ${ARG_LABEL}_built
                         ENVIRONMENT "GTEST_TOTAL_SHARDS=${ARG_SHARDS};GTEST_SHARD_INDEX=${shard}")
  endforeach()
endfunction()
