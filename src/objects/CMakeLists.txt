muster_library(objects USES model formats)
