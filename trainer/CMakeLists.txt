foreach(folder reduce learn data landmarks fit evaluate study import cli)
  add_subdirectory(${folder})
endforeach()
