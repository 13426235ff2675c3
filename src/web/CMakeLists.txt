muster_library(web USES engine objects server)

# The pages become string literals, so that the binary is all there is to install.
set(literals "")
foreach(page index.html style.css app.js colours.js filter.js map.js tables.js)
  file(READ pages/${page} text)
  string(APPEND literals "{\"${page}\", R\"embedded(${text})embedded\"},\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS pages/${page})
endforeach()
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/pages.new "${literals}")
file(COPY_FILE ${CMAKE_CURRENT_BINARY_DIR}/pages.new ${CMAKE_CURRENT_BINARY_DIR}/pages.inc ONLY_IF_DIFFERENT)
target_include_directories(muster_web PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
