category: object
description: A table that a small robot can drive under.
mesh: assets/work_table.obj
color: [0.5, 0.33, 0.2]
collision:
  - {shape: box, size: [1.2, 0.7, 0.04], xyz: [0, 0, 0.72]}
  - {shape: box, size: [0.05, 0.05, 0.7], xyz: [-0.55, -0.3, 0.35]}
  - {shape: box, size: [0.05, 0.05, 0.7], xyz: [-0.55, 0.3, 0.35]}
  - {shape: box, size: [0.05, 0.05, 0.7], xyz: [0.55, -0.3, 0.35]}
  - {shape: box, size: [0.05, 0.05, 0.7], xyz: [0.55, 0.3, 0.35]}
