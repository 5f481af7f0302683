package scene

import (
	"math"

	"hri_bridge/internal/library"
	"hri_bridge/internal/scene/spatial"
)

// Example is a small differential-drive robot in a room of 6 by 4 m.
func Example() (*Scene, error) {
	type v = spatial.Vector
	box := func(size, at v) spatial.Shape {
		return spatial.Shape{Kind: spatial.Box, Size: size, Pose: spatial.Pose{XYZ: at}}
	}
	robot := Robot{Name: "guide", Drive: &Drive{Separation: 0.24, MaxSpeed: 0.5, MaxAcceleration: 2.5, Power: 4}}
	robot.Links = []Link{{Name: "chassis", Parent: -1, Part: &library.Part{Collision: box(v{X: 0.24, Y: 0.26, Z: 0.4}, v{Z: 0.2}), Power: 6}}}
	add := func(link Link, part library.Part, height float64) {
		part.Collision, link.Origin.XYZ.Z, link.Part = box(v{X: 0.02, Y: 0.02, Z: 0.02}, v{}), height, &part
		robot.Links = append(robot.Links, link)
	}
	lidar := &library.Lidar{Sensor: library.Sensor{Rate: 10, Noise: 0.005}, Samples: 360, MinRange: 0.05, MaxRange: 8}
	camera := &library.Camera{Sensor: library.Sensor{Rate: 5}, Width: 320, Height: 240, FieldOfView: 1.2}
	imu := &library.Imu{Sensor: library.Sensor{Rate: 25, Noise: 0.002}}
	add(Link{Name: "lidar", Type: library.TypeLidar, Sensor: &lidar.Sensor, Topic: "scan"}, library.Part{Lidar: lidar}, 0.15)
	add(Link{Name: "camera", Type: library.TypeCamera, Sensor: &camera.Sensor, Topic: "camera/image_raw"}, library.Part{Camera: camera}, 0.38)
	add(Link{Name: "imu", Type: library.TypeImu, Sensor: &imu.Sensor, Topic: "imu"}, library.Part{Imu: imu}, 0.1)
	add(Link{Name: "bumper", Type: library.TypeBumper}, library.Part{}, 0.05)
	add(Link{Name: "battery", Type: library.TypeBattery}, library.Part{Battery: &library.Battery{Voltage: 11.1, Capacity: 5}}, 0.05)
	for _, name := range []string{"HeadYaw", "HeadPitch", "LShoulderPitch", "LShoulderRoll", "RShoulderPitch", "RShoulderRoll"} {
		add(Link{Name: name, Joint: &library.Joint{Lower: -math.Pi, Upper: math.Pi, MaxSpeed: 7}}, library.Part{}, 0.3)
	}
	world := World{Floor: library.Floor{Size: v{X: 6, Y: 4}, Center: v{X: 2, Y: 1.5}}}
	for name, shape := range map[string]spatial.Shape{
		"south_wall": box(v{X: 6.2, Y: 0.1, Z: 2.4}, v{X: 2, Y: -0.55, Z: 1.2}),
		"north_wall": box(v{X: 6.2, Y: 0.1, Z: 2.4}, v{X: 2, Y: 3.55, Z: 1.2}),
		"west_wall":  box(v{X: 0.1, Y: 4, Z: 2.4}, v{X: -1.05, Y: 1.5, Z: 1.2}),
		"east_wall":  box(v{X: 0.1, Y: 4, Z: 2.4}, v{X: 5.05, Y: 1.5, Z: 1.2}),
		"crate":      box(v{X: 0.4, Y: 0.4, Z: 0.4}, v{X: 1.5, Y: 1.5, Z: 0.2}),
	} {
		world.Entities = append(world.Entities, Entity{Name: name, Shapes: []spatial.Shape{shape}, Color: library.Color{0.8, 0.75, 0.6}})
	}
	return &Scene{Name: "lab", Robot: robot, World: world}, nil
}
