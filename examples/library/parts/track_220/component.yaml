category: track
description: A rubber track, driven at its middle.
mesh: assets/track_220.obj
color: [0.15, 0.15, 0.17]
collision: {size: [0.22, 0.08, 0.03]}
inertial:
  mass: 0.15
  center_of_mass: [0, 0, 0]
  inertia: {ixx: 0.0000913, iyy: 0.000616, izz: 0.000685}
  source: an invented mass, spread evenly through a box
connectors:
  mount: {kind: shaft, xyz: [0, 0, -0.015]}
profiles: [Track]
wheel: {radius: 0.04}
