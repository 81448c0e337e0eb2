foreach(folder base media demux features face model analysis)
  add_subdirectory(${folder})
endforeach()
