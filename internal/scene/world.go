package scene

import (
	"hri_bridge/internal/library"
	"hri_bridge/internal/scene/spatial"
)

// stepHeight is the height of what a robot drives over, such as a rug.
const stepHeight = 0.01

// World is a floor and what stands on it.
type World struct {
	Floor    library.Floor
	Entities []Entity
	// Start is where the robot's RootFrame begins.
	Start spatial.Pose
}

// Entity is a wall, a piece of furniture or another obstacle.
type Entity struct {
	Name string
	Pose spatial.Pose
	// Shapes are in the entity's frame.
	Shapes []spatial.Shape
	Color  library.Color
}

// Barrier is something that a robot cannot drive into, seen from above.
type Barrier struct {
	Name    string
	Outline spatial.Polygon
}

// Barriers are the floor's edges and all that is in the way of a robot of some height.
func (w *World) Barriers(height float64) []Barrier {
	var barriers []Barrier
	for _, entity := range w.Entities {
		for _, shape := range entity.Shapes {
			if outline := shape.In(entity.Pose).Outline(stepHeight, height); outline != nil {
				barriers = append(barriers, Barrier{entity.Name, outline})
			}
		}
	}
	// Four more floors around the real one.
	size := w.Floor.Size
	for _, offset := range []spatial.Vector{{X: size.X}, {X: -size.X}, {Y: size.Y}, {Y: -size.Y}} {
		beyond := spatial.Shape{Kind: spatial.Box, Size: size, Pose: spatial.Pose{XYZ: w.Floor.Center.Add(offset)}}
		barriers = append(barriers, Barrier{"the edge of the floor", spatial.Hull(beyond.Corners())})
	}
	return barriers
}
