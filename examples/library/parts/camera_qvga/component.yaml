category: sensor
description: A small colour camera.
mesh: assets/camera_qvga.obj
color: [0.15, 0.15, 0.17]
collision: {size: [0.01, 0.03, 0.015], xyz: [0.005, 0, 0]}
inertial:
  mass: 0.01
  center_of_mass: [0.005, 0, 0]
  inertia: {ixx: 0.000000937, iyy: 0.000000271, izz: 0.000000833}
  source: an invented mass, spread evenly through a box
connectors:
  mount: {kind: camera_mount}
profiles: [Camera]
power: 0.5
camera: {xyz: [0.01, 0, 0], rate: 5, width: 320, height: 240, field_of_view: 1.2}
