foreach(folder base media demux features network face model analysis session)
  add_subdirectory(${folder})
endforeach()
