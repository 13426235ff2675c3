find_library(UTF8PROC_LIBRARY utf8proc REQUIRED)
muster_library(simulator USES engine objects formats)
target_link_libraries(muster_simulator PRIVATE ${RE2_LIBRARY} ${UTF8PROC_LIBRARY})
