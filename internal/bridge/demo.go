package bridge

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"

	"hri_bridge/examples"
	"hri_bridge/internal/ros"
	"hri_bridge/internal/ros/names"
	"hri_bridge/internal/sim"
)

// The demo's domains are the highest whose ports lie below Linux's ephemeral ones, which robots rarely use.
const firstDemoDomain, demoDomains = 101, 16

// demoFiles says which examples the demo serves, by flag.
func demoFiles(settings *Settings) map[string]string {
	files := map[string]string{"interactions": "interactions/demo.interactions", "applist": "apps"}
	if settings.Flags.Changed("plugins") || settings.Flags.Changed("study") {
		// The example study would be picked in place of what the user brought.
		files["plugins"] = "plugins"
	} else {
		files["study"] = "profiles/rehearsal.yaml"
	}
	return files
}

// StartDemo starts a bridge with the examples, and the rehearsal robot as a node beside it.
func StartDemo(settings *Settings) (_ *Bridge, err error) {
	var cleanups []func()
	defer func() {
		for _, cleanup := range cleanups {
			cleanup()
		}
	}()
	network, lock, err := claimDemoDomain()
	if err != nil {
		return nil, err
	}
	folder, err := os.MkdirTemp("", "hri_bridge-demo-")
	cleanups = append(cleanups, func() { lock.Close(); os.RemoveAll(folder) })
	if err == nil {
		err = useExamples(settings, folder, network)
	}
	if err != nil {
		return nil, err
	}
	b, err := Start(settings)
	if err != nil {
		return nil, err
	}
	b.last, cleanups = append(cleanups, b.last...), nil
	if err := b.startRehearsalRobot(network); err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

// claimDemoDomain avoids the user's own domain and that of any other demo.
func claimDemoDomain() (ros.Network, net.Listener, error) {
	for domain := firstDemoDomain; domain > firstDemoDomain-demoDomains; domain-- {
		if os.Getenv("ROS_DOMAIN_ID") == strconv.Itoa(domain) {
			continue
		}
		if lock, err := net.Listen("unix", fmt.Sprintf("@hri_bridge-domain-%d", domain)); err == nil {
			return ros.LocalNetwork(domain), lock, nil
		}
	}
	return ros.Network{}, nil, errors.New("too many demos are running")
}

func useExamples(settings *Settings, folder string, network ros.Network) error {
	settings.Network = &network
	err := os.CopyFS(folder, examples.Files)
	for flag, path := range demoFiles(settings) {
		err = errors.Join(err, settings.Flags.Set(flag, filepath.Join(folder, path)))
	}
	// Its e-stop and its trials must not mix with a real robot's.
	if !settings.Flags.Changed("data-dir") {
		settings.DataDir = filepath.Join(settings.DataDir, "demo")
	}
	// The apps that it starts stay on its domain too.
	return errors.Join(err, os.Setenv("ROS_DOMAIN_ID", strconv.Itoa(network.Domain())), os.Setenv("ROS_LOCALHOST_ONLY", "1"))
}

func (b *Bridge) startRehearsalRobot(network ros.Network) error {
	log := b.Log.Named("rehearsal")
	node, err := ros.NewNode(ros.NodeConf{Scope: names.Scope{Node: "rehearsal_robot"}, Network: network, TypeHash: b.Types.Hash, Log: log})
	if err != nil {
		return err
	}
	b.closeLast(node.Close)
	robot, err := sim.Start(node, b.Types, sim.Conf{Log: log})
	if err == nil {
		b.closeLast(robot.Close)
	}
	return err
}
