foreach(folder reduce learn data landmarks cli)
  add_subdirectory(${folder})
endforeach()
