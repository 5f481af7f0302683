// Package scene turns a scene file and the libraries that it draws on into a
// robot and a world in which every reference is resolved and every pose known.
// The rehearsal robot runs the result, and package export writes it as URDF and SDF.
package scene

// Scene is a robot in a world.
type Scene struct {
	Name  string
	Robot Robot
	World World
}
