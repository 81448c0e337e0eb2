foreach(folder reduce learn data fit evaluate study import cli)
  add_subdirectory(${folder})
endforeach()
