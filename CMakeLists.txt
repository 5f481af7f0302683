cmake_minimum_required(VERSION 3.16)
project(hri_bridge C CXX)

find_package(ament_cmake REQUIRED)
# Humble's generator would look for a Python of its own, and find pyenv's or conda's.
set(PYTHON_EXECUTABLE "${Python3_EXECUTABLE}" CACHE FILEPATH "The Python that the interfaces are built for")
find_package(action_msgs REQUIRED)
find_package(builtin_interfaces REQUIRED)
find_package(rosidl_default_generators REQUIRED)

# The program embeds these definitions. ROS's tools and other nodes need them generated.
set(interfaces_dir "${PROJECT_SOURCE_DIR}/msgs/hri_bridge")
file(GLOB interfaces CONFIGURE_DEPENDS RELATIVE "${interfaces_dir}"
  "${interfaces_dir}/msg/*.msg" "${interfaces_dir}/srv/*.srv" "${interfaces_dir}/action/*.action")
list(TRANSFORM interfaces PREPEND "${interfaces_dir}:")
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces} DEPENDENCIES action_msgs builtin_interfaces)

include(packaging/program.cmake)

install(PROGRAMS "${program}" DESTINATION lib/${PROJECT_NAME})
install(PROGRAMS "${program}" DESTINATION bin)
install(DIRECTORY launch examples schemas DESTINATION share/${PROJECT_NAME}
  PATTERN "*.go" EXCLUDE PATTERN "__pycache__" EXCLUDE)

ament_export_dependencies(rosidl_default_runtime)
ament_package()
