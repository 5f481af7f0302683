category: wheel
description: A 20 mm caster.
mesh: assets/caster_20.obj
color: [0.15, 0.15, 0.17]
collision: {size: [0.02, 0.02, 0.02], xyz: [0, 0, -0.01]}
inertial:
  mass: 0.01
  center_of_mass: [0, 0, -0.01]
  inertia: {ixx: 0.000000583, iyy: 0.000000583, izz: 0.0000005}
  source: an invented mass, spread evenly through a cylinder
connectors:
  mount: {kind: foot}
profiles: [Caster]
