foreach(folder base media demux features face model analysis session)
  add_subdirectory(${folder})
endforeach()
