category: object
description: A 40 cm wooden crate.
mesh: assets/crate.obj
color: [0.8, 0.55, 0.25]
collision:
  - {shape: box, size: [0.4, 0.4, 0.4], xyz: [0, 0, 0.2]}
