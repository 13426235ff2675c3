muster_library(objects USES model formats LIBRARIES ${RE2_LIBRARY})
