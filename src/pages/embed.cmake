# Turns the files of a page into C++ strings, so that the binary is all there is to install.
include_guard(GLOBAL)

set(MUSTER_UPLOT_DIR ${PROJECT_SOURCE_DIR}/node_modules/uplot/dist CACHE PATH "The dist folder of uPlot")

if(NOT EXISTS ${MUSTER_UPLOT_DIR}/uPlot.iife.min.js)
  find_program(NPM_PROGRAM npm)
  if(NPM_PROGRAM)
    execute_process(COMMAND ${NPM_PROGRAM} ci --include=dev --loglevel=error --ignore-scripts WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_QUIET)
  endif()
  if(NOT EXISTS ${MUSTER_UPLOT_DIR}/uPlot.iife.min.js)
    message(FATAL_ERROR "The pages need uPlot, which is not in ${MUSTER_UPLOT_DIR}. Install npm and run `npm ci` in "
                        "${PROJECT_SOURCE_DIR}, or set MUSTER_UPLOT_DIR to a folder that has it.")
  endif()
endif()

# muster_embed(TARGET HEADER NAME FILES file...)
# Gives TARGET a header that defines `std::string_view muster::NAME`: the files, joined in their order. Paths are
# relative to the calling folder; `uplot.js` and `uplot.css` stand for the library's files.
#
# Scripts become one module: their `import` statements and `export` keywords are dropped. So list a file after those
# that it imports, do not rename what you import, and do not use a top-level name twice.
function(muster_embed target header name)
  cmake_parse_arguments(ARG "" "" "FILES" ${ARGN})
  set(joined "")
  foreach(path IN LISTS ARG_FILES)
    if(path STREQUAL "uplot.js")
      set(path ${MUSTER_UPLOT_DIR}/uPlot.iife.min.js)
    elseif(path STREQUAL "uplot.css")
      set(path ${MUSTER_UPLOT_DIR}/uPlot.min.css)
    endif()
    # Ninja refuses a file that two pages depend on under different spellings.
    cmake_path(ABSOLUTE_PATH path NORMALIZE)
    file(READ ${path} text)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
    if(path MATCHES "\\.js$")
      string(REGEX REPLACE "\nimport [^;]*;" "" text "\n${text}")
      string(REPLACE "\nexport " "\n" text "${text}")
    endif()
    string(APPEND joined "${text}\n")
  endforeach()
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/embedded)
  file(WRITE ${folder}/${header}.new
       "#pragma once\n#include <string_view>\nnamespace muster {\ninline constexpr std::string_view ${name} = [] {\n"
       "using namespace std::string_view_literals;\nreturn R\"embedded(${joined})embedded\"sv;\n}();\n}\n")
  file(COPY_FILE ${folder}/${header}.new ${folder}/${header} ONLY_IF_DIFFERENT)
  target_include_directories(${target} SYSTEM PRIVATE ${folder})
endfunction()
