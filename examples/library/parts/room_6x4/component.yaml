category: environment
description: A room of 6 by 4 m. Its origin is half a metre from the south wall, facing along it.
floor: {size: [6, 4], center: [2, 1.5], color: [0.62, 0.66, 0.7]}
entities:
  - {name: south_wall, shape: box, size: [6.2, 0.1, 2.4], xyz: [2, -0.55, 1.2], color: [0.93, 0.9, 0.82]}
  - {name: north_wall, shape: box, size: [6.2, 0.1, 2.4], xyz: [2, 3.55, 1.2], color: [0.93, 0.9, 0.82]}
  - {name: west_wall, shape: box, size: [0.1, 4, 2.4], xyz: [-1.05, 1.5, 1.2], color: [0.93, 0.9, 0.82]}
  - {name: east_wall, shape: box, size: [0.1, 4, 2.4], xyz: [5.05, 1.5, 1.2], color: [0.55, 0.75, 0.7]}
  - {name: whiteboard, shape: box, size: [0.02, 1.5, 0.9], xyz: [4.99, 0.8, 1.35], color: [1, 1, 1]}
  - {name: table, ref: work_table, xyz: [4.2, 2.7, 0]}
