shape_msgs/MeshTriangle[] triangles
geometry_msgs/Point[] vertices
