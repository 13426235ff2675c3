find_library(CCTZ_LIBRARY cctz REQUIRED)
muster_library(objects USES model formats LIBRARIES ${RE2_LIBRARY} ${CCTZ_LIBRARY})
