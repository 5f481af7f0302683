// Package library reads component libraries.
package library

// The component types that the rehearsal robot gives a meaning.
const (
	TypeLidar   = "Lidar"
	TypeCamera  = "Camera"
	TypeImu     = "Imu"
	TypeBumper  = "Bumper"
	TypeBattery = "Battery"
)
