# Writes to OUTPUT a weak definition that aborts, for every CUDA call that the LIBRARIES of libtorch can make.
# The calls that the stand-in implements take precedence.
set(call "(__cuda|cuda|cu|cublas|cudnn|cudss|cufft|curand|cusolver|cusparse|nccl)[A-Z][A-Za-z0-9_]*")
# These need no device, and stay with the real libraries.
set(real "^__cuda(Register|Unregister|InitModule)|^cudaGetError|(Runtime|cudnn|Lt|nccl)Get(Cudart)?Version$")

set(names)
foreach(library IN LISTS LIBRARIES)
  execute_process(COMMAND ${NM} --dynamic --undefined-only ${library} OUTPUT_VARIABLE imports COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL " ${call}" imports "${imports}")
  list(APPEND names ${imports})
  # It looks the driver's calls up by name.
  if(library MATCHES "c10_cuda")
    file(STRINGS ${library} looked_up REGEX "^cu[A-Z][A-Za-z0-9_]*$")
    list(APPEND names ${looked_up})
  endif()
endforeach()
list(TRANSFORM names STRIP)
list(REMOVE_DUPLICATES names)
list(FILTER names EXCLUDE REGEX "${real}")

set(text "#include \"testing/stand_in/stand_in.h\"\n")
foreach(name IN LISTS names)
  string(APPEND text "STAND_IN_EXPORT __attribute__((weak)) void ${name}() { memslope::stand_in::unimplemented(\"${name}\"); }\n")
endforeach()
file(WRITE ${OUTPUT} "${text}")
