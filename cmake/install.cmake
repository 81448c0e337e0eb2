include(CMakePackageConfigHelpers)

# Programs find the models in ../share/mien/models, wherever the tree is put.
install(TARGETS mien mien-train DESTINATION bin COMPONENT tools)
install(TARGETS mien-server DESTINATION bin COMPONENT server)
install(FILES models/default.mien DESTINATION share/mien/models COMPONENT model)
install(FILES LICENSE README.md CHANGELOG.md DESTINATION share/doc/mien COMPONENT model)
install(FILES models/README.md DESTINATION share/doc/mien/models COMPONENT model)
install(DIRECTORY docs DESTINATION share/doc/mien COMPONENT model)
install(FILES packaging/mien-server.service DESTINATION lib/systemd/system COMPONENT server)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Mien)
set_target_properties(mien_client PROPERTIES EXPORT_NAME client)
install(TARGETS mien_engine mien_messages EXPORT MienTargets
        ARCHIVE COMPONENT dev LIBRARY COMPONENT dev INCLUDES DESTINATION include)
install(TARGETS mien_client mien_service_proto EXPORT MienClientTargets
        ARCHIVE COMPONENT dev INCLUDES DESTINATION include)
foreach(targets MienTargets MienClientTargets)
  install(EXPORT ${targets} NAMESPACE Mien:: DESTINATION ${package_folder} COMPONENT dev)
endforeach()
write_basic_package_version_file(MienConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/MienConfig.cmake ${PROJECT_BINARY_DIR}/MienConfigVersion.cmake
        DESTINATION ${package_folder} COMPONENT dev)
install(DIRECTORY client/sdk/include/ core/session/include/ DESTINATION include COMPONENT dev)
install(FILES proto/mien/v1/analysis.proto ${PROJECT_BINARY_DIR}/proto/mien/v1/analysis.pb.h
              ${PROJECT_BINARY_DIR}/proto/mien/v1/analysis.grpc.pb.h
        DESTINATION include/mien/v1 COMPONENT dev)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_CONTACT "The Mien maintainers")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_TOOLS_PACKAGE_NAME mien)
set(CPACK_DEBIAN_DEV_PACKAGE_NAME libmien-dev)
set(CPACK_DEBIAN_MODEL_PACKAGE_ARCHITECTURE all)
set(CPACK_DEBIAN_TOOLS_PACKAGE_DEPENDS "mien-model (= ${PROJECT_VERSION})")
set(CPACK_DEBIAN_TOOLS_PACKAGE_RECOMMENDS libavdevice59)
set(CPACK_DEBIAN_SERVER_PACKAGE_DEPENDS "mien-model (= ${PROJECT_VERSION})")
set(CPACK_DEBIAN_DEV_PACKAGE_DEPENDS
    "libgrpc++-dev, libprotobuf-dev, pkg-config, mien-model (= ${PROJECT_VERSION})")
include(CPack)
